# SPDX-License-Identifier: Apache-2.0
"""The jar's load generator, on its own ResourceManager and on others."""

import itertools
import json
import os
import re
import signal
from pathlib import Path

import pytest
from harness import site
from harness.cluster import JAVA_HOME, JAVA_OPTIONS, UNFINISHED
from harness.daemons import listed
from harness.process import Process, descendants, wait_for

SMALL = "--nodes 12 --racks 3 --apps 4 --task-seconds 2 --warm-up 4 --seconds 4".split()
ENDLESS = [*SMALL, "--seconds", 200]
HOSTILE = "root.<i>&x"


@pytest.fixture
def load(tmp_path):
    """Starts it as "yarn jar" does, with temporary files in tmp_path/tmp."""
    started = []
    serial = itertools.count(1)
    (tmp_path / "tmp").mkdir()

    def start(*options, hadoop=site.VERSIONS[-1], conf=tmp_path):
        class_path = [conf, *site.Spec(hadoop=hadoop).class_path(), site.TESTS_JAR]
        env = {
            "PATH": os.environ["PATH"],
            "CLASSPATH": ":".join(map(str, class_path)),
            "JAVA_TOOL_OPTIONS": f"{JAVA_OPTIONS} -Djava.io.tmpdir={tmp_path}/tmp",
            "HADOOP_USER_NAME": site.USER,
        }
        command = [JAVA_HOME / "bin/java", "org.apache.hadoop.util.RunJar"]
        command += [site.ADAPTER_JAR, "load", *options]
        started.append(Process(command, tmp_path / f"load-{next(serial)}", env))
        return started[-1]

    yield start
    for process in started:
        process.kill()


def passed(process):
    result = json.loads(process.finish())
    assert result["errors"] == 0 and result["containers"] > 0
    return result


def complaint(process, status=1):
    process.finish(status)
    return process.err.read_text()


def attach(cluster):
    return ["--rm", cluster.home / "conf/yarn-site.xml", "--queues", "root.a,root.b"]


def wait_until_busy(cluster):
    wait_for("load", lambda: cluster.rm.metrics()["containersAllocated"] > 50)


def assert_left_clean(cluster):
    running = listed(cluster.rm.rest("nodes?states=RUNNING")["nodes"], "node")
    assert (len(running), cluster.rm.apps(UNFINISHED)) == (len(cluster.nodes), [])


@pytest.mark.quick
def test_it_measures_a_resource_manager_of_its_own(load, tmp_path):
    # Were either file obeyed in full, it would wait for a ZooKeeper that is not there.
    real = {f"{site.RM}.ha.enabled": "true", f"{site.RM}.ha.rm-ids": "x,y"}
    real["yarn.scheduler.minimum-allocation-mb"] = 2048
    real["yarn.scheduler.fair.assignmultiple"] = "true"
    site.write_conf(tmp_path / "real", real)
    page = tmp_path / "load.html"
    options = ["--site", tmp_path / "real/yarn-site.xml", "--html", page, "--json"]
    options += ["--queues", f"root.a,{HOSTILE}", "--set", f"record={tmp_path}/rec"]

    result = passed(
        load(*SMALL, *options, hadoop=site.VERSIONS[0], conf=tmp_path / "real")
    )

    assert (result["nodes"], result["apps"], result["rejected"]) == (12, 4, 0)
    assert result["scheduler"] == "leftmost" and result["heartbeats_per_s"] > 0
    assert list(result["latency_us"]) == ["p50", "p99", "p999", "max"]
    rm = result["rm"]
    assert 0 < rm["thread_us_per_container"] < rm["cpu_us_per_container"]
    assert 0 < rm["lock_cpu_us_per_container"] < rm["cpu_us_per_container"]
    assert 0 < rm["lock_us_per_container"] * result["containers_per_s"] < 1e6
    parts = [result[key] for key in ("node_local", "rack_local", "off_rack")]
    assert sum(parts) == pytest.approx(1)
    assert "root.&#60;i&#62;&#38;x" in page.read_text()
    assert "µs a container" in page.read_text()
    assert HOSTILE not in page.read_text()
    assert not any((tmp_path / "tmp").iterdir())

    command = [site.BUILD / "bin/leftmost", "sim", tmp_path / "rec", "--json"]
    recorded = json.loads(Process(command, tmp_path / "sim", {}).finish())["recorded"]
    assert recorded["nodes"] == 12 and recorded["containers"] >= result["containers"]


