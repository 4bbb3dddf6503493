# SPDX-License-Identifier: Apache-2.0
"""Jobs for Spark, as PyPI ships it. A test can hold one before its last stage."""

import os
import tempfile
from pathlib import Path
from typing import Any

from .cluster import Cluster
from .process import LOOPBACK, Process, wait_for
from .site import Settings

VENV = Path(os.environ["SPARK_VENV"])

# A barrier stage cannot run unless both executors are there at once.
JOB = """
import sys, time
from pathlib import Path
from pyspark import SparkContext

folder = Path(sys.argv[1])
with SparkContext() as spark:
    while not (folder / "go").exists():
        time.sleep(0.25)
    numbers = spark.parallelize(range(10000), 2).barrier().mapPartitions(iter)
    sums = numbers.map(lambda n: (n % 3, n)).reduceByKey(lambda a, b: a + b)
    totals = (str(total) for _, total in sorted(sums.collect()))
    (folder / "sums").write_text(" ".join(totals))
"""


# It starts with no executor, and asks for them as its tasks queue up.
SHORT_JOB = """
import sys
from pathlib import Path
from pyspark import SparkContext

with SparkContext() as spark:
    total = spark.parallelize(range(10000), 8).sum()
    (Path(sys.argv[1]) / "result").write_text(f"{spark.applicationId} {total}")
"""


def submit(cluster: Cluster, source: str, own: Settings) -> tuple[Process, Path]:
    """Returns the client, and the folder that is the job's argument."""
    (home,) = VENV.glob("lib/*/site-packages/pyspark")
    folder = Path(tempfile.mkdtemp(prefix="spark-", dir=cluster.home))
    script = folder / "job.py"
    script.write_text(source)
    settings = {
        "spark.master": "yarn",
        "spark.yarn.jars": f"local:{home}/jars/*",
        "spark.yarn.stagingDir": folder.as_uri(),
        "spark.local.dir": cluster.home / "data/spark",
        "spark.pyspark.python": VENV / "bin/python",
        "spark.executor.memory": "512m",
        "spark.driver.memory": "512m",
        "spark.driver.host": LOOPBACK,
        "spark.ui.enabled": "false",
    } | own
    command = [home / "bin/spark-submit"]
    command += [f"--conf={name}={value}" for name, value in settings.items()]
    env = {"SPARK_HOME": str(home), "HADOOP_CONF_DIR": str(cluster.home / "conf")}
    return cluster.spawn("spark", [*command, script, folder], env), folder


def run_with_dynamic_allocation(cluster: Cluster, queue: str) -> dict[str, Any]:
    """Checks the result. Returns YARN's report."""
    own: Settings = {
        "spark.yarn.queue": queue,
        "spark.submit.deployMode": "cluster",
        "spark.dynamicAllocation.enabled": "true",
        "spark.dynamicAllocation.maxExecutors": 2,
    }
    client, folder = submit(cluster, SHORT_JOB, own)
    client.finish()
    app, total = (folder / "result").read_text().split()
    assert int(total) == sum(range(10000))
    return cluster.wait_for_success(app)


class SparkJob:
    """It has a master and two executors, of one slot each unless told otherwise."""

    def __init__(self, cluster: Cluster, own: Settings):
        self._cluster = cluster
        settings = {"spark.executor.instances": 2} | own
        self._client, self._folder = submit(cluster, JOB, settings)
        self.app = wait_for("running job", self._find_app)
        cluster.wait_for_containers(self.app, 3)

    def _find_app(self) -> str | None:
        self._client.check_alive()
        apps = self._cluster.rm.apps("RUNNING")
        return next((a["id"] for a in apps if a["applicationType"] == "SPARK"), None)

    def finish(self) -> dict[str, Any]:
        """Checks the result, and that the master ran once. Returns YARN's report."""
        (self._folder / "go").touch()
        self._client.finish()
        sums = [int(total) for total in (self._folder / "sums").read_text().split()]
        assert sums == [sum(range(rest, 10000, 3)) for rest in range(3)]
        report = self._cluster.wait_for_success(self.app)
        assert "_01_000001/" in report["amContainerLogs"], "the master ran twice"
        return report
