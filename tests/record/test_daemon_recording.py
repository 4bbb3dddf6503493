# SPDX-License-Identifier: Apache-2.0
"""What "leftmostd --record" writes, as the commands read it."""
import os
import resource
import shutil
import signal
import subprocess
import time

from harness import BIN, until
from tape import TapeTest, queue

QUEUES = """<allocations><queue name="a"/><queue name="b">
<minResources>2048 mb, 2 vcores</minResources>
<minSharePreemptionTimeout>0</minSharePreemptionTimeout></queue></allocations>"""


class Recorder(TapeTest):
    def record(self, *options: object, **more: object) -> None:
        self.recording = self.folder / "recording"
        self.past = ["--recording", self.recording]
        self.start("--record", self.recording, *options, **more)

    def said(self, *words: object) -> str:
        """Nothing, until there is something to read."""
        command = [BIN / "leftmost", *words, *self.past]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def churn(self, app: int) -> None:
        self.ask(app, 200)
        for grant in self.beat(1):
            if grant.app == app:
                self.call(release={"container": grant.container, "finished": True})

    def test_a_kill_is_explained_after_kill_9(self):
        self.record("--allocations", self.write("queues.xml", QUEUES))
        self.add_node(1, rack="/r")
        places = self.call(name_places={"hosts": ["h1", "h2"], "racks": ["/r"]}).ids
        self.call(add_app={"app": 1, "name": "etl", "queue": "a"})
        self.ask(1, 0, places=[0, places[1]], counts=[9, 9])
        self.ask(1, 0, places=[0, places[0], places[2]], counts=[9, 3, 9], replace=True)
        self.set_knobs({"locality.node_delay_ms": 0, "preempt.grace_ms": 0})
        granted = []
        until(lambda: granted.extend(self.beat(1)) or len(granted) == 4)
        self.add_app(2, 2, name="etl", queue="b")
        self.set_knobs({"preempt.enabled": 1})
        killed = []

        def obey() -> bool:
            self.beat(1)
            for notice in self.call(poll={}).notices:
                if notice.type == notice.KILL:
                    killed.append(self.call(release={"container": notice.container}))
            return len(killed) == 2

        until(obey)
        until(lambda: not self.beat(1) and "preempt.en" in self.said("why", "etl"))
        self.call(move_app={"app": 1, "queue": "c"})
        self.call(remove_app={"app": 1, "finished": True})
        until(lambda: "FINISHED" in self.said("why", "etl"))
        self.daemon.stop(signal.SIGKILL)

        story = self.json("why", "etl", *self.past)
        (kill,) = story["kills"]
        self.assertEqual((kill["beneficiary"], kill["cause"]), ("etl#2", "minimum"))
        self.assertEqual((story["containers"], story["preempted"]), (4, 2))
        self.assertIn("moved from root.a to root.c", str(story["changes"]))
        recorded = self.json("sim", self.recording)["recorded"]
        self.assertEqual((recorded["node_local"], recorded["rack_local"]), (0.75, 0.25))

    def test_reasons_are_recorded(self):
        self.record()
        self.add_node(1)
        self.add_app(1, 1, held=True)
        until(lambda: self.ask(1, 1) or "[held]" in self.said("why", "1"))

    def test_old_files_go_and_the_rest_stand_alone(self):
        self.record("--record-limit-mb", "1")
        self.call(define_resource={"name": "gpu"})
        self.add_node(1, capacity=[1 << 20, 1000, 2])
        self.add_app(1, 0, queue="still")
        self.ask(1, 5, size=[1024, 1, 1])
        self.add_app(2, 0, queue="busy")
        self.set_knobs({"sched.max_assign": 200})
        until(self.recording.exists)
        notes = self.write("recording/notes", "mine")
        while not list(self.recording.glob("*-000017.lmrec")):
            self.churn(2)
        self.daemon.stop()

        sizes = [path.stat().st_size for path in self.recording.glob("*.lmrec")]
        self.assertTrue(notes.exists() and 800_000 < sum(sizes) < 1_060_000, sizes)
        still = queue(self.json("status", *self.past), "root.still")
        self.assertEqual((still["used"]["gpu"], still["pending"]), (2, 3))
        (warning,) = self.both("sim", self.recording)[1].splitlines()
        self.assertIn("are left out (1): notes", warning)

        # The totals still have the jobs' arrivals, and all that they held since.
        report = self.json("report", self.recording)
        self.assertEqual([row["jobs"] for row in report["rows"]], [1, 1])
        self.assertLess(
            report["from_ms"], self.json("why", 1, *self.past)["arrived_ms"]
        )

    def test_the_stored_totals_are_those_of_the_recording(self):
        self.record()
        self.add_node(1, 400)
        self.add_app(1, 100, user="ann")
        self.add_app(2, 0, user="<bob>")
        for _ in range(5):
            self.churn(2)
        self.call(remove_app={"app": 2})
        self.daemon.stop()
        report = "report", self.recording, "--by", "user"
        whole = self.json(*report)
        self.assertEqual([row["jobs"] for row in whole["rows"]], [1, 1])
        self.assertGreater(whole["total"]["memory_gb_hours"], 0)
        for path in self.recording.glob("*.lmrec"):
            path.unlink()
        self.assertEqual(self.json(*report), whole)

        stored = min(self.recording.glob("totals/*"))
        stored.write_bytes(stored.read_bytes()[:-1])
        self.assertIn("may be too low", self.both(*report)[1])

    def test_a_full_disk_costs_events_and_nothing_else(self):
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

        self.record(preexec_fn=limit)
        self.add_node(1, 200)
        self.add_app(1, 0)
        until(lambda: self.churn(1) or self.daemon.said("cannot record"))
        self.add_app(2, 3, queue="late")
        until(lambda: not self.beat(1) and "root.late" in self.said("status"))
        self.assertRegex(self.both("sim", self.recording)[1], r"dropped \([1-9]")

    def test_a_folder_that_is_removed_is_named_and_made_again(self):
        self.record()
        self.add_node(1, 200)
        self.add_app(1, 0, queue="early")
        until(lambda: "root.early" in self.said("status"))
        shutil.rmtree(self.recording)
        until(lambda: self.churn(1) or self.daemon.said("cannot record"))
        self.daemon.stop()
        self.assertIn("root.early", self.said("status"))

    def test_a_clock_that_is_set_back_takes_no_time_from_a_job(self):
        env = {"LD_PRELOAD": BIN.parent / "tests/set-clock.so"}
        env |= {
            "SET_CLOCK": self.folder / "set",
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        self.record(env=os.environ | env)
        self.add_node(1)
        self.add_app(1, 1)
        self.write("set", "")
        time.sleep(0.2)
        self.call(remove_app={"app": 1, "finished": True})
        self.daemon.stop()
        story = self.json("why", 1, *self.past)
        _, warnings = self.both("status", *self.past)
        self.assertGreaterEqual(story["ended_ms"] - story["arrived_ms"], 200)
        self.assertIn("is -3600 s from the times shown", warnings)

    def test_use_is_recorded(self):
        self.record()
        self.add_node(1)
        self.add_app(1, 4)
        self.beat(1)
        self.call(report_use={"node": 1, "memory_mb": 1024, "cpu": 0.5})
        time.sleep(3.1)  # until use has been divided among the containers once
        self.daemon.stop()
        total = self.json("report", self.recording)["total"]
        for what, part in ("memory_gb", 0.25), ("vcore", 0.5):
            used = total[f"used_{what}_hours"] / total[f"measured_{what}_hours"]
            self.assertAlmostEqual(used, part, delta=0.02)

    def test_labels_are_recorded(self):
        self.record()
        self.set_knobs({"sched.spread": 0})
        self.call(define_partition={"name": "gpu"})
        self.add_node(1)
        self.call(set_partition={"node": 1, "partition": "gpu"})
        self.call(define_partition={"name": "gpu", "lends": True})
        self.add_app(1, 1, queue="a", partition="gpu")
        self.add_app(2, 2, queue="b")
        self.assertEqual(len(self.beat(1)), 3)
        self.daemon.stop()

        queues = self.json("status", *self.past)["queues"]
        held = {
            (q["name"], q.get("partition")): q["containers"]
            for q in queues
            if q["leaf"] and q["containers"]
        }
        self.assertEqual(held, {("root.a", "gpu"): 1, ("root.b", "gpu"): 2})
        self.assertEqual(self.json("sim", self.recording)["containers"], 3)
