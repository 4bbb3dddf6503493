# SPDX-License-Identifier: Apache-2.0
"""A query on a full cluster, with the defaults of Hadoop's preemption monitor."""

import pytest
from harness.process import wait_for
from harness.site import LEFTMOST_CAPACITY, RM, STOCK_CAPACITY

SLOTS = 20
TASKS = 6
TASK_SECONDS = 20


def query_seconds(cluster, name):
    """Queue b is guaranteed eight slots, and holds only its master's."""
    trigger = cluster.home / f"query-{name}"
    session = cluster.submit("Session", trigger, TASKS, TASK_SECONDS, queue="b")
    cluster.wait_for_containers(session, 1)
    hog = cluster.submit("Filler", 10 * SLOTS, 0, queue="a")
    cluster.wait_for_containers(hog, SLOTS - 1)
    wait_for("the session", lambda: cluster.rm.app(session)["state"] == "RUNNING")
    trigger.touch()
    seconds = int(cluster.wait_for_success(session)["diagnostics"]) / 1000
    kills = cluster.rm.app(hog)["numNonAMContainerPreempted"]
    print(f"{name}: {seconds:.1f} s, after {kills} kills")
    assert 0 < kills <= TASKS
    cluster.empty()
    return seconds


@pytest.mark.cluster(
    scheduler=LEFTMOST_CAPACITY,
    slots=SLOTS,
    extra={f"{RM}.scheduler.monitor.enable": "true"},
)
def test_a_query_waits_for_one_round_of_kills(cluster):
    """Both times are made of timers and sleeps, and not of the machine's speed."""
    seconds = {}
    for scheduler in (STOCK_CAPACITY, LEFTMOST_CAPACITY):
        cluster.rm.process.terminate()
        cluster.start_rm("rm1", scheduler)
        cluster.wait_until_ready()
        seconds[scheduler] = query_seconds(cluster, scheduler)
    assert seconds[LEFTMOST_CAPACITY] <= 0.6 * seconds[STOCK_CAPACITY]
