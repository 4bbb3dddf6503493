# SPDX-License-Identifier: Apache-2.0
"""Logs as clusters really leave them. Each is read rightly, or refused by name."""
import gzip
import lzma
import os
from datetime import datetime, timedelta, timezone
from unittest import mock

from tape import TapeTest, queue

BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"
HADOOP = "%Y-%m-%d %H:%M:%S,000"
SIZE = "<memory:4096, vCores:4>"
NESTED = {"queues": "prod", "prod.queues": "etl"}
NESTED |= {"prod.capacity": 100, "prod.etl.capacity": 100}


def other_than_usual(warnings):
    return [line for line in warnings.splitlines() if "a log lacks" not in line]


class Log:
    """Times are minutes from `start`, in UTC."""

    def __init__(self, start: str = "2024-05-06 07:00") -> None:
        self.start = datetime.fromisoformat(start).replace(tzinfo=timezone.utc)
        self.lines: list[tuple[float, str]] = []
        self.jobs = 0

    def say(self, at: float, text: str) -> None:
        self.lines.append((at, text))

    def register(self, at: float, host: str, port: int = 1, http: int = 8042) -> None:
        said = f"NodeManager from node {host}(cmPort: {port} httpPort: {http})"
        said += f" registered with capability: {SIZE}, assigned nodeId {host}:{port}"
        self.say(at, said)

    def job(self, at: float, minutes: float, full: str = "") -> None:
        self.jobs += 1
        app = f"{self.start.timestamp():.0f}000_{self.jobs:04}"
        said = f"Accepted application application_{app} from user: ann, in queue: etl"
        self.say(at, said)
        if full:
            said = f"Added Application Attempt appattempt_{app}_000001 to scheduler"
            self.say(at, f"{said} from user ann in queue {full}")
        name = f"container_{app}_01_000001"
        self.say(at, f"Assigned container {name} of capacity {SIZE} on host h:1")
        at += minutes
        self.say(at, f"{name} Container Transitioned from RUNNING to COMPLETED")
        self.say(at, f"application_{app} State change from FINISHING to FINISHED")

    def text(self, layout: str = HADOOP, hours=lambda at: 0) -> str:
        """`hours` gives the local time's offset."""
        return "".join(
            f"{self.start + timedelta(minutes=at, hours=hours(at)):{layout}}"
            f" INFO Source: {text}\n"
            for at, text in sorted(self.lines, key=lambda line: line[0])
        )


def night(start: str = "2024-05-06 07:00") -> Log:
    """Five jobs of 25 minutes, one in each half hour."""
    log = Log(start)
    log.register(0, "h")
    for i in range(5):
        log.job(10 + 30 * i, 25)
    return log


