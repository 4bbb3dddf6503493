# SPDX-License-Identifier: Apache-2.0
"""Runs the jar's load generator against each scheduler, and prints three tables."""

import argparse
import json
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
        "us a grant": f"{first['rm']['cpu_us_per_container']:.0f}",
        "cores": f"{first['rm']['cores']:.2f}",
        "generator": f"{first['generator_cores']:.2f}",
        "grants/s": f"{first['containers_per_s']:.0f}",
        "node-local": f"{first['node_local']:.1%}",
        "busy": f"{first['utilization']:.1%}",
        "most nodes": grown["most_nodes"] or f"under {args.nodes}",
    }


def roomy(args, name):
    """Small jobs that leave most of the room free, so that no wait is for a backlog."""
    nodes = args.nodes // 4
    options = ["--nodes", nodes, "--apps", nodes // NODES_AN_APP, "--tasks", 40]
    result = load(args, name, "roomy", *options, "--warm-up", 15, "--seconds", 15)
    return {
        "granted p50": f"{result['ask_to_grant_ms']['p50']:.0f}",
        "in hand p50": f"{result['ask_to_hand_ms']['p50']:.0f}",
        "in hand p99": f"{result['ask_to_hand_ms']['p99']:.0f}",
        "node-local": f"{result['node_local']:.1%}",
        "busy": f"{result['utilization']:.1%}",
    }


def jobs(args, name):
    """As many applications as nodes, each of which asks for 1 to 79 tasks at once."""
    options = ["--nodes", args.nodes, "--apps", args.nodes, "--queues", 100]
    options += ["--tasks", 40, "--warm-up", 65, "--seconds", 30]
    result = load(args, name, "jobs", *options)
    granted = result["containers"] + result["surplus"]
    return {
        "node-local": f"{result['node_local']:.1%}",
        "tasks/s": f"{result['containers_per_s']:.0f}",
        "unused": f"{result['surplus'] / granted:.1%}",
        "busy": f"{result['utilization']:.1%}",
    }


def print_table(args, title, measure):
    print(f"\n{title}")
    for index, name in enumerate(args.contenders or CONTENDERS):
        row = measure(args, name)
        if index == 0:
            print(" " * 18, *(f"{heading:>11}" for heading in row))
        print(f"{name:18}", *(f"{cell:>11}" for cell in row.values()), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jar")
    parser.add_argument("folder", type=Path, help="for each run's JSON, page and log")
    parser.add_argument("contenders", nargs="*")
    parser.add_argument("--nodes", type=int, required=True)
    parser.add_argument("--most-nodes", type=int, required=True)
    parser.add_argument("--part", choices=["full", "jobs", "roomy"])
    args = parser.parse_intermixed_args()
    if not CONTENDERS.keys() >= set(args.contenders):
        parser.error(f"the contenders are {', '.join(CONTENDERS)}")
    args.folder.mkdir(parents=True, exist_ok=True)
    if args.part in (None, "full"):
        print_table(args, f"{args.nodes} nodes, with a backlog", full)
    if args.part in (None, "jobs"):
        print_table(args, f"{args.nodes} nodes and applications", jobs)
    if args.part in (None, "roomy"):
        print_table(args, f"{args.nodes // 4} nodes with room: ms from the ask", roomy)


if __name__ == "__main__":
    main()
