# SPDX-License-Identifier: Apache-2.0
"""What "leftmost why" and "leftmost status" say of a recording."""
from tape import BEGIN_MS, Tape, TapeTest, queue
from test_replay import CAPPED

HOG = "application_1700000000000_0007"
URGENT = "application_1700000000000_0008"


def night() -> Tape:
    tape = Tape()
    tape.add(0, "settings", scheduler="leftmost", queues=CAPPED)
    tape.nodes(2, 2)
    tape.add(10, "app", app=HOG, queue="root.a", user="ann", title="nightly")
    tape.ask(10, HOG, 3)
    tape.add(10, "wait", app=HOG, reason="locality", text="It waits for h1.")
    tape.run(HOG, 14, 300)
    tape.run(HOG, 14, 114, preempted=True, cause="minimum", beneficiary=URGENT)
    tape.add(100, "app", app=URGENT, queue="root.b", title="nightly")
    tape.run(HOG, 114, 300)
    knobs = [{"name": "queue.root.b.weight", "value": "5"}]
    tape.add(120, "settings", scheduler="leftmost", queues=CAPPED, knobs=knobs)
    tape.add(300, "app_end", app=HOG, outcome="FINISHED")
    tape.add(400, "settings", scheduler="FairScheduler")
    return tape


class Past(TapeTest):
    def setUp(self):
        super().setUp()
        self.past = ["--recording", self.save(night())]

    def test_a_changed_maximum_names_only_what_it_limits(self):
        tape = night()
        for at, name, value in (20, "mb", "4096"), (30, "vcores", "3"):
            knobs = [{"name": f"queue.root.max_{name}", "value": value}]
            tape.add(at, "settings", scheduler="leftmost", queues=CAPPED, knobs=knobs)
        text = self.leftmost("why", HOG, "--recording", self.save(tape))
        self.assertIn("the maximum of root went from 4096 mb to 3 vcores\n", text)

    def test_a_story_has_waits_kills_and_changes(self):
        story = self.json("why", HOG, *self.past)
        waits = [(w["reason"], w["seconds"], w["inferred_s"]) for w in story["waits"]]
        self.assertEqual(waits, [("queue_max", 100, 100), ("locality", 4, 0)])
        self.assertEqual((story["preempted"], story["lost_s"]), (1, 100))
        self.assertEqual(story["ended_ms"], BEGIN_MS + 300_000)
        (change,) = story["changes"]
        self.assertRegex(change["text"], "^queue.root.b.weight went from .* to 5")

        text = self.leftmost("why", "job_1700000000000_0007", *self.past)
        kill = f"02:01:54  1 of its containers, for {URGENT} in root.b [minimum]"
        self.assertIn(kill, text)
        text = self.leftmost("why", 8, *self.past)
        self.assertIn(f"1 container of {HOG} in root.a, for it", text)

    def test_an_inferred_reason_does_not_speak_of_preemption(self):
        tape = Tape()
        knobs = [{"name": "preempt.enabled", "value": "1"}]
        tape.add(0, "settings", scheduler="leftmost", knobs=knobs)
        tape.nodes(1, 1)
        for app in HOG, URGENT:
            tape.add(0, "app", app=app, queue="root.a")
        tape.run(HOG, 0, 100)
        tape.ask(10, URGENT, 1)
        (wait,) = self.json("why", 8, "--recording", self.save(tape))["waits"]
        self.assertEqual(wait["reason"], "no_room")
        self.assertRegex(wait["text"], r"first in line\.$")

        tape.add(12, "wait", app=URGENT, reason="no_room", text="As it was said.")
        (wait,) = self.json("why", 8, "--recording", self.save(tape))["waits"]
        self.assertEqual((wait["text"], wait["inferred_s"]), ("As it was said.", 2))

    def test_an_inference_that_is_not_sure_says_so(self):
        tape = Tape()
        tape.add(0, "settings", scheduler="FairScheduler")
        tape.nodes(2, 4)
        tape.add(0, "app", app=HOG)
        for at in range(60):
            tape.ask(at, HOG, 1)
        past = ["--recording", self.save(tape)]
        (wait,) = self.json("why", HOG, *past)["waits"]
        self.assertEqual((wait["reason"], wait["seconds"]), ("unknown", 59))
        self.assertIn("not known", wait["text"])
        (app,) = self.json("status", *past, "--apps")["applications"]
        self.assertEqual(app["reason"], "unknown")

    def test_a_word_must_mean_one_application(self):
        self.assertIn(URGENT, self.leftmost("why", "nightly", *self.past, status=1))
        self.assertIn("no application", self.leftmost("why", 9, *self.past, status=1))

    def test_status_shows_the_queues_then(self):
        for at in 50, "2026-03-01 02:01", "2026-03-01T03:00:50+01:00", 1772330450:
            status = self.json("status", *self.past, "--at", at, "--apps")
            a = queue(status, "root.a")
            self.assertEqual((a["containers"], a["pending"]), (2, 1))
            self.assertEqual(a["share"]["memory-mb"], 2048)
            self.assertEqual(status["applications"][0]["reason"], "queue_max")
        self.assertEqual(self.json("status", *self.past)["containers"], 0)

    def test_a_time_must_be_within_the_recording(self):
        for at, status, words in (
            ("2026-02-28 23:00", 1, "begins at 2026-03-01 02:00:00"),
            (9999, 1, "ends at 2026-03-01 02:06:40"),
            ("last night", 2, "--at takes a time"),
        ):
            said = self.leftmost("status", *self.past, "--at", at, status=status)
            self.assertIn(words, said)
