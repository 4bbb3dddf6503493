# SPDX-License-Identifier: Apache-2.0
"""Spark, as PyPI ships it, runs its executors in leftmost's containers."""

import os
from pathlib import Path

from harness.process import LOOPBACK

VENV = Path(os.environ["SPARK_VENV"])

# A barrier stage cannot run unless both executors are there at once.
JOB = """
from pyspark import SparkContext

with SparkContext() as spark:
    numbers = spark.parallelize(range(10000), 2).barrier().mapPartitions(iter)
    sums = numbers.map(lambda n: (n % 3, n)).reduceByKey(lambda a, b: a + b)
    print(spark.applicationId, *(total for _, total in sorted(sums.collect())))
"""


def test_spark_job(cluster):
    (home,) = VENV.glob("lib/*/site-packages/pyspark")
    script = cluster.home / "job.py"
    script.write_text(JOB)
    settings = {
        "spark.master": "yarn",
        "spark.yarn.queue": "a",
        "spark.yarn.jars": f"local:{home}/jars/*",
        "spark.yarn.stagingDir": cluster.home.as_uri(),
        "spark.local.dir": cluster.home / "data/spark",
        "spark.executor.instances": 2,
        "spark.executor.memory": "512m",
        "spark.driver.memory": "512m",
        "spark.driver.host": LOOPBACK,
        "spark.ui.enabled": "false",
    }
    options = [word for item in settings.items() for word in ("--conf", "%s=%s" % item)]
    env = {
        "SPARK_HOME": str(home),
        "HADOOP_CONF_DIR": str(cluster.home / "conf"),
        "PYSPARK_PYTHON": str(VENV / "bin/python"),
    }
    job = cluster.spawn("spark", [home / "bin/spark-submit", *options, script], env)

    app, *sums = job.finish().split()
    assert [int(total) for total in sums] == [sum(range(r, 10000, 3)) for r in range(3)]
    assert cluster.wait_for_success(app)["applicationType"] == "SPARK"
