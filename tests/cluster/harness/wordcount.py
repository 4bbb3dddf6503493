# SPDX-License-Identifier: Apache-2.0
"""A MapReduce job on HDFS that a test can hold between maps."""

import json
import random
import tempfile
from collections import Counter
from pathlib import Path

from . import site
from .cluster import Cluster
from .process import wait_for

REDUCES = 2


def write_words(folder: Path, files: int) -> Counter[str]:
    """Returns how often each word was written."""
    rng = random.Random(files)
    counts: Counter[str] = Counter()
    folder.mkdir()
    for index in range(files):
        words = [f"w{rng.randrange(500)}" for _ in range(5000)]
        (folder / f"{index}.txt").write_text("\n".join(words))
        counts.update(words)
    return counts


class WordCount:
    def __init__(self, cluster: Cluster, maps: int, queue: str = "a"):
        self._cluster = cluster
        self._maps = maps
        self._folder = Path(tempfile.mkdtemp(prefix="wordcount-", dir=cluster.home))
        self._expected = write_words(self._folder / "input", maps)
        command = ["leftmost.tests.WordCount", f"-Dmapreduce.job.queuename={queue}"]
        command += [f"-Dmapreduce.job.reduces={REDUCES}", self._folder]
        self._client = cluster.java("wordcount", command, jars=[site.TESTS_JAR])
        self.app = wait_for("running job", self._find_app)

    def _find_app(self) -> str | None:
        self._client.check_alive()
        apps = self._cluster.rm.apps("RUNNING")
        return next(
            (a["id"] for a in apps if a["applicationType"] == "MAPREDUCE"), None
        )

    def _marked(self, mark: str) -> set[int]:
        return {int(path.name.split("-")[1]) for path in self._folder.glob(f"{mark}-*")}

    def _held(self) -> set[int]:
        self._client.check_alive()
        return self._marked("waiting") - self._marked("go")

    def wait_for_maps(self, count: int) -> None:
        """Until that many have started and are held."""
        wait_for(f"{count} held maps", lambda: len(self._held()) == count)

    def release_map(self) -> None:
        (self._folder / f"go-{min(self._held())}").touch()

    def grow_maps(self, megabytes: int) -> None:
        (self._folder / "grow").write_bytes(bytes(megabytes))

    def finish(self, lost_maps: int | None = 0) -> dict[str, int]:
        """Checks the output, and that only lost maps ran twice. Returns counters.

        With None, the lost maps are those that the job counts as killed.
        """
        for index in range(self._maps):
            (self._folder / f"go-{index}").touch()
        report = self._cluster.wait_for_success(self.app)
        self._client.finish()
        parts = (self._folder / "output").glob("part-*")
        lines = [line.split() for part in parts for line in part.open()]
        assert sorted((w, int(n)) for w, n in lines) == sorted(self._expected.items())

        assert "_01_000001/" in report["amContainerLogs"], "the master ran twice"
        counters = self._counters()
        again = counters["TOTAL_LAUNCHED_MAPS"] - self._maps
        if lost_maps is None:
            assert again <= counters.get("NUM_KILLED_MAPS", 0)
        else:
            assert again == lost_maps
        assert counters["TOTAL_LAUNCHED_REDUCES"] == REDUCES
        return counters

    def _counters(self) -> dict[str, int]:
        (history,) = self._folder.glob("history/*/*.jhist")
        (last,) = (line for line in history.open() if '"type":"JOB_FINISHED"' in line)
        (event,) = json.loads(last)["event"].values()
        return {
            counter["name"]: counter["value"]
            for group in event["totalCounters"]["groups"]
            for counter in group["counts"]
        }
