# SPDX-License-Identifier: Apache-2.0
"""How files follow one another, and that no harm to one passes in silence."""
import gzip
import lzma
import random

from tape import TASK, Tape, TapeTest
from test_replay import waves


class Files(TapeTest):
    def second(self, **header: object) -> list[Tape]:
        """One container ends between the files, and the other runs on."""
        first, second = Tape(run=1), Tape(100, run=1, **header)
        first.nodes(1, 4)
        second.nodes(1, 4, 100, restated=True)
        first.add(0, "app", app="job")
        second.add(100, "app", True, app="job")
        for tape, at, numbers in (first, 10, (1, 2)), (second, 100, (2,)):
            for n in numbers:
                which = {"app": "job", "container": n, "node": "n0"}
                tape.add(at, "start", tape is second, size=TASK, **which)
        second.add(210, "app_end", app="job")
        return [first, second]

    def test_what_a_file_restates_counts_once(self):
        result, warnings = self.both("sim", self.save(*self.second(sequence=1)))
        self.assertEqual((result["recorded"]["container_s"], warnings), (400, ""))

    def test_after_a_gap_only_what_is_restated_goes_on(self):
        for header in {"sequence": 1, "dropped": 7}, {"sequence": 2}:
            result, warnings = self.both("sim", self.save(*self.second(**header)))
            self.assertEqual(result["recorded"]["container_s"], 290)
            self.assertIn("gaps (1)", warnings)

    def test_a_later_file_stands_alone_and_its_jobs_are_not_timed(self):
        result = self.json("sim", self.save(self.second(sequence=1)[1]))
        for side in result, result["recorded"]:
            self.assertEqual((side["containers"], side["mean_job_s"]), (1, 0))

    def test_a_file_reads_up_to_its_cut(self):
        whole = waves().save(self.folder / "whole").read_bytes()
        for content in whole[:-3], whole[:-3] + bytes(4096), gzip.compress(whole[:-3]):
            result, warnings = self.both("sim", self.write("cut", content))
            self.assertEqual(result["recorded"]["containers"], 9)
            self.assertIn("is read up to record", warnings)
        for length in range(len("leftmost recording 1\n"), 40):
            self.leftmost("sim", self.write("cut", whole[:length]), status=1)

    def test_events_and_fields_of_a_later_release_are_skipped(self):
        whole = waves().save(self.folder / "whole", version=1).read_bytes()
        unknown = b"\x05\xa2\x06\x02\x08\x01"
        self.assertEqual(self.both("sim", self.write("more", whole + unknown))[1], "")

    def test_a_newer_version_and_other_folders_are_refused(self):
        newer = waves().save(self.folder / "new.lmrec", version=3)
        self.assertIn("has version 3", self.leftmost("sim", newer, status=1))
        newer.unlink()
        self.write("job_1_0001.jhist", "Avro-Json\n")
        self.assertIn("TraceBuilder", self.leftmost("sim", self.folder, status=1))

    def test_a_copy_counts_once(self):
        folder = self.save(*self.second(sequence=1))
        expected = self.outcome(folder)
        first = (folder / "0.lmrec").read_bytes()
        (folder / "0.lmrec.gz").write_bytes(gzip.compress(first))
        (folder / "0 early copy").write_bytes(first[:-40])
        last = folder / "1.lmrec"
        (folder / "1.lmrec.xz").write_bytes(lzma.compress(last.read_bytes()))
        self.assertEqual(self.outcome(folder), expected)
        last.unlink()
        self.assertEqual(self.outcome(folder), expected)

    def test_no_cut_is_silent(self):
        tapes = self.second(sequence=1)
        for i, tape in enumerate(tapes):
            folder = self.save(*tapes)
            path = folder / f"{i}.lmrec"
            whole = path.read_bytes()
            for length in 0, 9, len("leftmost recording 2\n"), *tape.ends[:-1]:
                path.write_bytes(whole[:length])
                self.assertRegex(self.outcome(folder)[1], "lmrec|nothing to replay")
        path.unlink()
        self.assertIn("followed it is missing", self.outcome(folder)[1])

    def test_no_flipped_bit_or_missing_record_is_silent(self):
        tapes = self.second(sequence=1)
        folder = self.save(*tapes)
        path = folder / "1.lmrec"
        whole, ends = path.read_bytes(), tapes[1].ends
        spoilt = [whole[:a] + whole[b:] for a, b in zip(ends, ends[1:])]
        for bit in random.Random(1).sample(range(8 * len(whole)), 40):
            spoilt.append(bytearray(whole))
            spoilt[-1][bit // 8] ^= 1 << bit % 8
        for content in spoilt:
            path.write_bytes(content)
            self.assertIn("1.lmrec", self.outcome(folder)[1])

    def test_a_clock_that_was_set_is_named_and_changes_nothing(self):
        expected, _ = self.outcome(self.save(waves()))
        tape = waves()
        tape.add(50, "clock", ahead_ms=-3_600_000)
        figures, warnings = self.outcome(self.save(tape))
        self.assertEqual(figures, expected)
        self.assertIn("is -3600 s from the times shown", warnings)

    def test_runs_that_overlap_are_named(self):
        later = Tape(100, run=2)
        later.nodes(1, 1, 100)
        self.assertIn("begins 370 s before", self.outcome(self.save(waves(), later))[1])

    def test_version_1_mends_a_clock_that_was_set_back(self):
        tapes = self.second(sequence=1)
        tapes[0].add(100, "wait")
        tapes[1].clock = lambda at: at - 3600
        figures, warnings = self.outcome(self.save(*tapes, version=1))
        self.assertEqual(figures["container_s"], 400)
        self.assertIn("the time goes back by 3600 s", warnings)

    def test_version_1_says_where_it_contradicts_itself(self):
        tapes = self.second(sequence=1)
        folder = self.save(*tapes, version=1)
        self.assertEqual(self.outcome(folder)[1], "")
        path = folder / "0.lmrec"
        path.write_bytes(path.read_bytes()[: tapes[0].ends[-2]])
        self.assertIn("the file before it is cut short", self.outcome(folder)[1])

        tapes[0].run("nobody", 20, 30)
        warnings = self.outcome(self.save(*tapes, version=1))[1]
        self.assertIn("starts for no known application", warnings)

    def test_what_comes_back_after_a_restart_counts_once(self):
        """As in Hadoop, the nodes return some time after the applications."""
        first, second = Tape(run=1), Tape(100, run=2)
        first.nodes(1, 4)
        first.add(0, "app", app="job")
        second.add(101, "app", app="job", recovered=True)
        second.nodes(1, 4, 110)
        for n in 1, 2, 3:
            which = {"app": "job", "container": n, "node": "n0", "size": TASK}
            first.add(10, "start", **which)
            if n < 3:
                second.add(110, "start", recovered=True, **which)
        second.add(210, "app_end", app="job")
        folder = self.save(first, second)
        result = self.json("sim", folder)
        for side in result, result["recorded"]:
            self.assertEqual((side["jobs"], side["containers"]), (1, 3))
            self.assertAlmostEqual(side["mean_job_s"], 210, delta=3)
        self.assertEqual(
            self.json("why", "job", "--recording", folder)["containers"], 3
        )
