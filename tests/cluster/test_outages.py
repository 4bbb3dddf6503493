# SPDX-License-Identifier: Apache-2.0
"""HDFS hangs, an operator rolls back, and the native code crashes."""

import signal

import pytest
from harness.daemons import BEAN
from harness.process import wait_for
from harness.site import LEFTMOST


def restart(cluster, name="rm1"):
    cluster.start_rm(name, LEFTMOST)
    cluster.wait_until_ready()


def mode(cluster):
    return wait_for("the bean", lambda: cluster.rm.bean(BEAN))["Mode"]


def fail_over(cluster, how):
    """Ends the active one with that signal, and brings it back as the standby."""
    failed = cluster.rm.name
    cluster.rm.process.die_of(how)
    cluster.wait_until_ready()
    restart(cluster, failed)
    wait_for("the standby", cluster.rms[failed].ha_state)


@pytest.mark.cluster(hdfs=True)
def test_a_start_does_not_wait_for_hdfs(cluster):
    cluster.provoked_error = "keeps the knobs"
    cluster.sysctl("queue.root.b.state=stopped", "--save")
    cluster.rm.process.kill()
    cluster.namenode.send(signal.SIGSTOP)
    restart(cluster)
    assert cluster.knob("queue.root.b.state") == "stopped"
    assert "no answer from hdfs:" in cluster.leftmost("status").finish()
    cluster.namenode.send(signal.SIGCONT)
    wait_for("HDFS", lambda: "hdfs:" not in cluster.leftmost("status").finish())


def test_after_two_crashes_stock_decides(cluster):
    cluster.reusable = False
    for how, then in (
        (signal.SIGKILL, "leftmost"),
        (signal.SIGSEGV, "leftmost"),
        (signal.SIGKILL, "leftmost"),
        (signal.SIGSEGV, "stock"),
    ):
        cluster.rm.process.die_of(how)
        restart(cluster)
        assert mode(cluster) == then
    cluster.wait_for_log("LEFTMOST STAYS OFF.* twice within an hour")
    assert "crashed at" in cluster.leftmost("status").finish()
    cluster.wait_for_containers(cluster.submit("Filler", 1, 0), 2)
    cluster.leftmost("on").finish()
    cluster.rm.process.kill()
    restart(cluster)


@pytest.mark.cluster(failover="automatic")
def test_off_outlasts_a_failover_and_crashes_spare_the_pair(cluster):
    cluster.reusable = False
    cluster.leftmost("off").finish()
    fail_over(cluster, signal.SIGKILL)
    assert mode(cluster) == "stock"
    cluster.leftmost("on").finish()
    fail_over(cluster, signal.SIGSEGV)
    assert mode(cluster) == "leftmost"
    fail_over(cluster, signal.SIGSEGV)
    assert mode(cluster) == "stock"
    assert "crashed at" in cluster.rm.bean(BEAN)["LastError"]
    cluster.leftmost("on").finish()
