# SPDX-License-Identifier: Apache-2.0
"""Node labels in recordings: in a replay, and in questions about the past."""
import csv
import subprocess

from harness import BIN, TEXT
from tape import TASK, Tape, TapeTest, queue

GPU = {"partition": "gpu"}


def cluster(**label: object) -> Tape:
    """Three plain nodes, and n3 with a label. Each has two slots."""
    tape = Tape()
    tape.nodes(3, 2)
    tape.add(0, "node", node="n3", host="h3", capacity=[2048, 2], **GPU, **label)
    tape.add(0, "app", app="job", queue="root.a")
    return tape


def training() -> Tape:
    """Four tasks of 100 s, two at a time on the one node that has their label."""
    tape = cluster()
    tape.ask(1, "job", 4, **GPU)
    for i in range(4):
        tape.run("job", 2 + i // 2 * 101, 102 + i // 2 * 101, node=3)
    tape.add(204, "app_end", app="job", outcome="FINISHED")
    return tape


def eight_plain_tasks(**label: object) -> Tape:
    """All at once, so that two of them are guests."""
    tape = cluster(**label)
    tape.ask(1, "job", 8)
    for i in range(8):
        tape.run("job", 2, 102, node=i // 2)
    tape.add(103, "app_end", app="job", outcome="FINISHED")
    return tape


class Labels(TapeTest):
    def hosts(self, tape: Tape) -> list[str]:
        self.leftmost("sim", self.save(tape), "--events", self.folder / "events")
        with (self.folder / "events").open() as events:
            rows = list(csv.DictReader(events))
        return [row["node"] for row in rows if row["event"] == "grant"]

    def test_labelled_work_keeps_to_its_nodes(self):
        result, warnings = self.both("sim", self.save(training()))
        self.assertEqual(warnings, "")
        self.assertAlmostEqual(result["mean_job_s"], 204, delta=6)
        # The idle nodes are not its to have.
        self.assertLess(queue(result["recorded"], "root.a")["shortfall"], 0.02)

    def test_only_a_label_that_lends_takes_guests(self):
        for lends, seconds in (True, 103), (False, 204):
            result = self.json("sim", self.save(eight_plain_tasks(lends=lends)))
            self.assertAlmostEqual(result["mean_job_s"], seconds, delta=6)

    def test_a_master_and_its_tasks_may_differ(self):
        for master, task in (3, 0), (0, 3):
            tape = cluster()
            tape.run("job", 1, 104, node=master, master=True)
            tape.ask(2, "job", 1, **(GPU if task else {}))
            tape.run("job", 3, 103, node=task)
            labelled = [host == "h3" for host in self.hosts(tape)]
            self.assertEqual(labelled, [master == 3, task == 3])

    def test_work_whose_label_has_no_node_left_still_runs(self):
        result, warnings = self.both("sim", self.save(training()), "--nodes", 2)
        self.assertIn("no node of the replay has the label gpu", warnings)
        self.assertAlmostEqual(result["mean_job_s"], 103, delta=6)

    def test_status_and_why_know_the_partition(self):
        past = ["--recording", self.save(training())]
        queues = self.json("status", *past, "--at", 50)["queues"]
        (row,) = (q for q in queues if q["leaf"] and q["containers"])
        self.assertEqual((row["partition"], row["pending"]), ("gpu", 2))
        self.assertEqual(row["share"]["memory-mb"], 2048)
        self.assertRegex(self.leftmost("status", *past, "--at", 50), r"root\.a .* gpu")
        longest = self.json("why", "job", *past)["waits"][0]
        self.assertIn("gpu", longest["text"])

    def test_a_label_stays_text(self):
        tape = training()
        tape.add(0, "node", node="n4", capacity=TASK, partition="\x1b[2J")
        folder = self.save(tape)
        for words in ["sim", folder], ["status", "--recording", folder, "--at", 9]:
            said = subprocess.run([BIN / "leftmost", *map(str, words)], **TEXT)
            self.assertIn(said.returncode, (0, 1))
            self.assertNotIn("\x1b", said.stdout + said.stderr)

    def test_a_guest_that_was_already_there_is_counted_in_the_lender(self):
        tape = cluster(lends=True)
        for i, guest in enumerate([True, False]):
            which = {"app": "job", "container": i, "node": "n3", "guest": guest}
            tape.add(1, "start", size=TASK, recovered=True, **which)
        queues = self.json("status", "--recording", self.save(tape))["queues"]
        held = [(q.get("partition"), q["containers"]) for q in queues if q["leaf"]]
        self.assertEqual(held, [(None, 0), ("gpu", 2)])
