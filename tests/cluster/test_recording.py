# SPDX-License-Identifier: Apache-2.0
"""Recordings of real jobs, and how far a replay can be trusted."""

import json
import shutil

import pytest
from harness.cluster import Cluster
from harness.process import wait_for
from harness.site import BUILD, Spec
from harness.spark import SparkJob
from harness.tez import run_ordered_word_count
from harness.wordcount import WordCount

MINIMUM = (
    "<minResources>4096 mb, 4 vcores</minResources>"
    "<minSharePreemptionTimeout>1</minSharePreemptionTimeout>"
)


@pytest.fixture
def start(request, stage):
    """Starts a cluster that records, with these further properties of leftmost's."""
    stage.clear()

    def start(spec, **properties):
        home = BUILD / "cluster/logs" / request.node.name
        shutil.rmtree(home, ignore_errors=True)
        stage.cluster = cluster = Cluster(spec, home)
        for name, value in ({"record": home / "recording"} | properties).items():
            cluster.settings[f"yarn.scheduler.leftmost.{name}"] = value
        cluster.start()
        return cluster

    yield start
    stage.clear()


def ask(cluster, *words):
    command = [BUILD / "bin/leftmost", *words, "--json"]
    return json.loads(cluster.spawn(words[0], command).finish())


def replay(cluster, jobs, *options):
    """Waits until the recording has the ends of that many jobs."""

    def whole():
        result = ask(cluster, "sim", cluster.home / "recording", *options)
        return result["recorded"]["jobs_finished"] == jobs and result

    return wait_for("whole recording", whole)


def test_record_compare_switch_and_explain(start):
    cluster = start(Spec(hdfs=True), enabled="false")
    WordCount(cluster, maps=3).finish()
    SparkJob(cluster, {"spark.yarn.queue": "b"}).finish()
    tez = run_ordered_word_count(cluster, queue="b")
    jobs = 3

    result = replay(cluster, jobs)
    from_log = ask(cluster, "sim", cluster.rm.process.err)
    # Tez reuses containers, so how many it takes depends on their timing.
    of_tez = ask(cluster, "why", tez["id"], "--recording", cluster.home / "recording")
    assert of_tez["title"] == tez["name"] and of_tez["containers"] > 1
    containers = (1 + 3 + 2) + (1 + 2) + of_tez["containers"]
    for side in result, result["recorded"], from_log, from_log["recorded"]:
        assert (side["jobs_finished"], side["containers"]) == (jobs, containers)

    cluster.jmx("Enabled=true")
    cluster.reload(b=MINIMUM)
    victim = cluster.submit("Filler", 9, 0, queue="a")
    cluster.wait_for_containers(victim, 10)
    cluster.sysctl("preempt.enabled=1", "preempt.grace_ms=1000")
    starved = cluster.submit("Stages", "3x2", queue="b")
    cluster.wait_for_success(starved)
    preempted = cluster.rm.app(victim)["numNonAMContainerPreempted"]
    cluster.kill_app(victim)
    replay(cluster, jobs + 2)
    cluster.rm.process.kill()

    story = ask(cluster, "why", victim, "--recording", cluster.home / "recording")
    assert (story["outcome"], story["preempted"]) == ("KILLED", preempted)
    assert {(k["beneficiary"], k["cause"]) for k in story["kills"]} == {
        (starved, "minimum")
    }
    assert "preempt.enabled went from 0 to 1" in str(story["changes"])
    assert (
        ask(cluster, "why", victim, "--recording", cluster.rm.process.err)["preempted"]
        == preempted
    )


def test_an_unchanged_replay_is_close_to_what_happened(start):
    cluster = start(Spec(nodes=2, slots=7, hdfs=True))
    cluster.reload(a="<weight>2</weight>")
    jobs = [
        cluster.submit("Stages", *stages.split(), queue=queue)
        for queue, stages in (
            ("a", "30x8 4x5"),
            ("b", "16x10 8x3"),
            ("a", "6x4 12x6"),
            ("b", "3x5"),
        )
    ]
    WordCount(cluster, maps=3, queue="b").finish()
    for job in jobs:
        cluster.wait_for_success(job)

    result = replay(cluster, len(jobs) + 1, "--html", cluster.home / "comparison.html")
    pairs = [("mean_job_s", result, result["recorded"], 0.15)]
    recorded = {queue["name"]: queue for queue in result["recorded"]["queues"]}
    pairs += [("container_s", q, recorded[q["name"]], 0.05) for q in result["queues"]]
    for key, simulated, real, tolerance in pairs:
        print(real.get("name", "all"), key, real[key], simulated[key])
        assert simulated[key] == pytest.approx(real[key], rel=tolerance)
