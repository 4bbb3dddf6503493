# SPDX-License-Identifier: Apache-2.0
"""The operator's guide, followed to the letter on a real pair of ResourceManagers."""

import re
import shutil
from pathlib import Path

import pytest
from harness import guide
from harness.daemons import BEAN
from harness.hosts import StockPair
from harness.process import wait_for
from harness.site import BUILD, STOCK, STOCK_CAPACITY, Spec

CAPACITIES = {
    "maximum-am-resource-percent": 0.5,
    "root.queues": "etl,adhoc",
    "root.etl.capacity": 75,
    "root.adhoc.capacity": 25,
    "root.adhoc.maximum-capacity": 25,
    "root.adhoc.user-limit-factor": 4,
}
QUEUES = {
    "capacity-scheduler.xml": "<configuration>\n"
    + "".join(
        f"<property><name>yarn.scheduler.capacity.{name}</name>"
        f"<value>{value}</value></property>\n"
        for name, value in CAPACITIES.items()
    )
    + "</configuration>\n",
    "fair-scheduler.xml": """<allocations>
  <queue name="etl"><weight>3</weight></queue>
  <queue name="adhoc"><maxResources>4096 mb, 16 vcores</maxResources></queue>
</allocations>
""",
}
# Under FairScheduler these print other columns and units than the guide shows.
CAPACITYS_OUTPUT = "leftmost (check|status --apps|why)"
RESTARTED = "grep -w active"  # only the restart of the active one waits for this


@pytest.fixture
def pair(scheduler, stage):
    stage.clear()
    home = BUILD / "cluster/logs" / f"test_guide-{scheduler}"
    shutil.rmtree(home, ignore_errors=True)
    spec = Spec(scheduler=scheduler, slots=16, hdfs=True, failover="automatic")
    stage.cluster = StockPair(spec, home, QUEUES)
    print("logs:", home)
    stage.cluster.start()
    yield stage.cluster
    stage.clear()


def mode(pair):
    """None without leftmost's jar."""
    bean = pair.rm.bean(BEAN)
    assert not bean.get("Rebuilds") and not bean.get("Fallbacks"), bean
    return bean.get("Mode")


def loads_native_code(host):
    return "libleftmost" in Path(f"/proc/{host.pid}/maps").read_text()


def run_a_job(pair):
    pair.wait_for_success(pair.submit("Stages", "6x1", queue="adhoc"))


@pytest.mark.quick
def test_the_guide_has_no_command_that_the_test_would_miss():
    assert guide.commands_outside_blocks(guide.TEXT) == []
    for added in "Run `leftmost frob` too.", "    leftmost off", "  ```sh\nls\n  ```":
        assert guide.commands_outside_blocks(f"{guide.TEXT}\n{added}\n")
    with pytest.raises(AssertionError, match="where to run"):
        guide.parse("```sh\nleftmost off\n```\n")


@pytest.mark.parametrize(
    "scheduler", [pytest.param(STOCK_CAPACITY, marks=pytest.mark.quick), STOCK]
)
def test_from_stock_to_leftmost_and_back(pair, scheduler):
    text = guide.for_fair_scheduler(guide.TEXT) if scheduler == STOCK else guide.TEXT
    operator = guide.Operator(pair, text)
    for block in operator.left:
        if scheduler == STOCK and re.match(CAPACITYS_OUTPUT, block.body):
            block.shown.clear()
    follow_through = operator.follow_through
    lasting = pair.submit("Filler", 3, 0, queue="etl")
    run_a_job(pair)
    pair.wait_for_containers(lasting, 4)
    containers = set(pair.running(lasting))

    def fail_over(expected_mode):
        """The roles change, and the job that runs throughout loses nothing."""
        before = pair.rm.name
        follow_through(RESTARTED)
        pair.wait_until_ready()
        assert pair.rm.name != before
        wait_for("recovery", lambda: pair.rm.containers(lasting) == containers)
        assert set(pair.running(lasting)) == containers
        assert mode(pair) == expected_mode

    # Check
    assert follow_through("recovery.enabled").count("<value>true</value>") == 4
    assert "4096 mb" in follow_through("leftmost check")
    assert "root.adhoc" in follow_through("leftmost sim /var/log")
    assert mode(pair) is None

    # Record
    fail_over("stock")
    assert not any(map(loads_native_code, pair.hosts.values()))
    run_a_job(pair)
    assert ".lmrec" in follow_through("ls ")
    assert scheduler in follow_through("comparison.html")
    (page,) = pair.home.glob("rm?/comparison.html")
    assert "root.adhoc: recorded" in page.read_text()

    # Switch
    assert "is scheduling, in Hadoop" in follow_through("grep -hE")
    fail_over("leftmost")
    assert all(map(loads_native_code, pair.hosts.values()))

    # Watch
    capped = pair.submit("Filler", 7, 0, queue="adhoc")
    operator.words["application_1772330400000_0042"] = capped
    pair.wait_for_containers(capped, 4)
    wait_for("its reason", lambda: "maximum" in pair.rm.app(capped)["diagnostics"])
    # Each is number 1 of the ResourceManager that took it, so the ids are in full.
    rows = follow_through("leftmost status --apps").splitlines()
    assert {row.split()[0] for row in rows[-2:]} == {lasting, capped}
    assert "root.adhoc" in follow_through("leftmost top")
    assert "[queue_max]" in follow_through("leftmost why")
    assert "GB-hours" in follow_through("leftmost report")

    # Tune
    assert "4096" in follow_through("sysctl --describe")
    follow_through("sysctl -w")
    pair.wait_for_containers(capped, 8)
    assert follow_through("--save").count("max_mb = 8192") >= 2
    fail_over("leftmost")
    assert "8192" in follow_through("sysctl queue.root")
    follow_through("--reset")
    assert "4096" in pair.rm.process.shell("leftmost sysctl queue.root.adhoc").finish()
    assert len(pair.running(capped)) == 8
    pair.kill_app(capped)

    # Roll back
    follow_through("leftmost off")
    assert mode(pair) == "stock"
    follow_through("leftmost on")
    assert mode(pair) == "leftmost"
    fail_over(None)
    assert not any(map(loads_native_code, pair.hosts.values()))
    follow_through("hdfs dfs -rm")
    assert operator.left == []
    assert not list(pair.home.glob("rm?/usr/**/*leftmost*"))
    run_a_job(pair)
    assert set(pair.running(lasting)) == containers
    for host in pair.hosts.values():
        assert " ERROR LeftmostScheduler: " not in host.err.read_text()