@pytest.mark.parametrize("scheduler", ["leftmost-capacity", "fair", "capacity"])
def test_it_drives_each_scheduler(load, tmp_path, scheduler):
    options = ["--scheduler", scheduler, "--keep", tmp_path / "kept", "--json"]
    assert passed(load(*SMALL, *options))["scheduler"] == scheduler
    log = (tmp_path / "kept/resourcemanager.log").read_text()
    assert ("is scheduling, in Hadoop" in log) == scheduler.startswith("leftmost")


@pytest.mark.parametrize(
    "fault, options, error",
    [
        (
            "grant",
            "--tasks 5000",
            r"runs \d+ containers .* and the ResourceManager has",
        ),
        (
            "grant",
            "--tasks 8 --seconds 20",
            r"has ended, and the ResourceManager has 1 more",
        ),
        ("end", "", r"holds \d+ containers, and the ResourceManager has"),
        ("twice", "", r"container_\w+ was granted twice"),
        ("size", "", r"node \S+ is over-committed"),
    ],
)
def test_it_fails_if_a_container_is_lost_or_double_booked(load, fault, options, error):
    plug = f"{site.RM}.application-master-service.processors=leftmost.tests.Tamper"
    tamper = ["--set", plug, f"--jvm=-Dtamper={fault}"]
    run = load(*SMALL, *tamper, *options.split(), "--json")
    assert json.loads(run.finish(1))["errors"] > 0
    assert re.search(error, run.err.read_text())


def test_preemption_is_no_error(load, tmp_path):
    queues = tmp_path / "queues.xml"
    queues.write_text(
        "<allocations><defaultFairSharePreemptionTimeout>1"
        "</defaultFairSharePreemptionTimeout><defaultFairSharePreemptionThreshold>1"
        "</defaultFairSharePreemptionThreshold></allocations>"
    )
    socket = tmp_path / "s"
    options = ["--allocations", queues, "--task-seconds", 9000, "--tasks", 400]
    for knob in "preempt.enabled=1", "preempt.grace_ms=500", f"socket={socket}":
        options += ["--set", knob]
    run = load(*ENDLESS, *options, "--warm-up", 0, "--json")

    def leftmost(*words):
        command = [site.BUILD / "bin/leftmost", *words, "--socket", socket]
        return Process(command, tmp_path / words[0], {}).finish()

    def holds(queue):
        queues = json.loads(leftmost("status", "--json"))["queues"]
        return sum(q["containers"] for q in queues if q["name"] == queue)

    wait_for("full cluster", lambda: socket.exists() and holds("root") == 72)
    for queue in "root.q0", "root.q1":
        leftmost("sysctl", "-w", "queue.root.q0.weight=1")
        leftmost("sysctl", "-w", f"queue.{queue}.weight=99")
        wait_for("preemption", lambda: holds(queue) > 60)
    os.kill(run.pid, signal.SIGTERM)

    assert passed(run)["preempted"] > 0


