# SPDX-License-Identifier: Apache-2.0
"""leftmost report, and the verdict with which a comparison opens."""
import csv
import io
import re
from html.parser import HTMLParser
from pathlib import Path

from tape import DATA, Tape, TapeTest
from test_replay import CAPPED

HOUR = 3600
ODD = '=<script>alert("x")</script>,\x1b[2J'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def job(tape, name, queue, user, arrives, *runs):
    """Each run is when a task starts, how long it lasts, and how it ends."""
    tape.add(arrives, "app", app=name, queue=queue, user=user)
    tape.ask(arrives, name, len(runs))
    for start, lasts, how in runs:
        tape.run(name, start, start + lasts, **how)
    end = max(start + lasts for start, lasts, _ in runs)
    tape.add(end, "app_end", app=name, outcome="FINISHED")


class Report(TapeTest):
    def record(self, second_user="bob"):
        """It begins at 02:00. The first job runs past midnight."""
        tape = Tape()
        tape.nodes(1, 8)
        job(tape, "a", "root.etl", "ann", 0, (10, 26 * HOUR - 10, {}))
        killed, redone = (130, HOUR / 2, {"preempted": True}), (HOUR, HOUR / 2 + 10, {})
        job(tape, "b", "root.adhoc", "ann", 100, killed, redone)
        job(tape, "c", "root.adhoc", second_user, 200, (260, 2 * HOUR, {}))
        return self.save(tape)

    def rows(self, *words):
        report, warnings = self.both("report", *words)
        self.warnings = warnings
        return {row["name"]: row for row in report["rows"]}

    def test_the_manual_shows_real_output(self):
        period = "--from", "2026-03-01", "--to", "2026-04-01"
        text = self.leftmost("report", self.record(), "--by", "user", *period)
        manual = Path("Documentation/reference/monitoring.md").read_text()
        self.assertTrue(text in manual, text)

    def test_each_grouping_adds_up_the_same_containers(self):
        folder = self.record()
        queues, days = self.rows(folder), self.rows(folder, "--by", "day")
        self.assertEqual(list(queues), ["root.adhoc", "root.etl"])
        adhoc = queues["root.adhoc"]
        self.assertEqual((adhoc["jobs"], adhoc["preempted"]), (2, 1))
        self.assertAlmostEqual(adhoc["memory_gb_hours"], 3 + 10 / HOUR)
        self.assertAlmostEqual(adhoc["lost_vcore_hours"], 0.5)
        self.assertAlmostEqual(adhoc["mean_wait_s"], 45)
        self.assertIsNone(adhoc["used_memory_gb_hours"])
        self.assertAlmostEqual(days["2026-03-01"]["vcore_hours"], 25)
        self.assertAlmostEqual(days["2026-03-02"]["vcore_hours"], 4)

    def test_a_period_cuts_the_containers_that_cross_its_ends(self):
        folder = self.record()
        for start in "2026-03-01 03:00", HOUR:
            rows = self.rows(folder, "--from", start, "--to", "2026-03-02")
            self.assertAlmostEqual(rows["root.etl"]["memory_gb_hours"], 21)
            self.assertEqual(self.warnings, "")
        self.assertEqual(self.rows(folder, "--from", "2026-04-01"), {})
        self.assertIn("nothing was recorded", self.warnings)

    def test_use_is_shown_for_the_time_in_which_it_was_measured(self):
        tape = Tape()
        tape.nodes(1, 8)
        job(tape, "a", "root.etl", "ann", 0, (0, HOUR, {}))
        for at in range(HOUR // 2, HOUR, 3):
            tape.add(at, "use", node="n0", containers_mb=256, containers_millicores=500)
        folder = self.save(tape)
        row = self.rows(folder)["root.etl"]
        self.assertAlmostEqual(row["measured_memory_gb_hours"], 0.5, delta=0.01)
        self.assertAlmostEqual(row["used_memory_gb_hours"], 0.125, delta=0.01)
        self.assertRegex(self.leftmost("report", folder), r"1\.00 +25% +1\.00 +50%")

    def test_names_stay_text(self):
        words = "report", self.record(ODD), "--by", "user"
        page = self.folder / "page.html"
        self.assertIn(ODD, self.rows(*words[1:]))
        self.assertNotIn("\x1b", self.leftmost(*words, "--html", page))
        self.assertNotIn("script", Page(page).tags)
        self.assertIn(ODD[:20], "".join(Page(page).texts))
        rows = list(csv.DictReader(io.StringIO(self.leftmost(*words, "--csv"))))
        self.assertEqual([row["name"] for row in rows], ["'" + ODD, "ann"])
        self.assertEqual(float(rows[0]["memory_gb_hours"]), 2)

    def test_mistakes_are_refused_with_their_cause(self):
        folder = self.record()
        for status, cause, *words in (
            (2, "queue, user or day", folder, "--by", "team"),
            (2, "takes a time like", folder, "--from", "March"),
            (2, "before --to", folder, "--from", "2026-03-02", "--to", "2026-03-01"),
            (2, "not both", folder, "--csv", "--json"),
            (1, "cannot write", folder, "--html", folder / "no" / "page"),
            (1, "absent", self.folder / "absent"),
        ):
            self.assertIn(cause, self.leftmost("report", *words, status=status))


class Verdict(TapeTest):
    def record(self):
        """An idle cluster kept one queue's job waiting, and served the other's."""
        tape = Tape()
        tape.nodes(2, 4)
        job(tape, "slow", "root." + ODD[:7], "ann", 0, (200, 100, {}))
        job(tape, "fine", "root.b", "bob", 0, (0.5, 100, {}))
        return self.save(tape)

    def lists(self, *words):
        """The last verdict's headline, and its sentences under each label."""
        text = self.leftmost("sim", *words)
        verdict = [part for part in text.split("\n\n") if "replay's error" in part][-1]
        headline, *lines, _ = verdict.split("\n")
        lists = {}
        for line in lines:
            if line.endswith(":"):
                sentences = lists[line[:-1]] = []
            else:
                sentences.append(line)
        return headline, {label: "".join(lists[label]) for label in lists}

    def test_it_names_the_queue_that_gains_and_not_the_one_within_the_error(self):
        page = self.folder / "page.html"
        headline, lists = self.lists(self.record(), "--html", page)
        self.assertIn("better, and none clearly worse", headline)
        self.assertIn("In root.=<scrip, the average job's time", lists["Better"])
        self.assertNotIn("root.b", str(lists))
        self.assertEqual(Page(page).texts.count(headline), 1)
        self.assertIn("In root.=<scrip, the", "".join(Page(page).texts))

    def test_a_kill_that_the_replay_cannot_repeat_is_no_gain(self):
        _, lists = self.lists(DATA / "version-1")
        self.assertIn("lost to preemption", lists["Too close to call"])

    def test_without_a_whole_job_there_is_nothing_to_judge(self):
        tape = Tape()
        tape.nodes(1, 4)
        tape.add(0, "app", app="endless", queue="root.a", user="ann")
        tape.ask(0, "endless", 1)
        tape.run("endless", 0.5, 100)
        folder = self.save(tape)
        headline, lists = self.lists(folder)
        self.assertIn("too few jobs", headline)
        self.assertNotIn("job's time", str(lists))
        text = self.leftmost("sim", folder)
        self.assertRegex(text, r"Mean job time +- ")
        self.assertRegex(text, r"root.a +recorded +0 +- ")

    def test_no_figure_says_that_a_job_which_ends_sooner_is_slowed(self):
        """Its wait is the same, and so is a larger part of its shorter time."""
        tape = Tape()
        tape.nodes(1, 4)
        job(tape, "first", "root.a", "ann", 0, *[(0, 100, {})] * 4)
        job(tape, "second", "root.b", "bob", 1, *[(100, 50, {})] * 4)
        one, all = (("--set", f"queue.root.b.max_containers={n}") for n in (1, 4))
        text = self.leftmost("sim", self.save(tape), *one, "--versus", *all)
        rows = [row for row in text.splitlines() if re.match("Mean|Wait|Long", row)]
        self.assertRegex(rows[0], r"Mean job time.* -\d+.\d%$")
        self.assertEqual([row for row in rows if re.search(r"\+\d\d+.\d%$", row)], [])

    def test_a_knob_may_override_the_recorded_settings_without_a_warning(self):
        tape = Tape()
        tape.add(0, "settings", queues=CAPPED)
        tape.nodes(1, 4)
        job(tape, "one", "root.a", "ann", 0, (1, 100, {}))
        knob = "--set", "queue.root.a.max_mb=3072"
        self.assertEqual(self.both("sim", self.save(tape), "--versus", *knob)[1], "")

    def test_versus_is_judged_against_the_replay(self):
        folder = self.record()
        headline, lists = self.lists(folder, "--versus", "--seed", 2)
        self.assertIn("nothing would clearly change", headline)
        self.assertEqual(list(lists), ["Too close to call"])
        one = "--set", "queue.root.max_containers=1"
        headline, lists = self.lists(folder, "--versus", *one)
        self.assertIn("worse, and none clearly better", headline)
        self.assertIn("average job's time", lists["Worse"])
