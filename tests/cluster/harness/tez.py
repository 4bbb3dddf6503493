# SPDX-License-Identifier: Apache-2.0
"""Tez's own example of a graph of three stages: words, sorted by their counts."""

import tempfile
from pathlib import Path
from typing import Any

from . import site
from .cluster import Cluster
from .wordcount import write_words


def run_ordered_word_count(cluster: Cluster, queue: str) -> dict[str, Any]:
    """Checks the output. Returns YARN's report."""
    folder = Path(tempfile.mkdtemp(prefix="tez-", dir=cluster.home))
    expected = write_words(folder / "input", 3)
    listing = site.BUILD / "hadoop" / cluster.spec.hadoop / "tez.classpath"
    hadoop = set(cluster.spec.class_path())
    jars = [j for j in listing.read_text().strip().split(":") if j not in hadoop]
    hadoop_path = cluster.settings["yarn.application.classpath"]
    settings = {
        "yarn.application.classpath": ",".join([hadoop_path, *jars]),
        "tez.ignore.lib.uris": "true",
        "tez.use.cluster.hadoop-libs": "true",
        "tez.queue.name": queue,
        "tez.am.tez-ui.webservice.enable": "false",
        "tez.am.launch.cluster-default.cmd-opts": "",
        "tez.task.launch.cluster-default.cmd-opts": "",
        "tez.am.launch.cmd-opts": "-Xmx256m",
        "tez.task.launch.cmd-opts": "-Xmx256m",
        "tez.grouping.split-count": 3,
        "tez.runtime.io.sort.mb": 8,
    }
    site.write_properties(folder / "tez-site.xml", settings)
    command = ["org.apache.tez.examples.OrderedWordCount", "-conf"]
    command += [folder / "tez-site.xml", (folder / "input").as_uri()]
    command += [(folder / "output").as_uri(), 2]
    cluster.java("tez", command, jars=[folder, *map(Path, jars)]).finish()

    (part,) = (folder / "output").glob("part-*")
    counts = [(word, int(n)) for word, n in map(str.split, part.open())]
    assert dict(counts) == expected
    assert [n for _, n in counts] == sorted(expected.values())
    apps = cluster.rm.apps("RUNNING,FINISHED")
    app = max(app["id"] for app in apps if app["applicationType"] == "TEZ")
    return cluster.wait_for_success(app)
