# SPDX-License-Identifier: Apache-2.0
"""sysctl, status, top and why."""
import os
import pty
import re
import subprocess
from pathlib import Path

from harness import BIN, DaemonTest, until

SAMPLE = Path("tests/net/sysctl/site.conf")
SAMPLE_KNOBS = {
    "locality.node_delay_ms": "1000",
    "locality.rack_delay_ms": "500",
    "queue.root.nightly.weight": "2.5",
    "queue.root.nightly.policy": "fifo",
}
ODD_QUEUES = "a=b", "a#b;c", "a b/c", "t\x01", "t\x02", "t?", r"t\x01", "r\u202el"
DELAY = "locality.node_delay_ms"


class Sysctl(DaemonTest):
    def setUp(self):
        super().setUp()
        self.start()

    def sysctl(self, *words, **more):
        return self.leftmost("sysctl", *words, **more)

    def test_the_habits_of_sysctl(self):
        self.assertEqual(self.sysctl(DELAY), f"{DELAY} = 3000\n")
        self.assertEqual(self.sysctl("-w", f"{DELAY}=10"), f"{DELAY} = 10\n")
        self.assertEqual(self.sysctl("-q", f"{DELAY}=20"), "")
        self.assertEqual(self.sysctl("-n", "locality/node_delay_ms"), "20\n")
        self.assertEqual(self.sysctl("-N", "-r", "node_del"), f"{DELAY}\n")
        self.assertEqual(self.sysctl("-n", "locality"), "20\n3000\n0\n0\n")
        self.assertEqual(self.sysctl("-en", "no.such=1", DELAY), "20\n")
        self.assertIn("Default: 3000. Set live.", self.sysctl("-d", DELAY))
        self.assertIn(f"\n{DELAY} = 20\n", self.sysctl("-a"))
        self.assertEqual(self.sysctl("--reset", DELAY), f"{DELAY} = 3000\n")

    def test_what_it_lists_can_be_loaded(self):
        self.sysctl("-p", SAMPLE)
        for app, queue in enumerate(ODD_QUEUES):
            self.add_app(app, 1, queue=queue)
            self.set_knobs({f"queue.{queue}.weight": app + 2})
        listing = self.sysctl("-a")
        self.assertNotIn("\u202e", listing)
        self.assertEqual(self.sysctl("-p", "-", input=listing), listing)
        self.assertEqual(self.sysctl("-p", "-", input=self.sysctl("-ad")), listing)
        self.assertEqual(self.sysctl("-a"), listing)

    def test_a_listing_too_long_for_one_request_can_be_loaded(self):
        queues = [{"name": f"{i:0>200}"} for i in range(3000)]
        self.call(configure={"queues": queues})
        listing = self.sysctl("-a")
        self.assertGreater(len(listing), 4 << 20)
        self.sysctl("-qp", "-", input=listing.replace(" = 3000\n", " = 9\n", 1))
        self.assertEqual(self.json("sysctl", "--live"), {DELAY: "9"})

    def test_mistakes_are_explained_and_change_nothing(self):
        error = self.sysctl("-w", f"{DELAY}=1", "gang.max_held=2", status=1)
        self.assertIn("0 to 1", error)
        self.assertIn(DELAY, self.sysctl("locality.node_dely_ms", status=1))
        for words in [], ["-w", DELAY], ["-a", DELAY], ["-r", "("], ["=1"]:
            self.sysctl(*words, status=2)
        self.assertEqual(self.sysctl("-n", DELAY), "3000\n")

    def test_a_file_reads_the_same_however_it_was_saved(self):
        text = SAMPLE.read_text()
        for saved in (
            text,
            "\ufeff" + text.replace("\n", "\r\n"),
            text.replace("\n", "\r").rstrip(),
            text.replace("\n", " \t\n  "),
            text.replace(" ", "\u00a0"),
        ):
            path = self.write("saved.conf", saved)
            self.assertEqual(self.json("sysctl", "-p", path), SAMPLE_KNOBS)

    def test_a_bad_file_applies_nothing_and_names_the_line(self):
        good = f"{DELAY} = 1\n"
        for content, message in (
            (good + "\nsched.spread 1\n", ":3: expected NAME = VALUE"),
            (good + "sched.spread =\n", ":2: there is no value"),
            (good + "-a = 1\nsched.spread = 7\n", ":3: .*sched.spread"),
            (good.encode("utf-16"), ":1: .*UTF-16"),
            (good + "-a = 1\n" * 201, ":202: at most 200"),
            (good * 250001, ":250001: .*250000 settings"),
            (good + "#" * (16 << 20), ": .*larger than 16 MiB"),
        ):
            error = self.sysctl("-p", self.write("bad.conf", content), status=1)
            self.assertRegex(error, "bad.conf" + message)
        self.assertIn("directory", self.sysctl("-p", self.folder, status=1))
        self.assertEqual(self.sysctl("-n", DELAY), "3000\n")


