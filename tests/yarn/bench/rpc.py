# SPDX-License-Identifier: Apache-2.0
"""Runs the jar's load generator against each scheduler, and prints three tables.

It fails if leftmost misses a target against a peer that is in the same table.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

FAIR = "yarn.scheduler.fair."
CAPACITY = "yarn.scheduler.capacity."
ASYNCHRONOUS = CAPACITY + "schedule-asynchronously.enable"

# Hadoop cuts each delay down to the number of nodes, which makes it one round.
ONE_ROUND = {
    CAPACITY + "node-locality-delay": 100_000,
    CAPACITY + "rack-locality-additional-delay": 100_000,
}
FAIR_LOCAL = {FAIR + "locality.threshold.node": 1, FAIR + "locality.threshold.rack": 1}

CONTENDERS = {
    "leftmost": ("leftmost", {}),
    "leftmost_capacity": ("leftmost-capacity", {}),
    "capacity": ("capacity", {ASYNCHRONOUS: "false"}),
    "capacity_local": ("capacity", {ASYNCHRONOUS: "false"} | ONE_ROUND),
    "capacity_async": ("capacity", {ASYNCHRONOUS: "true"}),
    "fair": ("fair", {}),
    "fair_local": ("fair", FAIR_LOCAL),
}

# The generator shares the machine, so it does without the costly compiler.
GENERATOR_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmn200m"]
RM_JVM = ["-Xms3g", "-Xmx3g", "-XX:+UseParallelGC"]
SLOTS = 16
NODES_AN_APP = 5
TIMEOUT_S = 1800
LEAST_BUSY = 90

# The most that a figure of leftmost's may be: by itself, or as a part of a peer's.
JOBS_TARGETS = [
    ("not local %", None, 7),
    ("thread us", "capacity_local", 1 / 4),
    ("lock us", "capacity_local", 1 / 4),
    ("all us", "capacity_local", 2 / 3),
]
ROOMY_TARGETS = [("in hand p50", "capacity_async", 1 / 20)]


def load(args, name, part, *options):
    scheduler, properties = CONTENDERS[name]
    command = ["java", *GENERATOR_JVM, "org.apache.hadoop.util.RunJar", args.jar]
    command += ["load", "--json", "--scheduler", scheduler, "--queues", 10]
    command += ["--node-size", f"{1024 * SLOTS} mb, {SLOTS} vcores", *options]
    command += [f"--set={key}={value}" for key, value in properties.items()]
    command += [f"--jvm={option}" for option in RM_JVM]
    stem = args.folder / f"{name}-{part}"
    with stem.with_suffix(".log").open("w") as log:
        command = [*map(str, command), "--html", stem.with_suffix(".html")]
        run = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=log, timeout=TIMEOUT_S
        )
    stem.with_suffix(".json").write_bytes(run.stdout)
    # Not to keep the first size busy is a result too, though load exits with 1.
    if not run.stdout or (result := json.loads(run.stdout))["errors"]:
        sys.exit(f"{name} failed; see {log.name}")
    return result


def full(args, name):
    """A backlog, on a cluster that grows. The last figure alone is of later sizes."""
    options = ["--nodes", args.nodes, "--apps", args.nodes // NODES_AN_APP]
    options += ["--grow", args.most_nodes, "--warm-up", 65, "--seconds", 12]
    grown = load(args, name, "full", *options)["grow"]
    first = [step for step in grown["steps"] if step["nodes"] == args.nodes][-1]
    return {
        "all us": first["rm"]["cpu_us_per_container"],
        "cores": first["rm"]["cores"],
        "generator": first["generator_cores"],
        "grants/s": first["containers_per_s"],
        "not local %": 100 * (1 - first["node_local"]),
        "busy %": 100 * first["utilization"],
        "most nodes": grown["most_nodes"],
    }


def roomy(args, name):
    """Small jobs that leave most of the room free, so that no wait is for a backlog."""
    nodes = args.nodes // 4
    options = ["--nodes", nodes, "--apps", nodes // NODES_AN_APP, "--tasks", 40]
    result = load(args, name, "roomy", *options, "--warm-up", 15, "--seconds", 15)
    return {
        "granted p50": result["ask_to_grant_ms"]["p50"],
        "in hand p50": result["ask_to_hand_ms"]["p50"],
        "in hand p99": result["ask_to_hand_ms"]["p99"],
        "not local %": 100 * (1 - result["node_local"]),
        "busy %": 100 * result["utilization"],
    }


def jobs(args, name):
    """As many applications as nodes, each of which asks for 1 to 79 tasks at once."""
    options = ["--nodes", args.nodes, "--apps", args.nodes, "--queues", 100]
    options += ["--tasks", 40, "--warm-up", 65, "--seconds", 30]
    result = load(args, name, "jobs", *options)
    granted = result["containers"] + result["surplus"]
    return {
        "thread us": result["rm"]["thread_us_per_container"],
        "lock us": result["rm"]["lock_us_per_container"],
        "lock CPU us": result["rm"]["lock_cpu_us_per_container"],
        "all us": result["rm"]["cpu_us_per_container"],
        "not local %": 100 * (1 - result["node_local"]),
        "tasks/s": result["containers_per_s"],
        "unused %": 100 * result["surplus"] / granted,
        "busy %": 100 * result["utilization"],
    }


def kept_up(table):
    """One that falls behind pays far more for each grant, which proves nothing."""
    behind = [name for name, row in table.items() if row["busy %"] < LEAST_BUSY]
    if behind:
        print(
            f"  MISSED: this machine is too slow for {', '.join(behind)}; lower NODES"
        )
    return not behind


def print_row(name, cells, form=".2f"):
    print(f"{name:26}", *(f"{cell:>11{form}}" for cell in cells), flush=True)


def medians(args, title, measure):
    """The contenders take turns, so that whatever slows the machine slows all."""
    runs = {}
    print(f"\n{title}")
    for name in args.rounds * (args.contenders or list(CONTENDERS)):
        row = measure(args, name)
        if not runs:
            print_row("", row, "s")
        print_row(name, row.values())
        runs.setdefault(name, []).append(row)
    table = {}
    for name, rows in runs.items():
        table[name] = {key: statistics.median(r[key] for r in rows) for key in rows[0]}
        if args.rounds > 1:
            print_row(f"{name}, median", table[name].values())
    return table


def meets(table, targets):
    met = True
    for name in filter(lambda name: name.startswith("leftmost"), table):
        for key, peer, most in targets:
            if peer is None or peer in table:
                value = table[name][key] / (table[peer][key] if peer else 1)
                what = f"{key}, times {peer}'s" if peer else key
                verdict = "met" if value <= most else "MISSED"
                print(f"  {name}: {what}: {value:.3f}, at most {most:.3f}: {verdict}")
                met &= value <= most
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jar")
    parser.add_argument("folder", type=Path, help="for each run's JSON, page and log")
    parser.add_argument("contenders", nargs="*")
    parser.add_argument("--nodes", type=int, required=True)
    parser.add_argument("--most-nodes", type=int, required=True)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--part", choices=["full", "jobs", "roomy"])
    args = parser.parse_intermixed_args()
    if not CONTENDERS.keys() >= set(args.contenders):
        parser.error(f"the contenders are {', '.join(CONTENDERS)}")
    args.folder.mkdir(parents=True, exist_ok=True)
    met = True
    for measure, title, targets in [
        (full, f"{args.nodes} nodes, with a backlog", []),
        (jobs, f"{args.nodes} nodes and applications", JOBS_TARGETS),
        (roomy, f"{args.nodes // 4} nodes with room: ms from the ask", ROOMY_TARGETS),
    ]:
        if args.part in (None, measure.__name__):
            table = medians(args, title, measure)
            met &= meets(table, targets)
            met &= measure is not jobs or kept_up(table)
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
