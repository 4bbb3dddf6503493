# SPDX-License-Identifier: Apache-2.0
"""The load generator: against a sound daemon, a dying one and a lying one."""
import contextlib
import json
import signal
import socketserver
import subprocess
import threading

from client import HEADER, Client, frame
from harness import BIN, TEXT, DaemonTest, until
from leftmost_pb2 import Reply

SMALL = "--nodes", 80, "--apps", 30
PHASES = [
    {"duration.ms": 2000, "memory-mb": 1024, "vcores": 2},
    {"duration.ms": 3000, "memory-mb": 3072, "vcores": 1},
    {"duration.ms": 1000, "memory-mb": 2048, "vcores": 1},
]
TASKS = {"container.duration.ms": 4000}


def job(queue, tasks, start_s=0, **more):
    keys = {"job.queue.name": queue, "job.start.ms": 1000 * start_s}
    return json.dumps({**keys, "job.tasks": [tasks], **more})


class LoadTest(DaemonTest):
    def spawn(self, *options):
        command = [BIN / "leftmost", "load", "--socket", self.socket, "--json"]
        load = subprocess.Popen([*command, *map(str, options)], **TEXT)
        self.addCleanup(load.communicate)
        self.addCleanup(load.kill)
        return load

    def finish(self, load):
        load.terminate()
        output, errors = load.communicate(timeout=60)
        self.assertEqual(load.returncode, 0, errors)
        return json.loads(output)

    def wait_for_work(self):
        first = self.call(get_stats={}).stats.releases
        until(lambda: self.call(get_stats={}).stats.releases > first + 500)

    def mixed_trace(self, jobs):
        lines = []
        for i in range(jobs):
            phases = {"count": 12, "container.phases": PHASES}
            gang = {"job.gang": True, "job.limit.ms": 9000, "am.memory-mb": 0}
            lines.append(job("phases", phases, 3 * i))
            lines.append(job("gangs", {"count": 15, **TASKS}, 3 * i, **gang))
            lines.append(job("plan", {"count": 9, **TASKS}, 3 * i, **{"job.kind": "k"}))
        return self.write("trace.json", "\n".join(lines))


class Sound(LoadTest):
    def test_it_starts_a_daemon_of_its_own(self):
        page = self.folder / "page.html"
        result = self.json("load", *SMALL, "--seconds", 0.4, "--html", page)
        self.assertEqual(result["errors"], 0)
        self.assertGreater(result["containers_per_s"], 0)
        self.assertGreater(result["jobs_finished"], 0)
        latency = list(result["latency_us"].values())
        self.assertEqual(latency, sorted(latency))
        self.assertIn("root.q3", page.read_text())

    def test_a_fixed_rate_is_not_exceeded_and_nothing_is_left_behind(self):
        self.start()
        options = "--socket", self.socket, "--rate", 500, "--seconds", 0.4
        self.assertLessEqual(self.json("load", *SMALL, *options)["heartbeats"], 201)
        stats = self.call(get_stats={}).stats
        self.assertEqual((stats.nodes, stats.apps, stats.containers), (0, 0, 0))

    def test_latency_counts_from_when_a_heartbeat_was_due(self):
        options = "--ping", "--nodes", 10, "--rate", 1e9, "--seconds", 0.3
        self.assertGreater(self.json("load", *options)["latency_us"]["p99"], 1e5)

    def test_a_ramp_comes_down_from_a_rate_that_is_too_high(self):
        options = "--ping", "--ramp", 20, "--rate", 1e8, "--seconds", 0.03
        ramp = self.json("load", *options)["ramp"]
        passed = [step["rate"] for step in ramp["steps"] if step["passed"]]
        self.assertFalse(ramp["steps"][0]["passed"])
        self.assertEqual(ramp["best_rate"], max(passed))

    def test_a_trace_of_gangs_phases_and_plans_runs_to_its_end(self):
        options = "--nodes", 8, "--batch", 2, "--connections", 4, "--seconds", 60
        plan = "--set", "queue.root.plan.policy=plan"
        result = self.json("load", self.mixed_trace(10), *options, *plan)
        self.assertEqual((result["jobs_finished"], result["errors"]), (30, 0))
        self.assertEqual(result["resizes"], 10 * 12 * 2)
        self.assertEqual(result["containers"], 10 * (13 + 15 + 10))

    def test_preempted_tasks_run_again(self):
        self.start()
        queues = [{"name": "vip", "min": [8192, 8], "min_timeout_ms": 0}]
        self.call(configure={"queues": queues})
        self.set_knobs({"preempt.enabled": 1, "preempt.grace_ms": 0})
        self.set_knobs({"sched.update_interval_ms": 20})
        hog = job("hog", {"count": 19, "container.duration.ms": 10**12})
        trace = self.write("trace", hog + job("vip", {"count": 7, **TASKS}, 20))
        load = self.spawn(trace, "--nodes", 2, "--rate", 1000, "--seconds", 60)
        until(lambda: self.call(get_stats={}).stats.preempted)
        until(lambda: self.call(get_stats={}).stats.apps == 1)
        until(lambda: self.call(get_stats={}).stats.containers == 20)
        result = self.finish(load)
        self.assertGreater(result["preempted"], 0)
        self.assertEqual(result["jobs_finished"], 1)

    def test_a_draining_queue_is_no_error(self):
        knob = "--set", "queue.root.q0.state=draining"
        result = self.json("load", *SMALL, *knob, "--seconds", 0.1)
        self.assertGreater(result["rejected"], 0)

    def test_bad_input(self):
        for options in ["--nodes", 0], ["--rate", "x"], ["t", "--apps", 1], ["a", "b"]:
            self.leftmost("load", *options, status=2)
        trace = self.write("trace", job("q", TASKS))
        for options, cause in (["--html", trace], "overwritten"), (
            ["--racks", 2],
            "--nodes",
        ):
            self.assertIn(cause, self.leftmost("load", trace, *options, status=2))
        self.assertEqual(trace.read_text(), job("q", TASKS))
        for options, cause in (
            ([self.write("cut.json", job("q", TASKS)[:-3])], "cut.json:1"),
            (["--node-size", "much"], "much"),
            (["--set", "sched.spread=9"], "sched.spread"),
            (["--sysctl", "missing.conf"], "missing.conf"),
            (["--html", self.folder], str(self.folder)),
        ):
            self.assertIn(cause, self.leftmost("load", *options, status=1))

    def test_it_shares_no_daemon_but_clears_up_after_its_own_kind(self):
        self.start()
        again = "load", "--socket", self.socket, *SMALL, "--seconds", 0.05
        load = self.spawn(*SMALL, "--seconds", 60, "--rate", 5000)
        self.wait_for_work()
        self.assertIn("another client", self.leftmost(*again, status=1))
        load.kill()
        until(lambda: not self.call(get_stats={}).stats.beating_clients)
        self.leftmost(*again)
        self.add_node(1)
        self.assertIn("of its own", self.leftmost(*again, status=1))


