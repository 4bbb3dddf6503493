# SPDX-License-Identifier: Apache-2.0
"""One jar runs a real job on each version of Hadoop."""

import pytest
from harness.site import VERSIONS
from harness.wordcount import WordCount


def on_hadoop(version):
    marks = [pytest.mark.cluster(hadoop=version, hdfs=True)]
    if version == VERSIONS[0]:  # a quick test of recovery runs the job on the newest
        marks.append(pytest.mark.quick)
    return pytest.param(version, marks=marks)


@pytest.mark.parametrize("version", [on_hadoop(version) for version in VERSIONS])
def test_word_count(cluster, version):
    assert cluster.rm.rest("info")["clusterInfo"]["resourceManagerVersion"] == version
    counters = WordCount(cluster, maps=3).finish()
    assert counters["DATA_LOCAL_MAPS"] == 3
