# SPDX-License-Identifier: Apache-2.0
"""The example masters: gangs and resizing, on ten slots."""

import time

import pytest
from harness.gate import starting_gate
from harness.process import wait_for
from harness.site import SLOT_MB, STOCK

WORKERS = 6  # 60% of the cluster
# The starting gate frees two slots for the masters, which may be on either node.
ANY_NODE = {"yarn.scheduler.leftmost.sched.master_nodes": 1}
TWO_NODES = {"nodes": 2, "slots": 5, "extra": ANY_NODE}


def race_two_jobs(cluster, tags):
    with starting_gate(cluster, asks=2 * WORKERS):
        return [cluster.submit("BspMaster", WORKERS, queue=q, tags=tags) for q in "ab"]


def assert_deadlock(cluster, jobs):
    def holdings():
        return [set(cluster.running(job)) for job in jobs]

    wait_for("full cluster", lambda: sum(map(len, holdings())) == 10)
    stuck = holdings()
    assert all(len(containers) < 1 + WORKERS for containers in stuck)
    time.sleep(15)
    assert holdings() == stuck
    assert [cluster.rm.app(job)["state"] for job in jobs] == ["RUNNING"] * 2


@pytest.mark.quick
@pytest.mark.cluster(**TWO_NODES)
def test_tagged_gangs_both_finish(cluster):
    for job in race_two_jobs(cluster, f"leftmost.gang={WORKERS}"):
        report = cluster.wait_for_success(job)
        assert report["diagnostics"] == f"{WORKERS} workers make pi 3.14159"


@pytest.mark.cluster(**TWO_NODES)
def test_untagged_gangs_deadlock(cluster):
    assert_deadlock(cluster, race_two_jobs(cluster, ""))


@pytest.mark.cluster(**TWO_NODES, scheduler=STOCK)
def test_tagged_gangs_deadlock_under_fair_scheduler(cluster):
    assert_deadlock(cluster, race_two_jobs(cluster, f"leftmost.gang={WORKERS}"))


def wait_for_worker_size(cluster, app, megabytes):
    """Until the NodeManager and the ResourceManager's books both show it."""

    def agreed():
        on_node = sorted(cluster.running(app).values())
        booked = cluster.rm.app(app)["allocatedMB"]
        return on_node == [SLOT_MB, megabytes] and booked == SLOT_MB + megabytes

    wait_for(f"worker of {megabytes} MB", agreed)


@pytest.mark.quick
def test_container_grows_and_shrinks(cluster):
    """Each worker starts at one slot, and stays in its last phase to be seen."""
    grown = cluster.submit("ResizingMaster", "4096:3600")
    shrunk = cluster.submit("ResizingMaster", "4096:0", "2048:3600")
    wait_for_worker_size(cluster, grown, 4096)
    wait_for_worker_size(cluster, shrunk, 2048)
    wait_for("freed room", lambda: cluster.rm.metrics()["availableMB"] == 2048)


def test_growth_waits_for_room(cluster):
    filler = cluster.submit("Filler", 6, 0, queue="b")
    cluster.wait_for_containers(filler, 7)
    app = cluster.submit("ResizingMaster", "1024:0", "4096:0", "2048:0")
    wait_for_worker_size(cluster, app, 1024)
    wait_for("ask to grow", lambda: cluster.rm.metrics()["containersPending"] == 1)
    time.sleep(3)
    assert cluster.rm.app(app)["allocatedMB"] == 2 * SLOT_MB

    cluster.kill_app(filler)
    assert cluster.wait_for_success(app)["diagnostics"].endswith("[1024, 4096, 2048]")
