# SPDX-License-Identifier: Apache-2.0
"""Runs `leftmost check` as an operator would."""

import json
import os
import pathlib
import subprocess
import tempfile
import unittest

HERE = pathlib.Path(__file__).resolve().parent
LEFTMOST = pathlib.Path(os.environ["LEFTMOST_BUILD"], "bin", "leftmost")
COMPANY = HERE / "allocations" / "company.xml"
CAPACITY = HERE / "capacity" / "company.xml"
CLUSTER = ("--cluster", "1048576 mb, 512 vcores")


def check(*args):
    command = [LEFTMOST, "check", *args]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)


class Check(unittest.TestCase):
    def report(self, *args):
        done = check("--json", *args)
        self.assertEqual(done.returncode, 0, done.stderr)
        report = json.loads(done.stdout)
        report["queues"] = {queue["name"]: queue for queue in report["queues"]}
        return report

    def file(self, body):
        file = tempfile.NamedTemporaryFile("w", suffix=".xml", encoding="utf-8")
        self.addCleanup(file.close)
        file.write(f"<allocations>{body}</allocations>")
        file.flush()
        return file.name

    def test_json_has_effective_settings_and_shares(self):
        report = self.report(COMPANY, *CLUSTER)
        queues = report["queues"]
        self.assertEqual(len(queues), 5)
        self.assertEqual(queues["root"]["max"], {"memory-mb": None, "vcores": None})
        self.assertIsNone(queues["root"]["max_running_apps"])
        self.assertEqual(queues["root.users"]["max"]["vcores"], 256)
        self.assertEqual(queues["root.prod"]["min"]["memory-mb"], 262144)
        self.assertEqual(queues["root.prod"]["share"]["memory-mb"], 786432)
        self.assertEqual(queues["root.prod.reports"]["policy"], "fifo")
        self.assertEqual(report["users"], [{"name": None, "max_running_apps": 10}])
        [warning] = report["warnings"]
        self.assertEqual(warning["line"], 12)
        self.assertIn("did you mean <maxRunningApps>", warning["message"])

    def test_a_percentage_has_no_amount_without_a_cluster(self):
        users = self.report(COMPANY)["queues"]["root.users"]
        self.assertIsNone(users["max"]["memory-mb"])
        self.assertEqual(users["max_part"]["memory-mb"], 0.5)
        self.assertRegex(check(COMPANY).stdout, r"users/ .* 50% memory.* 25\.0%")

    def test_minima_that_cannot_be_met(self):
        path = self.file(
            "<queue name='a'><minResources>600 mb, 1 vcores</minResources></queue>\n"
            "<queue name='b'><minResources>700 mb, 1 vcores</minResources>\n"
            "<maxResources>50%</maxResources></queue>"
        )
        self.assertEqual(self.report(path, *CLUSTER)["warnings"], [])
        small = self.report(path, "--cluster", "1000 mb, 8 vcores")["warnings"]
        self.assertEqual([warning["line"] for warning in small], [2, 2])
        self.assertIn("1300 memory-mb and exceed the cluster's", small[0]["message"])
        self.assertIn("above its maximum of 50%", small[1]["message"])

    def test_a_maximum_below_the_smallest_container(self):
        site = HERE / "site" / "everything.xml"
        path = self.file(
            "<queue name='enough'><maxResources>50%</maxResources></queue>\n"
            "<queue name='tiny'>\n<maxResources>49%</maxResources>"
            "<queue name='below'/></queue>"
        )
        report = self.report(path, "--site", site, "--cluster", "1024 mb, 64 vcores")
        [warning] = [w for w in report["warnings"] if "smallest" in w["message"]]
        self.assertEqual(warning["line"], 3)
        self.assertIn("root.tiny, 501 memory-mb", warning["message"])

    def test_capacity_scheduler_file_as_either_argument(self):
        for args in ([CAPACITY], ["--site", CAPACITY]):
            report = self.report(*args, *CLUSTER)
            etl = report["queues"]["root.prod.etl"]
            self.assertEqual(report["scheduler"], "capacity")
            self.assertEqual(etl["share"]["memory-mb"], 524288)
            self.assertEqual(etl["written"]["capacity"], "2w")
            self.assertIn(10, [warning["line"] for warning in report["warnings"]])

    def test_text_shows_labels_and_states(self):
        text = check(HERE / "capacity" / "everything.xml").stdout
        self.assertIn("on the label gpu: capacity = 100", text)
        self.assertIn("root.old:\n  admits no application", text)

    def test_text_shows_acls_rules_and_knobs(self):
        site = HERE / "site" / "everything.xml"
        done = check(HERE / "allocations" / "everything.xml", "--site", site)
        for words in (
            'submit ACL: "ann,bo staff"',
            "may preempt after 90 s under 80% of its share",
            "3. user, below (primaryGroup if declared)",
            "sched.max_assign = 6",
        ):
            self.assertIn(words, done.stdout)

    def test_names_stay_text(self):
        path = self.file("<queue name='a&#10;&#x9b;\"b'/>")
        self.assertIn('root.a\n\x9b"b', self.report(path)["queues"])
        self.assertNotIn("\x9b", check(path).stdout)

    def test_exit_status(self):
        broken = check(self.file("\n<queue name='a.b'/>"), "--json")
        self.assertEqual((broken.returncode, broken.stdout), (1, ""))
        self.assertRegex(broken.stderr, r"\.xml:2: .*period")
        self.assertEqual(check(COMPANY, "--strict").returncode, 1)
        self.assertEqual(check(self.file(""), "--strict").returncode, 0)
        self.assertEqual(check().returncode, 2)
        self.assertEqual(check(COMPANY, "--cluster", "1 tb").returncode, 2)
        self.assertIn("Usage: leftmost check", check("--help").stdout)

    def test_the_manual_shows_real_output(self):
        reference = HERE.parent.parent / "Documentation/reference"
        for file, page in (COMPANY, "configuration"), (CAPACITY, "capacity-scheduler"):
            manual = (reference / f"{page}.md").read_text()
            self.assertIn(check(file, *CLUSTER).stdout, manual)


if __name__ == "__main__":
    unittest.main()
