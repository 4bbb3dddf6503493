# SPDX-License-Identifier: Apache-2.0
"""A replay of jobs under stock, against the same jobs under leftmost."""

import contextlib
import random
import re
import shutil

import pytest
from harness import site
from harness.cluster import Cluster
from harness.site import BUILD, LEFTMOST, LEFTMOST_CAPACITY, Spec
from test_recording import replay

# A job's wait turns on which task ends a moment sooner, so a mean needs many of them.
DICE = random.Random(1)
JOBS = ["0:a:30x25"] + [
    f"{4 * i + 4 * DICE.random():.1f}:{'ab'[i % 2]}"
    f":{DICE.randint(2, 7)}x{DICE.uniform(10, 24):.1f}"
    for i in range(1, 32)
]
TIMEOUT = "<fairSharePreemptionTimeout>2</fairSharePreemptionTimeout>"
MONITOR = f"{site.RM}.monitor.capacity.preemption"
PREEMPTION = {
    "yarn.scheduler.fair.preemption": "true",
    "yarn.scheduler.fair.waitTimeBeforeKill": 2000,
    f"{site.RM}.scheduler.monitor.enable": "true",
    f"{MONITOR}.max_wait_before_kill": 2000,
    f"{MONITOR}.total_preemption_per_round": 1,
    f"{MONITOR}.natural_termination_factor": 1,
}


@pytest.mark.parametrize(
    "scheduler, hadoop, preempts",
    [
        (LEFTMOST, "3.5.0", False),
        (LEFTMOST, "3.4.2", True),
        (LEFTMOST_CAPACITY, "3.4.2", False),
        (LEFTMOST_CAPACITY, "3.5.0", True),
    ],
)
def test_leftmost_does_as_was_predicted(request, stage, scheduler, hadoop, preempts):
    stage.clear()
    extra = {f"{site.RM}.nodemanagers.heartbeat-interval-ms": 1000}
    for name, value in PREEMPTION.items() if preempts else ():
        if ("monitor" in name) == (scheduler == LEFTMOST_CAPACITY):
            extra[name] = value
    spec = Spec(hadoop, scheduler, nodes=1, slots=22, extra=extra)

    # The tasks only sleep, so the two clusters can run side by side.
    with contextlib.ExitStack() as stack:
        clusters = []
        for enabled in "false", "true":
            name = re.sub(r"[^\w.]+", "-", request.node.name) + enabled
            home = BUILD / "cluster/logs" / name
            shutil.rmtree(home, ignore_errors=True)
            clusters.append(cluster := Cluster(spec, home))
            stack.callback(cluster.stop)
            cluster.settings["yarn.scheduler.leftmost.record"] = home / "recording"
            cluster.settings["yarn.scheduler.leftmost.enabled"] = enabled
            cluster.start()
            if preempts and scheduler == LEFTMOST:
                cluster.reload(b=TIMEOUT)
        command = ["leftmost.tests.Timetable", *JOBS]
        for run in [c.java("jobs", command, jars=[site.TESTS_JAR]) for c in clusters]:
            run.finish()
        predicted, real = (replay(cluster, len(JOBS)) for cluster in clusters)
        clusters[1].check_logs()

    real, stock = real["recorded"], predicted["recorded"]
    assert real["scheduler"] == "leftmost" != stock["scheduler"]
    assert bool(real["preempted"]) == preempts
    rows = [("mean_job_s", stock, predicted, real)]
    queues = (side["queues"] for side in (stock, predicted, real))
    rows += [("mean_wait_s", *sides) for sides in zip(*queues)]
    for key, *sides in rows:
        print(sides[0].get("name", "all"), key, *(round(s[key], 1) for s in sides))
    for key, _, predicted, real in rows:
        assert predicted[key] == pytest.approx(real[key], rel=0.1, abs=1), key
