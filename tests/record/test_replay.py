# SPDX-License-Identifier: Apache-2.0
"""What "leftmost sim" makes of recordings whose outcome can be worked out by hand."""
import csv

from tape import Tape, TapeTest, queue

CAPPED = """<allocations><queue name="a">
<maxResources>2048 mb, 2 vcores</maxResources></queue></allocations>"""


def waves(app: str = "job", name: str = "root.a") -> Tape:
    """Eight maps of 100 s that ran two at a time, and then a reduce."""
    tape = Tape()
    tape.add(0, "settings", scheduler="FairScheduler", queues=CAPPED)
    tape.nodes(4, 2)
    tape.add(0, "app", app=app, queue=name)
    tape.ask(1, app, 8)
    for i in range(8):
        tape.run(app, 2 + i // 2 * 101, 102 + i // 2 * 101)
    tape.ask(410, app, 1)
    tape.run(app, 411, 461)
    tape.add(470, "app_end", app=app, outcome="FINISHED")
    return tape


class Replay(TapeTest):
    def grants(self, *words: object) -> list[dict]:
        self.leftmost("sim", *words, "--events", self.folder / "events")
        with (self.folder / "events").open() as events:
            return [row for row in csv.DictReader(events) if row["event"] == "grant"]

    def test_unchanged_it_gives_what_happened(self):
        result = self.json("sim", self.save(waves()))
        recorded = result["recorded"]
        self.assertEqual(recorded["scheduler"], "FairScheduler")
        self.assertEqual(recorded["mean_job_s"], 470)
        self.assertEqual(recorded["mean_wait_s"], 2)
        self.assertEqual(queue(recorded, "root.a")["container_s"], 850)
        self.assertAlmostEqual(recorded["utilization"], 850 / 8 / 461)
        for key in ("nodes", "jobs", "jobs_finished", "containers"):
            self.assertEqual(result[key], recorded[key])
        self.assertAlmostEqual(result["mean_job_s"], 470, delta=10)
        self.assertAlmostEqual(result["container_s"], 850, delta=10)

    def test_a_job_that_is_served_sooner_asks_sooner(self):
        free = self.write("free.xml", "<allocations><queue name='a'/></allocations>")
        result = self.json("sim", self.save(waves()), "--versus", "--allocations", free)
        self.assertAlmostEqual(result["mean_job_s"], 470, delta=10)
        self.assertAlmostEqual(result["versus"]["mean_job_s"], 167, delta=6)

    def test_nodes_and_knobs_ask_what_if(self):
        folder = self.save(waves(name="root.b"))
        for words, nodes, seconds in (
            ([], 4, 167),
            (["--nodes", 2], 2, 268),
            (["--nodes", 9], 9, 167),
            (["--node-size", "1024 mb, 1 vcores"], 4, 268),
            (["--set", "queue.root.b.max_containers=4"], 4, 268),
        ):
            result = self.json("sim", folder, *words)
            self.assertEqual((result["nodes"], result["recorded"]["nodes"]), (nodes, 4))
            self.assertAlmostEqual(result["mean_job_s"], seconds, delta=8, msg=words)

    def test_settings_change_when_they_did(self):
        tape = waves()
        tape.add(50, "settings", queues="<allocations/>")
        times = [int(row["time_ms"]) // 10000 for row in self.grants(self.save(tape))]
        self.assertEqual(times[:8], [0, 0, 5, 5, 5, 5, 5, 5])

    def test_shortfall_is_against_the_recorded_settings(self):
        capped = self.json("sim", self.save(waves()))["recorded"]
        free = self.json("sim", self.save(waves(name="root.b")))["recorded"]
        self.assertLess(capped["shortfall"], 0.01)
        owed = (6 + 4 + 2) * 101 / 8 / 461
        self.assertAlmostEqual(free["shortfall"], owed, delta=0.02)
        self.assertAlmostEqual(queue(free, "root.b")["shortfall"], owed, delta=0.02)

    def test_tasks_keep_their_hosts(self):
        tape = Tape()
        tape.nodes(8, 2)
        tape.add(0, "app", app="job")
        places = {"hosts": ["h4", "h6"], "host_counts": [1, 1]}
        tape.ask(1, "job", 2, racks=["/r0"], rack_counts=[2], **places)
        tape.run("job", 2, 62, node=1)
        tape.run("job", 2, 62, node=2)
        tape.add(63, "app_end", app="job")
        folder = self.save(tape)
        result = self.json("sim", folder, "--off-rack-slowdown", 2)
        self.assertEqual(result["recorded"]["off_rack"], 0.5)
        self.assertEqual(result["recorded"]["rack_local"], 0.5)
        self.assertAlmostEqual(result["container_s"], 90, delta=2)
        self.assertEqual({row["node"] for row in self.grants(folder)}, {"h4", "h6"})

    def test_a_killed_task_and_its_retry_are_one_and_a_spare_is_none(self):
        tape = Tape()
        tape.nodes(1, 4)
        tape.add(0, "app", app="job")
        tape.ask(0, "job", 1, master=True)
        tape.run("job", 1, 200, master=True)
        tape.ask(5, "job", 1)
        tape.run("job", 6, 46, preempted=True)
        tape.run("job", 7, 8, released=True)
        tape.ask(47, "job", 1)
        tape.run("job", 90, 190)
        tape.add(200, "app_end", app="job")
        result = self.json("sim", self.save(tape))
        recorded = result["recorded"]
        self.assertEqual((recorded["containers"], recorded["lost_s"]), (3, 40))
        self.assertEqual((result["containers"], result["lost_s"]), (2, 0))
        self.assertAlmostEqual(result["mean_job_s"], 116, delta=4)

    def test_a_kill_that_the_replay_cannot_judge_is_named(self):
        tape = waves()
        tape.ask(10, "job", 1, priority=5)
        tape.run("job", 11, 450, preempted=True)
        _, warnings = self.both("sim", self.save(tape))
        self.assertIn("preempted containers that never ran again: 1.", warnings)

    def test_the_long_task_that_started_first_does_so_again(self):
        tape = Tape()
        tape.nodes(1, 2)
        tape.add(0, "app", app="job")
        tape.ask(1, "job", 11)
        tape.run("job", 1, 101)
        for i in range(10):
            tape.run("job", 1 + 10 * i, 11 + 10 * i)
        tape.add(101, "app_end", app="job")
        result = self.json("sim", self.save(tape))
        self.assertAlmostEqual(result["mean_job_s"], 101, delta=5)

    def test_a_job_may_be_a_master_alone_and_may_want_a_billion(self):
        tape = Tape()
        tape.nodes(1, 4)
        tape.add(0, "app", app="job")
        tape.run("job", 1, 60, master=True)
        tape.ask(2, "job", 10**9, priority=1, hosts=["h0"], host_counts=[10**9])
        tape.add(60, "app_end", app="job")
        result = self.json("sim", self.save(tape))
        self.assertAlmostEqual(result["mean_job_s"], 60, delta=2)

    def test_names_stay_text(self):
        name = "root.<script>x"
        folder = self.save(waves(app="=1\x1b[2J<script>", name=name))
        text = self.leftmost("sim", folder, "--html", self.folder / "page")
        text += self.leftmost("status", "--recording", folder, "--at", 9, "--apps")
        text += self.leftmost("why", "--recording", folder, "=1\x1b[2J<script>")
        page = (self.folder / "page").read_text()
        self.assertIn(name, text)
        self.assertNotIn("\x1b", text)
        self.assertIn("root.&#60;script&#62;x: recorded", page)
        self.assertNotIn("<script", page)

    def test_any_trace_has_two_sides(self):
        words = ["sim", "--nodes", 10, "--until", 200]
        result = self.json(*words, "--versus", "--scheduler", "fifo")
        alone = self.json(*words, "--scheduler", "fifo")
        self.assertEqual(result["scheduler"], "leftmost")
        for key in ("scheduler", "containers", "node_local"):
            self.assertEqual(result["versus"][key], alone[key])
        self.assertRegex(
            self.leftmost(*words, "--versus", "--nodes", 20), "Nodes +10 +20"
        )
        self.leftmost("sim", "--versus", status=2)

    def test_a_wait_does_not_end_at_a_container_that_was_given_back(self):
        tape = Tape()
        tape.nodes(1, 4)
        tape.add(0, "app", app="job")
        tape.run("job", 1, 100, master=True)
        tape.run("job", 5, 6, released=True)
        tape.ask(29, "job", 1)
        tape.run("job", 30, 99)
        tape.add(100, "app_end", app="job")
        folder = self.save(tape)
        result = self.json("sim", folder)
        self.assertEqual(result["recorded"]["mean_wait_s"], 30)
        self.assertAlmostEqual(result["mean_wait_s"], 30, delta=2)
        story = self.json("why", "job", "--recording", folder)
        self.assertEqual(story["first_task_ms"] - story["arrived_ms"], 30_000)

    def test_saved_knobs_apply_below_live_ones(self):
        saved = "queue.root.b.max_containers = 2\n-no.such.knob = 1\n"
        live = [{"name": "queue.root.b.max_containers", "value": "4"}]
        for knobs, seconds in ([], 470), (live, 268):
            tape = waves(name="root.b")
            tape.add(0, "settings", sysctl=saved, knobs=knobs)
            result, warnings = self.both("sim", self.save(tape))
            self.assertAlmostEqual(result["mean_job_s"], seconds, delta=10)
            self.assertEqual(warnings, "")

    def test_version_1_takes_the_defaults_of_its_release_of_hadoop(self):
        """A limit on a heartbeat binds only without asynchronous scheduling."""
        line = "<property><name>yarn.scheduler.capacity.%s</name><value>%s</value>"
        one = "per-node-heartbeat.multiple-assignments-enabled", "false"
        values = ("root.queues", "a"), ("root.a.capacity", 100), one
        body = "".join(line % pair + "</property>" for pair in values)
        for release, seconds in ("3.4.2", 25), ("3.5.0", 12):
            tape = Tape(writer=f"Hadoop {release}")
            tape.add(0, "settings", queues=f"<configuration>{body}</configuration>")
            tape.nodes(1, 20)
            tape.add(0, "app", app="job", queue="root.a")
            tape.ask(1, "job", 20)
            for _ in range(20):
                tape.run("job", 2, 12)
            tape.add(12, "app_end", app="job")
            folder = self.save(tape, version=1)
            result = self.json("sim", folder)
            self.assertAlmostEqual(result["mean_job_s"], seconds, delta=2)

    def test_a_replay_that_refuses_every_job_fails(self):
        rule = "<queuePlacementPolicy><rule name='reject'/></queuePlacementPolicy>"
        closed = self.write("closed.xml", f"<allocations>{rule}</allocations>")
        said = self.leftmost(
            "sim", self.save(waves()), "--allocations", closed, status=1
        )
        self.assertIn("every job was refused", said)

    def test_masters_are_admitted_as_capacity_scheduler_does(self):
        """Of 40 slots a tenth is for masters, and each user has a tenth of a's half."""
        line = "<property><name>yarn.scheduler.capacity.root.%s</name><value>%s</value>"
        values = ("queues", "a,b"), ("a.capacity", 50), ("b.capacity", 50)
        body = "".join(line % pair + "</property>" for pair in values)
        for users, at_once in (1, 2), (4, 4):
            tape = Tape()
            tape.add(0, "settings", queues=f"<configuration>{body}</configuration>")
            tape.nodes(10, 4)
            for i in range(8):
                tape.add(0, "app", app=f"{i}", queue="root.a", user=f"u{i % users}")
                tape.run(f"{i}", 0, 100, node=i, master=True)
                tape.add(100, "app_end", app=f"{i}")
            grants = self.grants(self.save(tape))
            self.assertEqual(sum(int(g["time_ms"]) < 50_000 for g in grants), at_once)

    def test_capacity_schedulers_default_calculator_counts_no_vcores(self):
        line = "<property><name>yarn.scheduler.capacity.%s</name><value>%s</value>"
        values = [("root.queues", "a"), ("root.a.capacity", 100)]
        body = "".join(line % pair + "</property>" for pair in values)
        calculator = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
        dominant = body + line % ("resource-calculator", calculator) + "</property>"
        files = [
            self.write(f"{i}.xml", f"<configuration>{text}</configuration>")
            for i, text in enumerate((body, dominant))
        ]
        tape = Tape(masters_call=True)
        site = "<configuration/>"  # with Hadoop's minimum of one vcore
        tape.add(0, "settings", queues=files[0].read_text(), site=site)
        tape.add(0, "node", node="n0", host="h0", capacity=[8192, 2])
        tape.add(0, "app", app="job", queue="root.a")
        tape.ask(1, "job", 8)
        for _ in range(8):
            tape.run("job", 2, 102)
        tape.add(102, "app_end", app="job")
        folder = self.save(tape)
        result = self.json("sim", folder)
        self.assertLessEqual(result["recorded"]["utilization"], 1)
        self.assertAlmostEqual(result["mean_job_s"], 102, delta=3)
        for file, seconds in zip(files, (102, 404)):
            result = self.json("sim", folder, "--allocations", file)
            self.assertAlmostEqual(result["mean_job_s"], seconds, delta=5)
