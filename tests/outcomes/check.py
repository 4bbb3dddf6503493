# SPDX-License-Identifier: Apache-2.0
"""Replays random traces, and judges each by its outcome.

The first failure of each kind is cut down to a small trace, and printed.
"""
from __future__ import annotations

import argparse
import shlex
import sys
import tempfile
from collections import Counter
from copy import deepcopy
from pathlib import Path
from typing import Iterable, Iterator

from judges import JUDGES
from mixes import Dice, burst, mixed
from replay import LOGS, Broken, Replay
from scenario import Scenario
from situations import backlogs, fifo_line, growth, scarce_nodes, two_pools

# Seeds take these in turn.
FAMILIES = [mixed] * 12 + [burst] * 3
FAMILIES += [backlogs, fifo_line, growth, scarce_nodes, two_pools]


def faults_of(replay: Replay, judges: Iterable[str]) -> dict[str, str]:
    """What is wrong, by its kind: the judge's name, a slash, and the judge's word."""
    faults = {}
    try:
        for name in judges:
            if fault := JUDGES[name](replay):
                faults[f"{name}/{fault.kind}"] = fault.text
    except Broken as error:
        faults["simulator/broken"] = str(error)
    return faults


def simplify(scenario: Scenario) -> Iterator[None]:
    """Yields once for each way to make it simpler, with that change made."""

    def without_items(items: list, spare: int = 1) -> Iterator[None]:
        for index in range(len(items) if len(items) > spare else 0):
            item = items.pop(index)
            yield
            items.insert(index, item)

    def without_keys(values: dict) -> Iterator[None]:
        for key in list(values):
            value = values.pop(key)
            yield
            values[key] = value

    def with_fields(owner: object, **plain: object) -> Iterator[None]:
        for name, value in plain.items():
            if (old := getattr(owner, name)) != value:
                setattr(owner, name, value)
                yield
                setattr(owner, name, old)

    yield from without_items(scenario.jobs)
    if not any(tasks.hosts for job in scenario.jobs for tasks in job.tasks):
        yield from without_items(scenario.nodes)
    yield from without_keys(scenario.knobs)
    for queue in scenario.queues:
        yield from without_keys(queue.settings)
        yield from with_fields(queue, minimum=None, maximum=None)
    for job in scenario.jobs:
        yield from without_items(job.tasks)
        yield from with_fields(job, master_mb=0, gang=False, priority=0, limit_ms=0)
        yield from with_fields(job, delay_ms=0, user="u0")
        for tasks in job.tasks:
            yield from with_fields(tasks, disk="", most_per_node=0)
            if not tasks.strict:
                yield from with_fields(tasks, hosts=[])
            yield from with_fields(tasks, strict=False, count=max(tasks.count - 1, 1))
            yield from with_fields(
                tasks, phases=[(sum(ms for ms, _ in tasks.phases), tasks.size)]
            )


def shrink(kind: str, failing: Replay) -> Replay:
    """A smaller trace with the same kind of fault, in the folder "small"."""
    scenario, judge = deepcopy(failing.scenario), kind.partition("/")[0]

    def replay() -> Replay:
        return Replay(failing.leftmost, failing.folder / "small", scenario)

    def still_fails() -> bool:
        return kind in faults_of(replay(), [judge] if judge in JUDGES else JUDGES)

    while any(still_fails() for _ in simplify(scenario)):
        pass
    return replay()


def command_line(replay: Replay) -> str:
    return shlex.join([*replay.command(replay.horizon_ms), *LOGS])


def show_small(kind: str, failing: Replay) -> None:
    replay = shrink(kind, failing)
    print(f"cut down: {faults_of(replay, JUDGES).get(kind)}")
    for file, text in replay.scenario.files().items():
        print(f"cat >{file} <<'END'\n{text}\nEND")
    print(command_line(replay), end="\n\n", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("leftmost", type=Path, help="the command to test")
    add("--traces", type=int, default=200, help="how many seeds to go through")
    add("--seed", type=int, default=0, help="of the first trace")
    add("--also", type=int, nargs="+", default=[], metavar="SEED", help="and these")
    add("--judge", action="append", choices=JUDGES, help="only these")
    families = sorted({family.__name__ for family in FAMILIES})
    add("--family", action="append", choices=families, help="pass over other seeds")
    add("--brief", action="store_true", help="a line for each fault; cut nothing down")
    add("--keep", type=Path, metavar="DIR", help="leave each trace in DIR/SEED")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    leftmost = options.leftmost.resolve()
    failures: dict[str, list[int]] = {}
    seen: Counter[str] = Counter()
    for seed in [*range(options.seed, options.seed + options.traces), *options.also]:
        family = FAMILIES[seed % len(FAMILIES)]
        if options.family and family.__name__ not in options.family:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = options.keep / str(seed) if options.keep else Path(scratch)
            replay = Replay(leftmost, folder, family(Dice(seed)))
            if options.keep:
                (folder / "command").write_text(command_line(replay) + "\n")
            faults = faults_of(replay, options.judge or JUDGES)
            for kind, text in faults.items():
                is_new = kind not in failures
                failures.setdefault(kind, []).append(seed)
                if is_new or options.brief:
                    print(f"seed {seed} {family.__name__} {kind}: {text}", flush=True)
                # A situation that is cut down no longer allows what it was built to.
                if is_new and not options.brief and not replay.scenario.owed:
                    show_small(kind, replay)
            seen["traces"] += 1
            if not faults:
                seen.update(
                    grants=replay.summary["containers"],
                    kills=replay.summary["preempted"],
                )
    for kind, seeds in sorted(failures.items()):
        print(f"{kind}: {len(seeds)} traces fail, first {seeds[:6]}")
    print(
        f"outcomes: {seen['traces']} traces, {sum(map(len, failures.values()))} faults;"
        f" those that pass have {seen['grants']} grants and {seen['kills']} kills"
    )
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