def test_a_search_reports_its_last_good_step(load):
    grown = passed(load(*SMALL, "--task-seconds", 60, "--grow", 18, "--json"))
    sizes = [step["nodes"] for step in grown["grow"]["steps"] if step["passed"]]
    assert (sizes, grown["grow"]["most_nodes"], grown["apps"]) == ([12, 15, 18], 18, 6)

    ramp = ["--ping", "--ramp", 1000, "--rate", 400, "--seconds", 1, "--warm-up", 2]
    steps = json.loads(load("--nodes", 50, *ramp, "--json").finish())["ramp"]
    best = max(step["rate"] for step in steps["steps"] if step["passed"])
    assert steps["best_rate"] == best < max(step["rate"] for step in steps["steps"])


def test_its_resource_manager_never_outlives_it(load, tmp_path):
    for signum in signal.SIGINT, signal.SIGKILL:
        run = load(*ENDLESS)
        wait_for("progress", lambda: "busy" in run.err.read_text())
        (child,) = descendants(run.pid)
        (os.killpg if signum == signal.SIGINT else os.kill)(run.pid, signum)
        if signum == signal.SIGINT:
            assert "books agree with ours" in run.finish()
        wait_for("its end", lambda: not Path(f"/proc/{child}/fd/0").exists())
        assert not any((tmp_path / "tmp").glob("leftmost-load*"))


@pytest.mark.parametrize(
    "options, status, message",
    [
        ("--nodes 0", 2, "--nodes takes a whole number from 1"),
        ("--seconds soon", 2, "--seconds takes a number"),
        ("--node-size 50%", 2, "--node-size takes at least"),
        ("--scheduler fair --set sched.max_assign=1", 2, "has no knobs"),
        ("--force", 2, "--force needs --rm"),
        ("--bogus", 2, "--bogus"),
        ("--site missing.xml", 1, "cannot read the file missing.xml"),
        ("--html missing/page.html", 1, "cannot write missing/page.html"),
        ("--set no.such.knob=1", 1, "no.such.knob"),
        ("--set library=/missing.so", 1, "fallen back"),
    ],
)
def test_it_names_what_is_wrong(load, options, status, message):
    assert message in complaint(load(*options.split()), status)


def test_it_refuses_real_nodes_unless_forced(cluster, load):
    assert "has 1 real nodes" in complaint(load(*SMALL, *attach(cluster)))
    assert cluster.rm.metrics()["appsSubmitted"] == 0

    result = passed(load(*SMALL, *attach(cluster), "--force", "--json"))

    assert "rm" not in result and not cluster.nodes[0].containers()
    assert_left_clean(cluster)


@pytest.mark.cluster(nodes=0)
def test_it_clears_away_a_killed_run_but_not_a_live_one(cluster, load):
    first = load(*ENDLESS, *attach(cluster))
    wait_until_busy(cluster)
    assert "another run of load" in complaint(load(*SMALL, *attach(cluster)))
    first.kill()

    second = load(*SMALL, *attach(cluster), "--json")

    passed(second)
    assert "clearing away 12 nodes" in second.err.read_text()
    assert_left_clean(cluster)


@pytest.mark.parametrize(
    "_",
    [
        pytest.param("forgetful", marks=pytest.mark.cluster(nodes=0)),
        pytest.param("recovering", marks=pytest.mark.cluster(nodes=0, recovery=True)),
    ],
)
def test_it_goes_on_after_a_restart(cluster, load, _):
    run = load(*ENDLESS, *attach(cluster), "--reconnect", 200, "--json")
    wait_until_busy(cluster)
    cluster.rm.process.kill()
    cluster.start_rm("rm1", cluster.spec.scheduler)
    cluster.rm = cluster.rms["rm1"]
    wait_until_busy(cluster)
    os.kill(run.pid, signal.SIGTERM)

    assert passed(run)["restarts"] == 1
    assert_left_clean(cluster)


@pytest.mark.cluster(nodes=0, scheduler=site.STOCK_CAPACITY)
def test_it_says_when_its_queues_do_not_exist(cluster, load):
    text = complaint(load(*SMALL, *attach(cluster), "--queues", 2))
    assert "unknown queue" in text and "every application was rejected" in text
    assert_left_clean(cluster)
