# SPDX-License-Identifier: Apache-2.0
"""Hadoop's pages and tools, and leftmost's, on a live ResourceManager."""

import json
import time

import pytest
from harness.daemons import BEAN
from harness.gate import starting_gate
from harness.process import wait_for
from harness.site import BUILD, FIRST_VERSION, SLOT_MB

SAMPLES = 25


@pytest.fixture
def reload(cluster):
    """Changes the allocation file for one test."""
    yield cluster.reload
    cluster.reload()


def queue_metrics(cluster, name):
    bean = f"Hadoop:service=ResourceManager,name=QueueMetrics,q0=root,q1={name}"
    return cluster.rm.bean(bean)


def wait_for_slots(cluster, **wanted):
    """Until the queues hold that many on average, as their tasks come and go."""

    def settled():
        means = dict.fromkeys(wanted, 0)
        for _ in range(SAMPLES):
            for queue in wanted:
                used = cluster.rm.queue(queue)["usedResources"]["memory"]
                means[queue] += used / SLOT_MB / SAMPLES
            time.sleep(0.2)
        print("mean slots:", {queue: round(mean, 2) for queue, mean in means.items()})
        return means == pytest.approx(wanted, abs=0.5)

    wait_for(f"slots of {wanted}", settled)


@pytest.mark.quick
def test_page_rest_and_metrics_show_the_queues(cluster, reload):
    reload(
        a="<weight>4</weight><maxResources>4096 mb, 4 vcores</maxResources>",
        b="<weight>1</weight>",
    )
    capped = cluster.submit("Filler", 5, 0, queue="a")
    cluster.wait_for_containers(capped, 4)
    other = cluster.submit("Filler", 1, 0, queue="b")
    cluster.wait_for_containers(other, 2)

    def figures(name):
        queue = cluster.rm.queue(name)
        kinds = ("used", "amUsed", "demand", "fair", "steadyFair")
        return [queue[f"{kind}Resources"]["memory"] // SLOT_MB for kind in kinds]

    wait_for("figures of root.a", lambda: figures("a") == [4, 1, 4, 4, 4])
    wait_for("figures of root.b", lambda: figures("b") == [2, 1, 2, 6, 6])
    assert cluster.rm.queue("a")["pendingContainers"] == 2

    names = ("AllocatedContainers", "PendingContainers", "AppsRunning", "FairShareMB")
    wait_for(
        "queue metrics",
        lambda: [queue_metrics(cluster, "a")[n] for n in names] == [4, 2, 1, 4096],
    )
    page = cluster.rm.fetch("/cluster/scheduler", "text/html")
    for text in ("root.a", "40.0% used", "root.b", "20.0% used", capped, other):
        assert text in page
    assert "root.a" in cluster.rm.fetch(f"/cluster/app/{capped}", "text/html")


@pytest.mark.quick
def test_a_move_frees_a_stuck_application(cluster, reload):
    reload(a="<maxResources>2048 mb, 2 vcores</maxResources>")
    app = cluster.submit("Filler", 3, 0, queue="a")
    cluster.wait_for_containers(app, 2)
    cluster.yarn("application", "-movetoqueue", app, "-queue", "b")
    cluster.wait_for_containers(app, 4)
    assert (
        json.loads(cluster.leftmost("why", app, "--json").finish())["reason"]
        == "nothing"
    )


@pytest.mark.quick
def test_load_is_refused(cluster):
    load = cluster.leftmost("load", "--nodes", 10, "--apps", 2, "--seconds", 1)
    load.finish(status=1)
    assert "only queries and knobs" in load.err.read_text()
    status = json.loads(cluster.leftmost("status", "--json").finish())
    assert (status["nodes"], status["apps"]) == (1, 0)


def test_jmx_switches_it_off_and_on(cluster):
    version = cluster.spawn("version", [BUILD / "bin/leftmost", "--version"]).finish()
    assert cluster.rm.bean(BEAN)["Version"] in version.split()
    first = cluster.submit("Filler", 2, 0)
    cluster.wait_for_containers(first, 3)
    containers = cluster.running(first)

    cluster.jmx("Enabled=false")
    assert cluster.rm.bean(BEAN)["Mode"] == "stock"
    second = cluster.submit("Filler", 9, 0, queue="b")
    cluster.wait_for_containers(second, 7)

    cluster.jmx("Enabled=true")
    assert cluster.jmx("audit").strip() == ""
    assert cluster.running(first) == containers
    cluster.kill_app(first)
    cluster.wait_for_containers(second, 10)
    cluster.rm.check_books()


def test_jmx_drains_a_queue(cluster):
    hog = cluster.submit("Filler", 7, 0, queue="b")
    cluster.wait_for_containers(hog, 8)
    admitted = cluster.submit("Filler", 3, 0, queue="a")
    cluster.wait_for_containers(admitted, 2)

    cluster.jmx("drainQueue", "root.a")
    assert "DRAINING" in cluster.yarn("queue", "-status", "root.a")
    refused = cluster.try_submit("Filler", 1, 0, queue="a")
    refused.finish(status=1)
    assert "root.a is draining" in refused.err.read_text()
    cluster.kill_app(hog)
    cluster.wait_for_containers(admitted, 4)

    cluster.jmx("startQueue", "root.a")
    cluster.wait_for_containers(cluster.submit("Filler", 1, 0, queue="a"), 2)


def test_higher_priority_gets_more_of_the_room(cluster):
    with starting_gate(cluster, asks=20):
        low, high = (cluster.submit("Filler", 10, 0) for _ in range(2))
        cluster.yarn("application", "-appId", high, "-updatePriority", "2")
    assert cluster.rm.app(high)["priority"] == 2
    cluster.wait_for_containers(high, 8)
    cluster.wait_for_containers(low, 2)


def test_preemption_kills_for_a_starved_queue(cluster, reload):
    reload(
        b="<minResources>4096 mb, 4 vcores</minResources>"
        "<minSharePreemptionTimeout>1</minSharePreemptionTimeout>"
    )
    hog = cluster.submit("Filler", 9, 0, queue="a")
    cluster.wait_for_containers(hog, 10)
    cluster.sysctl("preempt.enabled=1", "preempt.grace_ms=1000")
    starved = cluster.submit("Filler", 3, 0, queue="b")
    cluster.wait_for_containers(starved, 4)
    cluster.wait_for_containers(hog, 6)
    assert cluster.rm.app(hog)["numNonAMContainerPreempted"] == 4


def test_diagnostics_and_metrics_say_that_tasks_wait(cluster, reload):
    reload(a="<maxResources>2048 mb, 2 vcores</maxResources>")
    app = cluster.submit("Filler", 3, 0)
    wait_for("a reason", lambda: "root.a" in cluster.rm.app(app)["diagnostics"])
    page = cluster.rm.fetch(f"/cluster/app/{app}", "text/html")
    assert "Waiting for containers. Queue root.a holds" in page

    def longest_wait():
        metrics = cluster.rm.bean(f"{BEAN}Metrics")
        assert metrics["tag.Mode"] == "leftmost"
        (queue,) = (key for key, value in metrics.items() if value == "root.a")
        return metrics[queue.replace("tag.Queue", "LongestWaitMs")]

    wait_for("a wait in the metrics", longest_wait)


def test_reload_and_sysctl_shift_running_shares(cluster):
    for queue in "ab":
        cluster.submit("Filler", 10, 3, queue=queue)
    wait_for_slots(cluster, a=5, b=5)
    cluster.reload(b="<weight>4</weight>")
    wait_for_slots(cluster, a=2, b=8)
    cluster.sysctl("queue.root.a.weight=16")
    wait_for_slots(cluster, a=8, b=2)


@pytest.mark.cluster(hadoop=FIRST_VERSION)
def test_priority_can_be_updated_in_the_first_release_that_is_supported(cluster):
    app = cluster.submit("Filler", 1, 0)
    cluster.wait_for_containers(app, 2)
    cluster.yarn("application", "-appId", app, "-updatePriority", "2")
    assert cluster.rm.app(app)["priority"] == 2
    assert json.loads(cluster.leftmost("why", app, "--json").finish())["priority"] == 2
