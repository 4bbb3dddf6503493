# SPDX-License-Identifier: Apache-2.0
"""measure.py LEFTMOST [WORKLOAD]...: runs them in the simulator. SEED is the seed."""
import csv
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import workloads


def simulate(leftmost, scenario, folder, knobs):
    for name, objects in ("jobs", scenario.jobs), ("racks", scenario.racks()):
        (folder / name).write_text("".join(json.dumps(each) for each in objects))
    command = [leftmost, "sim", folder / "jobs", "--topology", folder / "racks"]
    command += ["--json", "--events", folder / "events"]
    command += [f"--set={name}={value}" for name, value in knobs.items()]
    command += [f"--until={scenario.seconds}"] if scenario.seconds else []
    return json.loads(subprocess.check_output(command))


def holdings(scenario, events):
    """The part of the cluster that each holds, at each second of the second half."""
    slot = 1 / (scenario.nodes * scenario.slots)
    second = scenario.seconds // 2
    held = Counter()
    for event in csv.DictReader(events):
        while float(event["time_ms"]) >= 1000 * second:
            yield held
            second += 1
        for owner in event["job"], event["queue"], "root":
            held[owner] += slot if event["event"] == "grant" else -slot


def measure(leftmost, scenario, folder):
    result = simulate(leftmost, scenario, folder, scenario.knobs)
    if scenario.variant:
        other = simulate(leftmost, scenario, folder, scenario.knobs | scenario.variant)
        ours, theirs = result["mean_job_s"], other["mean_job_s"]
        return (
            f"mean job {ours:.1f} s; with {scenario.variant}, {theirs:.1f} s; "
            f"ratio {ours / theirs:.2f}"
        )
    busy, short = [], []
    with (folder / "events").open() as events:
        for held in holdings(scenario, events):
            busy.append(held["root"])
            gaps = (part - held[owner] for owner, part in scenario.owed.items())
            short.append(sum(gap for gap in gaps if gap > 0))
    return (
        f"node-local {result['node_local']:.1%}, shortfall "
        f"{statistics.mean(short):.2%}, busy {statistics.mean(busy):.1%}"
    )


if __name__ == "__main__":
    known = {make.__name__: make for make in workloads.ALL}
    for name in sys.argv[2:] or known:
        random.seed(int(os.environ.get("SEED", 1)))
        with tempfile.TemporaryDirectory() as scratch:
            figures = measure(sys.argv[1], known[name](), Path(scratch))
        print(f"{name:12} {figures}", flush=True)
