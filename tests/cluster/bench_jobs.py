# SPDX-License-Identifier: Apache-2.0
"""Times short jobs on an idle cluster, with stock and leftmost deciding in turn."""

import os
import statistics

import pytest
from harness.site import LEFTMOST, LEFTMOST_CAPACITY, RM
from harness.spark import run_with_dynamic_allocation
from harness.tez import run_ordered_word_count
from harness.wordcount import WordCount

RUNS = int(os.environ.get("RUNS") or 5)

# The harness hurries these, and here they are Hadoop's own.
DEFAULTS = {
    f"{RM}.nodemanagers.heartbeat-interval-ms": 1000,
    "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 1000,
    "yarn.scheduler.fair.assignmultiple": "false",
    "yarn.scheduler.fair.dynamic.max.assign": "true",
}


def mapreduce(cluster):
    job = WordCount(cluster, maps=3)
    job.finish()
    return cluster.rm.app(job.app)


JOBS = {
    "mapreduce": mapreduce,
    "tez": lambda cluster: run_ordered_word_count(cluster, "a"),
    "spark": lambda cluster: run_with_dynamic_allocation(cluster, "a"),
}


def under(name, scheduler):
    mark = pytest.mark.cluster(scheduler=scheduler, hdfs=True, extra=DEFAULTS)
    return [pytest.param(job, id=f"{name}-{job}", marks=mark) for job in JOBS]


@pytest.mark.parametrize(
    "job", under("fair", LEFTMOST) + under("capacity", LEFTMOST_CAPACITY)
)
def test_seconds_from_submission_to_end(cluster, job):
    seconds = {"off": [], "on": []}
    for run in range(RUNS):
        for switch in sorted(seconds, reverse=run % 2):
            cluster.leftmost(switch).finish()
            seconds[switch].append(JOBS[job](cluster)["elapsedTime"] / 1000)
            cluster.empty()
    cluster.leftmost("on").finish()
    for who, switch in ("stock", "off"), ("leftmost", "on"):
        median = statistics.median(seconds[switch])
        print(f"\n{job} under {who}: median {median:.1f} s of {seconds[switch]}")
