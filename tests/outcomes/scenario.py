# SPDX-License-Identifier: Apache-2.0
"""A cluster and its workload, and the files that describe them."""
from __future__ import annotations

import json
from dataclasses import dataclass, field

GB = 1024
RESOURCES = "memory-mb", "vcores", "yarn.io/gpu"

Size = tuple[int, int, int]


@dataclass
class Node:
    name: str
    rack: str
    size: Size
    disk: str = "hdd"
    label: str = ""
    lends: bool = False


@dataclass
class Queue:
    """`settings` are the allocation file's other elements."""

    name: str
    minimum: Size | None = None
    maximum: Size | None = None
    settings: dict[str, object] = field(default_factory=dict)


@dataclass
class Tasks:
    """Each phase is (milliseconds, size).

    With `batches` of (count, milliseconds), the tasks run for those times instead.
    """

    count: int
    phases: list[tuple[int, Size]]
    hosts: list[str] = field(default_factory=list)
    strict: bool = False
    disk: str = ""
    most_per_node: int = 0
    is_master: bool = False
    batches: list[tuple[int, int]] = field(default_factory=list)

    def may_use(self, node: Node) -> bool:
        return self.disk in ("", node.disk) and (
            not self.strict or node.name in self.hosts
        )

    @property
    def size(self) -> Size:
        return self.phases[0][1]

    @property
    def peak(self) -> Size:
        if len(self.phases) == 1:
            return self.size
        return tuple(map(max, zip(*(size for _, size in self.phases))))


@dataclass
class Job:
    """Its kinds of task start at different sizes, so events tell them apart.

    It asks for them `delay_ms` after its master starts.
    """

    name: str
    queue: str
    start_ms: int
    tasks: list[Tasks]
    master_mb: int = 0
    gang: bool = False
    priority: int = 0
    limit_ms: int = 0
    user: str = "u0"
    label: str = ""
    delay_ms: int = 0

    @property
    def master(self) -> Tasks:
        return Tasks(1, [(0, (self.master_mb, 1, 0))], is_master=True)

    def is_in(self, queue: str) -> bool:
        return f"{self.queue}.".startswith(f"{queue}.")

    def may_use(self, node: Node, is_master: bool) -> bool:
        borrows = node.lends and not (self.label or self.gang or is_master)
        return node.label == self.label or borrows


@dataclass
class Owed:
    """What a situation was built to allow, beyond what holds of every trace.

    `shares`:    each leaf's part of the memory in use on `pool`, from `steady_ms` on.
    `due_ms`:    when each of these jobs must have finished.
    `keeps_off`: the nodes that each of these jobs has no need to take.
    """

    what: str
    shares: dict[str, float] = field(default_factory=dict)
    pool: list[Node] = field(default_factory=list)
    steady_ms: int = 0
    due_ms: dict[str, int] = field(default_factory=dict)
    keeps_off: dict[str, list[Node]] = field(default_factory=dict)


@dataclass
class Scenario:
    """`queues` has parents first. Never skipping is slow, so that stops early.

    With `until_ms` the replay ends then, and its jobs need not have finished.
    """

    nodes: list[Node]
    queues: list[Queue]
    jobs: list[Job]
    knobs: dict[str, object]
    unskipped_ms: int = 0
    until_ms: int = 0
    owed: Owed | None = None

    def above(self, job: Job) -> list[Queue]:
        return [q for q in self.queues if job.is_in(q.name)]

    def files(self) -> dict[str, str]:
        racks: dict[str, list[dict]] = {}
        for node in self.nodes:
            racks.setdefault(node.rack, []).append(
                {
                    "node": node.name,
                    "attributes": {"disk": node.disk},
                    "labels": node.label + "(exclusive=false)" * node.lends,
                    **amounts(node.size),
                }
            )
        paths = {node.name: f"/{node.rack}/{node.name}" for node in self.nodes}
        topology = ({"rack": rack, "nodes": nodes} for rack, nodes in racks.items())
        jobs = sorted(self.jobs, key=lambda job: job.start_ms)
        trace = (job_json(job, paths) for job in jobs)
        return {
            "nodes.json": "\n".join(map(json.dumps, topology)),
            "jobs.json": "\n".join(map(json.dumps, trace)),
            "queues.xml": f"<allocations>{self.xml(self.queues[0])}\n</allocations>",
        }

    def xml(self, queue: Queue) -> str:
        settings = dict(queue.settings)
        for key, size in ("min", queue.minimum), ("max", queue.maximum):
            if size:
                settings[f"{key}Resources"] = ", ".join(
                    f"{name}={amount}" for name, amount in zip(RESOURCES, size)
                )
        inside = [f"<{key}>{value}</{key}>" for key, value in settings.items()]
        inside += [
            self.xml(q) for q in self.queues if q.name.rpartition(".")[0] == queue.name
        ]
        name = queue.name.rpartition(".")[2]
        return f'\n<queue name="{name}">{"".join(inside)}</queue>'


def amounts(size: Size, prefix: str = "") -> dict[str, int]:
    return {prefix + name: amount for name, amount in zip(RESOURCES, size)}


def job_json(job: Job, paths: dict[str, str]) -> dict:
    tasks = []
    for priority, kind in enumerate(job.tasks, 1):
        task = {"count": kind.count, "container.priority": priority}
        if len(kind.phases) > 1:
            task["container.phases"] = [
                {"duration.ms": ms, **amounts(size)} for ms, size in kind.phases
            ]
        else:
            task["container.duration.ms"] = kind.phases[0][0]
            task.update(amounts(kind.size, "container."))
        if kind.hosts:
            task["container.hosts"] = [paths[host] for host in kind.hosts]
            task["container.relax.locality"] = not kind.strict
        if kind.disk:
            task["container.attributes"] = {"disk": [kind.disk]}
        if kind.most_per_node:
            task["container.max.per.node"] = kind.most_per_node
        if job.delay_ms:
            task["container.request.delay"] = job.delay_ms
        tasks += [
            {**task, "count": count, "container.duration.ms": ms}
            for count, ms in kind.batches
        ] or [task]
    optional = {
        "gang": job.gang,
        "priority": job.priority,
        "limit.ms": job.limit_ms,
        "label.expression": job.label,
    }
    return {
        "job.id": job.name,
        "job.queue.name": job.queue,
        "job.user": job.user,
        "job.start.ms": job.start_ms,
        "am.type": "dag",
        "am.memory-mb": job.master_mb,
        **{f"job.{key}": value for key, value in optional.items() if value},
        "job.tasks": tasks,
    }
