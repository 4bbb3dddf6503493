# SPDX-License-Identifier: Apache-2.0
"""MapReduce that asks for too much, on a NodeManager that measures it."""

import json

import pytest
from harness.process import wait_for
from harness.site import LEFTMOST, LEFTMOST_CAPACITY, SLOT_MB
from harness.wordcount import WordCount

SLOTS = 4  # each map asks for one, and so does the master
MAPS = 7

SETTINGS = {
    "yarn.scheduler.leftmost.overcommit.enabled": 1,
    # The daemons and whatever else runs here share the node's few processors.
    "yarn.scheduler.leftmost.usage.cpu_limit": 100,
    "mapreduce.map.memory.mb": SLOT_MB,
    "mapreduce.map.java.opts": "-Xmx900m",
}


def under(scheduler):
    mark = pytest.mark.cluster(
        scheduler=scheduler, hdfs=True, slots=SLOTS, extra=SETTINGS
    )
    return pytest.param(scheduler, marks=mark)


@pytest.mark.parametrize("scheduler", [under(LEFTMOST), under(LEFTMOST_CAPACITY)])
def test_more_maps_run_and_the_job_survives_their_growth(cluster, scheduler):
    def status():
        return json.loads(cluster.leftmost("status", "--json").finish())

    job = WordCount(cluster, maps=MAPS)
    job.wait_for_maps(MAPS)
    assert len(cluster.running(job.app)) >= 1.5 * SLOTS
    assert status()["reclaimed"] == 0

    job.grow_maps(550)
    wait_for("a reclaimed container", lambda: status()["reclaimed"])
    wait_for("less use", lambda: status()["measured_used_mb"] < SLOTS * SLOT_MB)
    counters = job.finish(lost_maps=None)
    print(scheduler, counters["NUM_KILLED_MAPS"], "maps were killed")
    assert "NUM_FAILED_MAPS" not in counters
