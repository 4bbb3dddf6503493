# SPDX-License-Identifier: Apache-2.0
"""A level start for two applications, however slowly either one comes up."""

import contextlib
from typing import Iterator

from .cluster import Cluster
from .process import wait_for


@contextlib.contextmanager
def starting_gate(cluster: Cluster, asks: int) -> Iterator[None]:
    """Keeps ten slots full while two applications are submitted.

    Then it frees two for their masters and, once those have made `asks` requests
    between them, the other eight.
    """
    for_masters = cluster.submit("Filler", 1, 0, queue="b")
    for_tasks = cluster.submit("Filler", 7, 0, queue="b")
    cluster.wait_for_containers(for_masters, 2)
    cluster.wait_for_containers(for_tasks, 8)
    yield
    cluster.kill_app(for_masters)
    wait_for("asks", lambda: cluster.rm.metrics()["containersPending"] >= asks)
    cluster.kill_app(for_tasks)
