# SPDX-License-Identifier: Apache-2.0
"""overcommit.py LEFTMOST: what overcommit gains and risks on made-up workloads."""
import json
import random
import statistics
import subprocess
import sys
import tempfile

SEEDS = range(1, 6)
CLUSTER = "--nodes", "10", "--node-size", "65536 mb, 64 vcores"
JOBS = 80

# The range of a job's use, as a part of its ask; and the part of jobs that jump.
WORKLOADS = {
    "generous": (0.25, 0.75, 0),
    "tight": (0.85, 1, 0),
    "jumpy": (0.25, 0.75, 0.4),
}


def job(number: int, low: float, high: float, jumpy: float) -> dict:
    """Its tasks differ from each other in length, and a little in use."""
    ask = random.choice((1024, 2048, 4096))
    part, mean_ms = random.uniform(low, high), random.uniform(40_000, 300_000)
    jumps = random.random() < jumpy

    def task() -> dict:
        length = mean_ms * random.lognormvariate(0, 0.3)
        level = min(1, part * random.uniform(0.85, 1.15))
        points = [(0, 0.1), (0.2 * length, level)]
        points += [(0.7 * length, level), (0.8 * length, 0.95)] if jumps else []
        return {
            "container.duration.ms": round(length),
            "container.memory-mb": ask,
            "container.use": [
                {"at.ms": round(ms), "memory-mb": ask * used, "vcores": 0.5}
                for ms, used in points
            ],
        }

    tasks = [task() for _ in range(random.randint(20, 200))]
    return {"job.start.ms": 20_000 * number, "am.memory-mb": 0, "job.tasks": tasks}


def measure(leftmost: str, shape: tuple[float, float, float]) -> tuple[float, ...]:
    with tempfile.NamedTemporaryFile("w") as trace:
        json.dump([job(number, *shape) for number in range(JOBS)], trace)
        trace.flush()
        command = [leftmost, "sim", trace.name, *CLUSTER, "--json"]
        command += ["--versus", "--set", "overcommit.enabled=1"]
        off = json.loads(subprocess.check_output(command))
    on = off["versus"]
    gain = off["makespan_s"] / on["makespan_s"]
    return gain, on["lost_s"] / on["container_s"], on["overload"], on["peak_use"]


def main(leftmost: str) -> None:
    print("workload   gain   lost  overload   peak")
    for name, shape in WORKLOADS.items():
        runs = []
        for seed in SEEDS:
            random.seed(seed)
            runs.append(measure(leftmost, shape))
        gains, *risks = zip(*runs)
        lost, overload, peak = map(max, risks)
        gain = statistics.mean(gains)
        print(f"{name:9} {gain:5.2f} {lost:6.2%} {overload:9.3%} {peak:6.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
