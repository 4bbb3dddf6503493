# SPDX-License-Identifier: Apache-2.0
"""leftmost report, against Hadoop's own count for each application."""

import time

import pytest
from harness.process import wait_for
from harness.site import Spec
from test_failovers import activate
from test_recording import ask, start  # noqa: F401 (a fixture)


def finish(cluster, app):
    cluster.kill_app(app)
    wait_for("its end", lambda: cluster.rm.app(app)["finishedTime"])
    wait_for("its containers' end", lambda: not cluster.running(app))


def churn(cluster, queue):
    """A job whose tasks come and go."""
    app = cluster.submit("Filler", 3, 2, queue=queue)
    cluster.wait_for_containers(app, 4)
    time.sleep(10)
    finish(cluster, app)
    return cluster.rm.app(app)


def test_the_report_agrees_with_hadoop_through_a_failover(start):  # noqa: F811
    """Hadoop forgets what ended before a failover, so in the long job nothing does."""
    cluster = start(Spec(failover="manual"))
    long = cluster.submit("Filler", 3, 0, queue="a")
    cluster.wait_for_containers(long, 4)
    hadoop = {"root.b": churn(cluster, "b")}
    cluster.yarn("rmadmin", "-transitionToStandby", "rm1")
    activate(cluster, "rm2", long, set(cluster.running(long)))
    hadoop["root.c"] = churn(cluster, "c")
    finish(cluster, long)
    hadoop["root.a"] = cluster.rm.app(long)

    cluster.yarn("rmadmin", "-transitionToStandby", "rm2")  # It closes its file.
    report = ask(cluster, "report", cluster.home / "recording")
    rows = {row["name"]: row for row in report["rows"]}
    assert rows.keys() == hadoop.keys()
    for queue, app in hadoop.items():
        ours = rows[queue]["memory_gb_hours"] * 1024 * 3600
        print(f"{queue}: {ours:.0f} MB-seconds, and in Hadoop {app['memorySeconds']}")
        assert ours == pytest.approx(app["memorySeconds"], rel=0.01)
        assert rows[queue]["jobs"] == 1
