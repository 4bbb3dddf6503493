# SPDX-License-Identifier: Apache-2.0
"""
Files from the real cluster of tests/cluster/test_recording.py, but for capacity.log,
and version-2, which leftmostd wrote. Every release must read data/version-* as this
one does: never write them again.
"""
import gzip
import shutil

from tape import DATA, TapeTest, queue

FAIR = DATA / "logs/fair.log"


class Samples(TapeTest):
    def test_version_1(self):
        result, warnings = self.both("sim", DATA / "version-1")
        recorded = result["recorded"]
        (warning,) = warnings.splitlines()
        self.assertIn("never ran again: 4", warning)
        self.assertEqual(recorded["scheduler"], "FairScheduler and leftmost")
        self.assertEqual((recorded["jobs_finished"], recorded["containers"]), (3, 20))
        self.assertEqual(recorded["node_local"], 1)
        self.assertEqual(round(queue(recorded, "root.a")["container_s"]), 405)

        victim = self.json("why", 2, "--recording", DATA / "version-1")
        starved = self.json("why", 3, "--recording", DATA / "version-1")
        (kill,) = victim["kills"]
        self.assertEqual((kill["containers"], kill["cause"]), (4, "minimum"))
        self.assertEqual(kill["beneficiary"], starved["name"])
        self.assertIn("preempt.enabled went from 0 to 1", str(victim["changes"]))
        self.assertEqual(starved["waits"][0]["reason"], "no_room")

    def test_version_2_and_its_totals(self):
        result, warnings = self.both("sim", DATA / "version-2")
        recorded = result["recorded"]
        (warning,) = warnings.splitlines()
        self.assertIn("-3600 s from the times shown", warning)
        self.assertEqual((recorded["jobs_finished"], recorded["containers"]), (2, 8))
        self.assertEqual(recorded["container_s"], 80.045)

        shutil.copytree(DATA / "version-2/totals", self.folder / "totals")
        for folder in DATA / "version-2", self.folder:
            report = self.json("report", folder, "--by", "user")
            self.assertEqual([row["name"] for row in report["rows"]], ["ann", "bob"])
            total = report["total"]
            self.assertAlmostEqual(total["memory_gb_hours"], 80.045 / 3600)
            self.assertAlmostEqual(
                total["used_memory_gb_hours"], total["measured_memory_gb_hours"] / 2, 5
            )

    def test_a_log_says_what_it_lacks(self):
        result, warnings = self.both("sim", FAIR)
        recorded = result["recorded"]
        self.assertIn("a log lacks", warnings)
        self.assertIn("give --allocations and --site", warnings)
        queues = self.folder / "queues.xml"
        queues.write_text("<allocations/>")
        self.assertNotIn("give --", self.both("sim", FAIR, "--allocations", queues)[1])
        self.assertEqual((recorded["containers"], recorded["preempted"]), (14, 4))
        self.assertEqual((recorded["nodes"], result["jobs_finished"]), (1, 2))
        self.assertIsNone(recorded["node_local"])

    def test_rotated_and_audit_logs_read_as_one(self):
        lines = FAIR.read_bytes().splitlines(keepends=True)
        audit = [line for line in lines if b"OPERATION=" in line]
        rest = [line for line in lines if line not in audit]
        self.write("rm-audit.log", b"".join(audit).replace(b"\n", b"\r\n"))
        self.write("rm.log.1.gz", gzip.compress(b"".join(rest[:30])))
        self.write("rm.log", b"".join(rest[30:]))
        whole = self.json("sim", FAIR)["recorded"]
        merged = self.json("sim", self.folder)["recorded"]
        for key in "containers", "preempted", "jobs_finished", "mean_job_s":
            self.assertEqual(merged[key], whole[key])

    def test_a_log_that_missed_the_nodes(self):
        result, warnings = self.both("sim", DATA / "logs/capacity.log")
        etl = queue(result["recorded"], "root.etl")
        self.assertEqual((etl["container_s"], etl["mean_wait_s"]), (140, 10.5))
        self.assertAlmostEqual(result["mean_job_s"], 81, delta=3)
        self.assertIn("give --nodes", warnings)

    def test_a_start_that_is_missing_is_named(self):
        text = (DATA / "logs/capacity.log").read_text()
        log = self.write("rm.log", text.replace("_000002 of", "_\x1b[0m000002 of"))
        self.assertIn("not seen to start are left out: 1", self.both("sim", log)[1])

    def test_a_line_with_no_time_is_named(self):
        lines = FAIR.read_text().splitlines(keepends=True)
        at = next(i for i, line in enumerate(lines) if "Accepted application" in line)
        lines[at] = "\x1b[32m" + lines[at]
        warnings = self.both("sim", self.write("rm.log", "".join(lines)))[1]
        self.assertIn(f"rm.log:{at + 1}: this line does not start with a", warnings)

    def test_a_container_that_ends_after_its_job_is_not_missing(self):
        lines = FAIR.read_text().splitlines(keepends=True)
        late = lines.pop(-2).replace("to KILLED", "to COMPLETED")
        log = self.write("rm.log", "".join([*lines, late]))
        self.assertNotIn("not seen to start", self.both("sim", log)[1])

    def test_another_daemons_log_is_refused(self):
        log = self.write("nn.log", "2026-03-01 02:00:00,000 INFO NameNode: up\n")
        self.assertIn(
            "must be a ResourceManager's", self.leftmost("sim", log, status=1)
        )
