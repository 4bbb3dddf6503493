# SPDX-License-Identifier: Apache-2.0
"""The ResourceManager is replaced under a running job, which loses nothing."""

import contextlib

import pytest
from harness.process import wait_for
from harness.site import LEFTMOST, STOCK
from harness.wordcount import WordCount

# Room for a master and two maps, so that the other maps are always pending.
SLOTS = 3


@contextlib.contextmanager
def survived_by(job, cluster):
    """The same containers run afterwards, and a pending map gets the next room."""
    job.wait_for_maps(SLOTS - 1)
    cluster.wait_for_containers(job.app, SLOTS)
    before = set(cluster.running(job.app))
    cluster.rm.check_books()

    yield

    cluster.wait_until_ready()
    wait_for("recovery", lambda: cluster.rm.containers(job.app) == before)
    wait_for("asks", lambda: cluster.rm.metrics()["containersPending"])
    cluster.rm.check_books()
    assert set(cluster.running(job.app)) == before
    assert cluster.rm.metrics()["availableMB"] == 0

    job.release_map()
    job.wait_for_maps(SLOTS - 1)
    cluster.wait_for_containers(job.app, SLOTS)
    assert len(set(cluster.running(job.app)) - before) == 1


@pytest.mark.quick
@pytest.mark.cluster(hdfs=True, slots=SLOTS, recovery=True)
def test_kill_switch_back_and_reload(cluster):
    job = WordCount(cluster, maps=6)
    with survived_by(job, cluster):
        cluster.rm.process.kill()
        cluster.start_rm("rm1", LEFTMOST)
    for scheduler in (STOCK, LEFTMOST):
        with survived_by(job, cluster):
            cluster.rm.process.terminate()
            cluster.start_rm("rm1", scheduler)
    with survived_by(job, cluster):
        cluster.reload(a="<weight>2</weight>")
        # The core takes it up at its next pass or heartbeat.
        read = "sysctl", "-n", "queue.root.a.weight"
        wait_for("the weight", lambda: float(cluster.leftmost(*read).finish()) == 2)
    job.finish()


@pytest.mark.cluster(hdfs=True, slots=SLOTS, failover="automatic")
def test_standby_takes_over(cluster):
    job = WordCount(cluster, maps=4)
    for _ in ("there", "and back"):
        killed = cluster.rm.name
        with survived_by(job, cluster):
            cluster.rm.process.kill()
        assert cluster.rm.name != killed
        cluster.start_rm(killed, LEFTMOST)
    job.finish()
