# SPDX-License-Identifier: Apache-2.0
"""A daemon whose cluster is full and has a backlog, with every feature in use."""
import collections
import itertools
import random
import subprocess
from collections.abc import Iterable
from pathlib import Path

from client import ANYWHERE, Client
from harness import BIN, TASK, Daemon
from leftmost_pb2 import Reply, Request

CONTAINERS = 32  # on a node
SLOTS = 34
RACK = 40
LEAVES = 25  # of each parent
BATCH = 200
KINDS = 19  # of application
KNOBS = """
preempt.enabled = 1
preempt.grace_ms = 1000
overcommit.enabled = 1
queue.root.p0.q1.per_user = 1
queue.root.p0.q2.user_max = 0.001
queue.root.p0.q3.policy = plan
queue.root.p0.q4.policy = deadline
queue.root.p0.q5.max_mb = 1%
"""


def anywhere(count: int, **more: object) -> dict:
    return {"size": TASK, "places": [ANYWHERE], "counts": [count], **more}


class Busy:
    """Applications are numbered from 0, and those of a passing job from self.apps."""

    def __init__(self, folder: Path, nodes: int) -> None:
        self.nodes, self.apps = nodes, nodes // 2
        self.parents = max(nodes // 500, 1)
        self.random, self.serial = random.Random(1), itertools.count(1)
        self.allocations, self.recording = folder / "queues.xml", folder / "recording"
        self.write_queues("fair")
        (folder / "knobs").write_text(KNOBS)
        files = "--allocations", self.allocations, "--sysctl", folder / "knobs"
        self.daemon = Daemon(folder, *files, "--record", self.recording)
        self.client = Client(self.daemon.socket)
        self.call = self.client.call

    def leaf(self, index: int) -> str:
        return f"root.p{index // LEAVES % self.parents}.q{index % LEAVES}"

    def write_queues(self, policy: str) -> None:
        leaves = "".join(f'<queue name="q{i}"/>' for i in range(LEAVES))
        parents = (f'<queue name="p{i}">{leaves}</queue>' for i in range(self.parents))
        self.allocations.write_text(
            f"""<allocations>{"".join(parents)}
            <queue name="urgent"><weight>{self.parents / 9}</weight>
              <fairSharePreemptionTimeout>0</fairSharePreemptionTimeout>
              <fairSharePreemptionThreshold>1</fairSharePreemptionThreshold></queue>
            <defaultFairSharePreemptionTimeout>30</defaultFairSharePreemptionTimeout>
            <defaultQueueSchedulingPolicy>{policy}</defaultQueueSchedulingPolicy>
            <userMaxAppsDefault>10</userMaxAppsDefault></allocations>"""
        )

    def each(self, name: str, calls: Iterable[dict]) -> list[Reply]:
        """Makes the calls back to back, as a host that pipelines them does."""
        requests, replies = (Request(**{name: call}) for call in calls), []
        while batch := list(itertools.islice(requests, BATCH)):
            replies += self.client.batch(batch)
        return replies

    def leftmost(self, *words: str) -> None:
        command = BIN / "leftmost", *words, "--socket", self.daemon.socket
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True, timeout=120)

    def node(self, node: int, **more: object) -> dict:
        return {
            "node": node,
            "host": f"h{node}",
            "rack": f"/r{node // RACK}",
            "capacity": [amount * SLOTS for amount in TASK],
            "partition": "gpu" if node % 20 == 0 else "",
        } | more

    def attributes(self, node: int) -> dict:
        disk = {"name": "disk", "value": "ssd" if node % 3 else "hdd"}
        return {"node": node, "attributes": [disk]}

    def near(self, hosts: Iterable[int], count: int, **more: object) -> dict:
        places = collections.Counter()
        for host in hosts:
            places.update((self.ids[host], self.ids[self.nodes + host // RACK]))
        places[ANYWHERE] = count
        return {"size": TASK, "places": places, "counts": places.values(), **more}

    def tasks(self, app: int) -> dict:
        """Most have data on a hundred hosts. The rest have a label or a rule."""
        kinds = [
            {"partition": "gpu"},
            {"attribute_rules": [{"name": "disk", "values": ["ssd"]}]},
            {"tags": ["w"], "tag_rules": [{"tag": "w", "most": 0}]},
            {"size": [2048, 2]},
        ]
        if app % KINDS < len(kinds):
            return anywhere(1000, priority=1, **kinds[app % KINDS])
        return self.near(
            self.random.choices(range(self.nodes), k=100), 1000, priority=1
        )

    def add_apps(self, apps: Iterable[int], **more: object) -> None:
        def opts(app: int) -> dict:
            user = f"u{app % (self.apps // 10 + 1)}"
            return {"app": app, "queue": self.leaf(app), "user": user} | more

        self.each("add_app", map(opts, apps))

    def remove_apps(self, apps: Iterable[int]) -> None:
        self.each("remove_app", ({"app": app} for app in apps))

    def foreign(self, app: int, **more: object) -> dict:
        """A container that an earlier scheduler granted."""
        return {"container": next(self.serial), "app": app, "size": TASK, **more}

    def load(self) -> list[list[int]]:
        """Recovers the cluster as after a restart. Returns the tasks on each node."""
        nodes, apps = range(self.nodes), range(self.apps)
        gangs, others = apps[: self.apps // 100], apps[self.apps // 100 :]
        racks = [f"/r{node // RACK}" for node in nodes[::RACK]]
        places = {"hosts": [f"h{node}" for node in nodes], "racks": racks}
        self.ids = list(self.call(name_places=places).ids)
        self.call(define_partition={"name": "gpu", "lends": True})
        self.add_apps(others)
        self.add_apps(gangs, gang_size=CONTAINERS)
        owners = {
            "": itertools.cycle(app for app in others if app % KINDS),
            "gpu": itertools.cycle(app for app in others if not app % KINDS),
        }
        joining = list(map(self.node, nodes))
        for node in joining:
            some = itertools.islice(owners[node["partition"]], CONTAINERS)
            node["running"] = list(map(self.foreign, some))
        self.each("add_node", joining)
        self.each("set_attributes", map(self.attributes, nodes))
        master = anywhere(1, master=True)
        self.each("ask", ({"app": a, "wants": [master, self.tasks(a)]} for a in apps))
        return [[task["container"] for task in node["running"]] for node in joining]