class Views(DaemonTest):
    ODD = 'root.o"d\\d<é'

    def setUp(self):
        super().setUp()
        self.start()
        self.set_knobs({"queue.root.a.max_containers": 3, "sched.spread": 0})
        self.add_node(1, slots=8)
        self.add_app(7, 5, queue="a", name="sort")
        self.add_app(8, 1, queue=self.ODD, name="twin")
        self.add_app(9, 0, queue="a", name="twin")
        self.beat(1)
        self.call(update={})

    def test_status(self):
        status = self.json("status", "--apps")
        self.assertEqual(status["used"], {"memory-mb": 4096, "vcores": 4})
        self.assertEqual((status["utilization"], status["heartbeats"]), (0.5, 1))
        queue = {queue["name"]: queue for queue in status["queues"]}["root.a"]
        self.assertEqual((queue["containers"], queue["pending"]), (3, 2))
        self.assertEqual((queue["max_containers"], queue["max"]["vcores"]), (3, None))
        self.assertCountEqual((app["id"] for app in status["applications"]), "789")
        text = self.leftmost("status", "--apps")
        self.assertRegex(text, r"37\.5% root\.a\n")
        self.assertRegex(text, r" 7 +0 +3 +2 .* root.a +sort\n")

    def test_prometheus(self):
        for app, queue in enumerate(ODD_QUEUES, 10):
            self.add_app(app, 0, queue=queue)
        self.set_knobs({"queue.root.a.state": "draining"})
        types, samples = {}, {}
        label = r'\w+="([^"\\]|\\["\\n])*"'
        for line in self.leftmost("status", "--prometheus").splitlines():
            if line.startswith("# TYPE"):
                name, kind = line.split()[2:]
                self.assertNotIn(name, types)
                types[name] = kind
            elif not line.startswith("# HELP"):
                series, value = line.rsplit(" ", 1)
                self.assertRegex(series, rf"^{name}\w*(\{{{label}(,{label})*\}})?$")
                self.assertNotIn(series, samples)
                samples[series] = float(value)
        odd = r'leftmost_queue_used{queue="root.o\"d\\d<é",resource="memory-mb"}'
        self.assertEqual(samples[odd], 1024)
        state = 'leftmost_queue_state{queue="root.a",state="%s"}'
        self.assertEqual(
            (samples[state % "running"], samples[state % "draining"]), (0, 1)
        )
        self.assertEqual(types["leftmost_heartbeats_total"], "counter")
        self.assertEqual(samples['leftmost_heartbeat_seconds_bucket{le="+Inf"}'], 1)

    def test_waits_show_for_applications_and_the_queues_above_them(self):
        until(lambda: self.json("why", "sort")["waiting_s"] > 0.02)
        self.assertEqual(self.json("why", 8)["waiting_s"], 0)
        metrics = self.leftmost("status", "--prometheus")
        waits = re.findall(r"^leftmost_queue_longest_wait.* (.*)", metrics, re.M)
        root, a, odd = map(float, waits)
        self.assertEqual((root, odd), (a, 0))
        self.assertGreater(a, 0.02)

    def test_why(self):
        self.assertEqual(self.leftmost("why", "sort"), self.leftmost("why", 7))
        self.assertIn("3 running, 2 pending", self.leftmost("why", 7))
        self.assertEqual(self.json("why", "sort")["reason"], "queue_containers")
        self.assertIn("2 applications", self.leftmost("why", "twin", status=1))
        self.assertIn("'?[2J'", self.leftmost("why", "\x1b[2J", status=1))
        self.assertIn("no application", self.leftmost("why", 6, status=1))

    def test_why_a_queue(self):
        text = self.leftmost("why", "a")
        self.assertIn("wait: 1 of 2", text)
        self.assertIn(self.leftmost("why", "sort"), text)
        (app,) = self.json("why", "root")["applications"]
        self.assertEqual(app["reason"], "queue_containers")

    def test_no_name_reorders_or_commands_the_terminal(self):
        odd = "\u202e\u2066\u200f\u061c\x1b\x9b\u2028"
        self.add_app(10, 1, queue=f"q{odd}", name=f"n{odd}", user=f"u{odd}")
        for words in (
            ["status", "--apps"],
            ["status", "--apps", "--json"],
            ["status", "--prometheus"],
            ["why", 10],
            ["why", "root"],
            ["top"],
            ["top", "--view", "apps"],
            ["top", "--view", "users"],
            ["sysctl", "-a"],
        ):
            self.assertFalse(set(odd) & set(self.leftmost(*words)), words)

    def test_top_prints_plain_frames_to_a_pipe(self):
        text = self.leftmost("top", "-n", 2, "-d", 0.05)
        self.assertEqual(len(re.findall(r"37\.5% #+[ .]+root\.a\n", text)), 2)

    def rows(self, view):
        lines = self.leftmost("top", "--view", view).splitlines()
        return [line.split() for line in lines[8:]]

    def test_top_shows_applications_users_and_nodes(self):
        self.add_node(10, rack="/r")
        self.add_node(2, rack="/r")
        self.call(drain_node={"node": 10, "draining": True})
        for app in 20, 21:
            self.add_app(app, 1, user="ann", name=f"n{app}", priority=app)
        self.beat(2)
        apps = self.rows("apps")
        self.assertEqual([row[0] for row in apps], ["7", "20", "21", "8", "9"])
        self.assertEqual(
            apps[2][:4] + apps[2][-3:], "21 21 1 0 ann root.default n21".split()
        )
        users = [row[:3] + row[-2:] for row in self.rows("users")]
        self.assertEqual(users, ["3 4 2 25.0% -".split(), "2 2 0 12.5% ann".split()])
        nodes = self.rows("nodes")
        self.assertEqual(nodes[0], "draining 0 0 4096 0 4 /r h10".split())
        self.assertEqual(nodes[2], "running 2 2048 4096 2 4 /r h2".split())
        self.leftmost("top", "--view", "racks", status=2)

    def test_top_on_a_terminal_outlives_the_daemon_and_quits_on_q(self):
        terminal, inside = pty.openpty()
        self.addCleanup(os.close, terminal)
        command = [BIN / "leftmost", "top", "--socket", self.socket, "-d", "0.05"]
        env = {**os.environ, "TERM": "vt100"}
        top = subprocess.Popen(
            ["timeout", "60", *command], stdin=inside, stdout=inside, env=env
        )
        self.addCleanup(top.terminate)
        os.close(inside)

        def wait_for(words):
            screen = b""
            while words not in screen:
                screen += os.read(terminal, 4096)

        wait_for(b"root.a")
        os.write(terminal, b"4")
        wait_for(b"default-rack")
        self.daemon.stop()
        wait_for(b"NOT LIVE")
        os.write(terminal, b"q")
        self.assertEqual(top.wait(), 0)

    def test_every_command_has_help_and_names_a_missing_socket(self):
        self.daemon.stop()
        for words in (
            ["status"],
            ["top"],
            ["why", "1"],
            ["sysctl", "-a"],
            ["load"],
            ["on"],
        ):
            usage = self.leftmost(words[0], "--help")
            self.assertTrue(usage.startswith(f"Usage: leftmost {words[0]} "))
            self.leftmost(*words, "--what", status=2)
            error = self.leftmost(*words, "--socket", self.socket, status=1)
            self.assertIn(self.socket, error)
