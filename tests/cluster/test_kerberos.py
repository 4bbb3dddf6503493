# SPDX-License-Identifier: Apache-2.0
"""The sysctl file on a secured HDFS."""

import pytest
from harness.cluster import JAVA_HOME
from harness.process import wait_for

REFRESHES = 3


@pytest.mark.cluster(kerberos=True, hdfs=True, nodes=0)
def test_a_refresh_reads_the_file_and_leaks_nothing(cluster):
    def hdfs_clients():
        jcmd = [JAVA_HOME / "bin/jcmd", cluster.rm.process.pid]
        heap = cluster.spawn("jcmd", [*jcmd, "GC.class_histogram"]).finish()
        (row,) = (line for line in heap.splitlines() if line.endswith(".DFSClient"))
        return int(row.split()[1])

    cluster.sysctl("queue.root.b.weight=9", "--save")
    before = hdfs_clients()
    file = cluster.home / "knobs"
    for weight in range(1, REFRESHES + 1):
        file.write_text(f"queue.root.b.weight = {weight}\n")
        put = ["org.apache.hadoop.fs.FsShell", "-put", "-f", file]
        cluster.java("put", [*put, "/leftmost/sysctl.conf"]).finish()
        cluster.yarn("rmadmin", "-refreshQueues")
        wait_for(
            "the weight", lambda w=weight: cluster.knob("queue.root.b.weight") == str(w)
        )
    assert hdfs_clients() <= before