class Restarts(LoadTest):
    def survives(self, *options):
        self.start()
        load = self.spawn(*options, "--seconds", 120)
        for how in signal.SIGKILL, signal.SIGTERM, signal.SIGKILL:
            self.wait_for_work()
            self.daemon.stop(how)
            self.start()
        self.wait_for_work()
        result = self.finish(load)
        self.assertEqual((result["restarts"], result["errors"]), (3, 0))

    def test_the_books_agree_after_restarts(self):
        self.survives("--nodes", 300, "--apps", 100, "--connections", 4)

    def test_gangs_and_paused_tasks_outlive_restarts(self):
        self.survives(self.mixed_trace(2000), "--nodes", 16, "--rate", 8000)

    def test_a_daemon_that_stays_away_is_a_failure(self):
        self.start()
        load = self.spawn(*SMALL, "--seconds", 60, "--reconnect", 0.1)
        self.wait_for_work()
        self.daemon.stop(signal.SIGKILL)
        self.assertIn("lost the daemon", load.communicate(timeout=60)[1])
        self.assertEqual(load.returncode, 1)


class Relay(socketserver.StreamRequestHandler):
    """Passes calls to the real daemon, and lets the test alter the replies."""

    def handle(self):
        with contextlib.closing(Client(self.server.daemon)) as daemon:
            while header := self.rfile.read(HEADER.size):
                daemon.socket.sendall(header + self.rfile.read(*HEADER.unpack(header)))
                size = HEADER.unpack(daemon.read(HEADER.size))
                reply = Reply.FromString(daemon.read(*size))
                self.server.alter(reply)
                self.wfile.write(frame(reply))


class Lies(LoadTest):
    def run_with(self, alter):
        self.start()
        path = str(self.folder / "relay")
        with socketserver.ThreadingUnixStreamServer(path, Relay) as relay:
            relay.daemon, relay.alter = self.socket, alter
            threading.Thread(target=relay.serve_forever, args=[0.01]).start()
            options = "--nodes", 4, "--apps", 2, "--seconds", 0.02, "--batch", 1
            try:
                return self.leftmost("load", "--socket", path, *options, status=1)
            finally:
                relay.shutdown()

    def test_a_container_granted_twice(self):
        errors = self.run_with(lambda reply: reply.grants.extend(reply.grants[:1]))
        self.assertIn("granted twice", errors)

    def test_a_node_over_committed(self):
        def double(reply):
            for grant in reply.grants:
                grant.size[0] *= 2

        self.assertIn("over-committed", self.run_with(double))

    def test_a_container_lost(self):
        errors = self.run_with(lambda reply: reply.grants and reply.grants.pop())
        self.assertIn("the books differ", errors)

    def test_a_resource_managers_socket_is_refused(self):
        def pose(reply):
            reply.welcome.control_only = True

        self.assertIn("refuses load", self.run_with(pose))
