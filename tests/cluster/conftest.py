# SPDX-License-Identifier: Apache-2.0
"""One cluster runs at a time. It is kept for the next test if that wants the same."""

import re
import shutil
import signal

import pytest
from harness.cluster import Cluster
from harness.site import BUILD, Spec

# Stop the daemons on SIGTERM, as on Ctrl-C.
signal.signal(signal.SIGTERM, signal.default_int_handler)

PASSED = pytest.StashKey[bool]()


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item):
    """Reached only if the test's body neither failed nor was interrupted."""
    item.stash[PASSED] = True


class Stage:
    def __init__(self):
        self.cluster = None

    def set(self, spec, name):
        if not self.cluster or self.cluster.spec != spec:
            self.clear()
            home = BUILD / "cluster/logs" / re.sub(r"[^\w.]+", "-", name).strip("-")
            shutil.rmtree(home, ignore_errors=True)
            self.cluster = Cluster(spec, home)
            self.cluster.start()
        print("logs:", self.cluster.home)
        return self.cluster

    def clear(self):
        if self.cluster:
            self.cluster.stop()
        self.cluster = None


@pytest.fixture(scope="session")
def stage():
    stage = Stage()
    yield stage
    stage.clear()


@pytest.fixture
def cluster(request, stage):
    """An idle cluster. A "cluster" mark gives the fields of its Spec."""
    mark = request.node.get_closest_marker("cluster")
    reusable = False
    try:
        cluster = stage.set(Spec(**(mark.kwargs if mark else {})), request.node.name)
        yield cluster
        cluster.check_logs()
        if PASSED in request.node.stash:
            cluster.rm.check_books()
            cluster.empty()
            cluster.rm.check_books()
            reusable = cluster.reusable
    finally:
        if not reusable:
            stage.clear()
