# SPDX-License-Identifier: Apache-2.0
"""The ResourceManager is replaced under a running job, which loses nothing."""

import pytest
from harness.process import wait_for
from harness.site import LEFTMOST
from harness.survival import SLOTS, survived_by
from harness.wordcount import WordCount


@pytest.mark.quick
@pytest.mark.cluster(hdfs=True, slots=SLOTS, recovery=True)
def test_kill_and_reload(cluster):
    job = WordCount(cluster, maps=4)
    for weight in 2, 3:  # the second save replaces a file on HDFS
        cluster.sysctl(f"queue.root.b.weight={weight}", "--save")
    with survived_by(job, cluster):
        cluster.rm.process.kill()
        cluster.start_rm("rm1", LEFTMOST)
    assert cluster.knob("queue.root.b.weight") == "3"
    with survived_by(job, cluster):
        cluster.reload(a="<weight>2</weight>")
        # The core takes it up at its next pass or heartbeat.
        read = "sysctl", "-n", "queue.root.a.weight"
        wait_for("the weight", lambda: float(cluster.leftmost(*read).finish()) == 2)
    job.finish()


@pytest.mark.cluster(hdfs=True, slots=SLOTS, failover="automatic")
def test_standby_takes_over(cluster):
    job = WordCount(cluster, maps=4)
    cluster.sysctl("queue.root.b.state=stopped", "--save")
    for _ in ("there", "and back"):
        killed = cluster.rm.name
        with survived_by(job, cluster):
            cluster.rm.process.kill()
        assert cluster.rm.name != killed
        assert "State : STOPPED" in cluster.yarn("queue", "-status", "b")
        cluster.start_rm(killed, LEFTMOST)
    job.finish()