class Logs(TapeTest):
    def read(self, text: str | bytes, *more: object) -> tuple[dict | None, str]:
        return self.outcome(self.write("rm.log", text), *more)

    def assert_right(self, text: str | bytes) -> None:
        figures, warnings = self.read(text)
        self.assertEqual((figures["jobs"], figures["mean_job_s"]), (5, 1500))
        self.assertEqual(other_than_usual(warnings), [])

    def assert_refused(self, text: str, words: str) -> None:
        figures, said = self.read(text)
        self.assertIsNone(figures)
        self.assertRegex(said, words)

    def test_a_leaf_takes_its_full_name_from_the_log_or_the_file(self):
        line = "<property><name>yarn.scheduler.capacity.root.%s</name><value>%s</value>"
        body = "".join(line % pair + "</property>" for pair in NESTED.items())
        file = self.write("queues.xml", f"<configuration>{body}</configuration>")
        for full, options in ("root.prod.etl", []), ("", ["--allocations", file]):
            log = Log()
            log.job(1, 1, full)
            result = self.json("sim", self.write("rm.log", log.text()), *options)
            for side in result, result["recorded"]:
                self.assertEqual(side["queues"], [queue(side, "root.prod.etl")])
                self.assertEqual(side["jobs_finished"], 1)

    def test_a_node_that_restarts_is_there_once(self):
        moved, stayed, neighbours, replaced = night(), night(), night(), night()
        moved.register(5, "h", port=2)
        moved.say(15, "Removed node h:1 clusterResource: " + SIZE)
        stayed.register(5, "h")
        stayed.say(5, "Removed node h:1 cluster capacity: <memory:0, vCores:0>")
        stayed.say(5, "Added node h:1 cluster capacity: " + SIZE)
        neighbours.register(0, "h", port=2, http=8043)
        replaced.say(5, "Transitioning to active state")
        replaced.register(8, "other")
        for log, nodes in (moved, 1), (stayed, 1), (neighbours, 2), (replaced, 1):
            result, warnings = self.both("sim", self.write("rm.log", log.text()))
            self.assertEqual(other_than_usual(warnings), [])
            for side in result, result["recorded"]:
                self.assertEqual(side["nodes"], nodes)
                self.assertAlmostEqual(side["utilization"], 125 / 145 / nodes, 2)

    def test_a_long_stack_trace_and_xz_are_read(self):
        text = "\tat org.apache.Thing.run(Thing.java:1)\n" * 500 + night().text()
        self.assert_right(text)
        self.assert_right(lzma.compress(text.encode()))
        self.assertIn("cut short", self.read(lzma.compress(text.encode())[:-9])[1])

    def test_a_folder_counts_a_copy_once_and_names_what_it_leaves_out(self):
        self.write("rm.log.gz", gzip.compress(night().text().encode()))
        self.write("rm.log", night().text())
        self.write("rm.log.1.zst", b"\x28\xb5\x2f\xfd")
        figures, warnings = self.outcome(self.folder)
        self.assertEqual((figures["jobs"], figures["containers"]), (5, 5))
        self.assertIn("left out (1): rm.log.1.zst", warnings)
        self.assertEqual(len(other_than_usual(warnings)), 1, warnings)

    def test_hadoops_layouts_and_iso_8601_are_read(self):
        for layout in HADOOP, "%y/%m/%d %H:%M:%S", "[%Y-%m-%dT%H:%M:%S.000000Z]":
            self.assert_right(night().text(layout))
        lines = night().text("%Y-%m-%dT%H:%M:%S+00:00").splitlines(keepends=True)
        moved = night().text("%Y-%m-%dT%H:%M:%S,000-0300", lambda at: -3)
        self.assert_right("".join(lines[:7] + moved.splitlines(keepends=True)[7:]))

    def test_other_layouts_are_refused(self):
        for start in "2024-05-06 12:00", "2024-05-28 12:00":
            text = night(start).text
            self.assert_refused(text("%d/%m/%y %H:%M:%S"), r"log:2: .*the year last")
            self.assert_refused(text("%Y-%m-%d %I:%M:%S"), r"log:\d+: .*12-hour clock")
        for layout in "%Y-%m-%d %I:%M:%S %p", "%d %b %Y %H:%M:%S", "%d/%m/%Y %T":
            self.assert_refused(text(layout), r"log:1: '\d.*' does not start with a")

    def test_the_hour_that_repeats(self):
        text = night("2024-10-26 23:30").text(hours=lambda at: 2 - (at >= 90))
        with mock.patch.dict(os.environ, TZ=BERLIN):
            self.assert_right(text)
            late = "".join(text.splitlines(keepends=True)[9:])
            self.assertIn("begins in the hour that repeats", self.read(late)[1])
        self.assert_refused(text, "goes back by 35 minutes.* set TZ")

    def test_the_hour_that_is_skipped(self):
        log = night("2024-03-30 23:30")
        log.job(89, 2)
        text = log.text(hours=lambda at: 1 + (at >= 90))
        self.assertIn("set TZ", self.read(text)[1])
        with mock.patch.dict(os.environ, TZ=BERLIN):
            self.assertEqual(self.read(text)[0]["container_s"], 127 * 60)

    def test_an_unmanaged_masters_first_container_is_a_task(self):
        log = Log()
        attempt = f"appattempt_{log.start.timestamp():.0f}000_0001_000001"
        log.say(
            1, f"{attempt} State change from SUBMITTED to LAUNCHED_UNMANAGED_SAVING"
        )
        log.job(1, 2)
        story = self.json("why", 1, "--recording", self.write("rm.log", log.text()))
        self.assertEqual(story["first_task_ms"], story["arrived_ms"])
        self.assertIsNone(story["master_ms"])

    def test_a_masters_log_is_refused_as_one(self):
        log = Log()
        log.say(0, "Assigned container container_1_0001_01_000002 to attempt_1_0001_m")
        self.assert_refused(log.text(), "not an application master's")
