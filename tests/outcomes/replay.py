# SPDX-License-Identifier: Apache-2.0
"""Runs a scenario through "leftmost sim"."""
from __future__ import annotations

import json
import subprocess
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from scenario import Scenario

# A run takes milliseconds, so one that takes this long has hung.
HUNG_S = 120
# Longer than any task. After so long with no event, what still waits never starts.
QUIET_MS = 3_600_000
LOGS = "--events=events.csv", "--notices=notices.csv"


class Broken(Exception):
    """The simulator failed."""


class Event(NamedTuple):
    ms: int
    what: str
    job: str
    container: str
    is_master: bool
    node: str
    memory_mb: int
    vcores: int

    def __str__(self) -> str:
        kind = "master" if self.is_master else "task"
        return (
            f"{self.what} of {self.job}'s {kind} ({self.memory_mb} MB)"
            f" on {self.node} at {self.ms} ms"
        )


class Kill(NamedTuple):
    ms: int
    job: str
    node: str
    beneficiary: str
    cause: str

    def __str__(self) -> str:
        return (
            f"the kill of {self.job} on {self.node} at {self.ms} ms"
            f" for {self.beneficiary} ({self.cause})"
        )


class Replay:
    """One scenario, written to `folder`. Each run is made when first needed."""

    def __init__(self, leftmost: Path, folder: Path, scenario: Scenario) -> None:
        self.leftmost, self.folder, self.scenario = leftmost, folder, scenario
        self.jobs = {job.name: job for job in scenario.jobs}
        self.nodes = {node.name: node for node in scenario.nodes}
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in scenario.files().items():
            (folder / name).write_text(text + "\n")

    def command(self, until_ms: int) -> list[str]:
        files = "jobs.json --topology nodes.json --allocations queues.xml"
        knobs = (f"--set={key}={value}" for key, value in self.scenario.knobs.items())
        until = f"--until={until_ms / 1000}"
        return [str(self.leftmost), "sim", *files.split(), *knobs, until]

    def run(self, until_ms: int, *options: str) -> dict:
        words = [*self.command(until_ms), "--json", *options]
        try:
            done = subprocess.run(
                words, cwd=self.folder, capture_output=True, text=True, timeout=HUNG_S
            )
        except subprocess.TimeoutExpired:
            raise Broken(f"no result in {HUNG_S} s") from None
        if done.returncode:
            said = " ".join(done.stderr[-500:].split())
            raise Broken(f"exit status {done.returncode}: {said}")
        return json.loads(done.stdout)

    def rows(self, name: str) -> list[list[str]]:
        lines = (self.folder / name).read_text().splitlines()
        return [line.split(",") for line in lines[1:]]

    def read_events(self, name: str) -> list[Event]:
        return [
            Event(int(ms), what, job, serial, kind == "am", node, int(mb), int(vcores))
            for ms, what, job, _, serial, kind, node, mb, vcores, *_ in self.rows(name)
        ]

    @cached_property
    def horizon_ms(self) -> int:
        """Time for every task to run alone and off its rack, and then as much again."""
        return self.scenario.until_ms or QUIET_MS + 4 * sum(
            tasks.count * ms
            for job in self.scenario.jobs
            for tasks in job.tasks
            for ms, _ in tasks.phases
        )

    @cached_property
    def outcome(self) -> tuple[dict, list[Event]]:
        """Waiting in vain can be slow to simulate, so a run stops once it is quiet."""
        until_ms = QUIET_MS
        while True:
            until_ms = min(3 * until_ms, self.horizon_ms)
            summary = self.run(until_ms, *LOGS)
            events = self.read_events("events.csv")
            is_busy = events and events[-1].ms > until_ms - QUIET_MS
            if until_ms == self.horizon_ms or not (is_busy and summary.get("waiting")):
                return summary, events

    @property
    def summary(self) -> dict:
        return self.outcome[0]

    @property
    def events(self) -> list[Event]:
        return self.outcome[1]

    @cached_property
    def kills(self) -> list[Kill]:
        return [
            Kill(int(ms), job, node, beneficiary, cause)
            for ms, notice, job, _, node, beneficiary, cause in (
                self.rows("notices.csv") if self.summary["preempted"] else ()
            )
            if notice == "kill"
        ]

    def events_without_skipping(self, until_ms: int) -> list[Event]:
        self.run(until_ms, "--no-skip", "--events=unskipped.csv")
        return self.read_events("unskipped.csv")

    def whys(self, at_ms: int) -> dict[str, dict[str, str]]:
        return whys_of(self.run(at_ms))


def whys_of(summary: dict) -> dict[str, dict[str, str]]:
    """What "why" says of each job that a run left behind."""
    return {why["job"]: why for why in summary["stuck"] + summary.get("waiting", [])}
