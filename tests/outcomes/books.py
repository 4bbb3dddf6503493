# SPDX-License-Identifier: Apache-2.0
"""The checker's own account of what runs, and of what could start."""
from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from math import inf
from typing import Collection, Iterable

from replay import Event, Replay
from scenario import Job, Node, Size, Tasks


def total(sizes: Iterable[Size]) -> Size:
    return tuple(map(sum, zip((0, 0, 0), *sizes)))


def less(room: Size, size: Size) -> Size:
    return room[0] - size[0], room[1] - size[1], room[2] - size[2]


def fits(size: Size, room: Size) -> bool:
    return size[0] <= room[0] and size[1] <= room[1] and size[2] <= room[2]


@dataclass(eq=False)
class Container:
    """`tasks` is None for a master."""

    job: Job
    node: Node
    tasks: Tasks | None
    size: Size


@dataclass
class Limit:
    """A bound on `queue`, or on `user` there. `name` is the reason that "why" gives."""

    name: str
    queue: str
    most: Size
    user: str = ""

    def covers(self, job: Job) -> bool:
        return job.is_in(self.queue) and self.user in ("", job.user)

    def measure(self, sizes: Collection[Size]) -> Size:
        return (len(sizes), 0, 0) if self.name == "queue_containers" else total(sizes)

    def admits(self, held: Size, group: list[Tasks]) -> bool:
        """A user who has not passed the limit may start one more task or gang."""
        if self.user:
            return fits(held, self.most)
        return fits(self.measure([t.peak for t in group]), less(self.most, held))


def limits_on(replay: Replay, job: Job) -> list[Limit]:
    knobs, limits = replay.scenario.knobs, []
    for queue in replay.scenario.above(job):
        if queue.maximum:
            limits.append(Limit("queue_max", queue.name, queue.maximum))
        if most := knobs.get(f"queue.{queue.name}.max_containers"):
            limits.append(Limit("queue_containers", queue.name, (most, inf, inf)))
    if most := knobs.get(f"queue.{job.queue}.user_max_mb"):
        limits.append(Limit("user_max", job.queue, (most, inf, inf), job.user))
    return limits


def may_run(job: Job, group: list[Tasks], node: Node) -> bool:
    return all(t.may_use(node) and job.may_use(node, t.is_master) for t in group)


def largest(group: list[Tasks]) -> Size:
    return tuple(map(max, zip(*(tasks.peak for tasks in group))))


def places(group: list[Tasks], room: Size, already: int = 0) -> int:
    """How many of `group` a node could take, if it has `already` of their kinds.

    Packing unlike tasks is hard, so all of them are taken to be the largest.
    """
    most = min(tasks.most_per_node or inf for tasks in group) - already
    by_room = (free // need for free, need in zip(room, largest(group)) if need)
    return max(min(most, *by_room), 0)


class Books:
    """What runs, and what has finished, after the events entered so far."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.running: dict[str, Container] = {}
        self.free = {name: node.size for name, node in replay.nodes.items()}
        self.masters: dict[str, Container] = {}
        self.started: Counter[int] = Counter()

    def enter(self, event: Event) -> None:
        _, what, name, serial, is_master, node, mb, vcores = event
        if what == "grant":
            job, tasks, size = self.replay.jobs[name], None, (mb, vcores, 0)
            if not is_master:
                tasks = next(kind for kind in job.tasks if kind.size[0] == mb)
                size = tasks.size
            held = Container(job, self.replay.nodes[node], tasks, size)
            self.running[serial] = held
            self.started[id(tasks)] += 1
            self.free[node] = less(self.free[node], size)
            if is_master:
                self.masters[name] = held
            return
        held, size = self.running[serial], (0, 0, 0)
        if what == "resize":
            size = mb, vcores, held.tasks.size[2] if vcores else 0
        else:
            del self.running[serial]
            self.started[id(held.tasks)] -= what == "preempt"
            if is_master:
                del self.masters[name]
        self.free[node] = less(self.free[node], less(size, held.size))
        held.size = size

    def left(self, tasks: Tasks) -> int:
        return tasks.count - self.started[id(tasks)]

    def wanted(self, job: Job) -> list[Tasks]:
        """What it would start next, all at once: its master, a task or its gang."""
        kinds = [kind for kind in job.tasks if self.left(kind)]
        if kinds and job.master_mb and job.name not in self.masters:
            return [job.master]
        if job.gang:
            return [kind for kind in kinds for _ in range(self.left(kind))]
        return kinds[:1]

    def held_under(
        self, limit: Limit, labels: Collection[str], ignored: Collection[Container] = ()
    ) -> Size:
        """A maximum counts each task at its peak.

        A guest may count where it runs or where it asked, so here it counts in both.
        """
        return limit.measure(
            [
                c.tasks.peak if c.tasks and not limit.user else c.size
                for c in self.running.values()
                if limit.covers(c.job) and c not in ignored
                if c.node.label in labels or c.job.label in labels
            ]
        )

    def has_room(
        self,
        job: Job,
        group: list[Tasks],
        ignored: Collection[Container] = (),
        nodes: Iterable[Node] | None = None,
    ) -> bool:
        """Whether all of `group` could start now on `nodes`, each task at its peak."""
        size, found = largest(group), 0
        for node in self.replay.scenario.nodes if nodes is None else nodes:
            room = self.free[node.name]
            if ignored:
                room = total([room, *(c.size for c in ignored if c.node is node)])
            if not fits(size, room) or not may_run(job, group, node):
                continue
            if all(
                limit.admits(
                    self.held_under(limit, (job.label, node.label), ignored), group
                )
                for limit in limits_on(self.replay, job)
            ):
                found += places(group, room, self.count_on(node, group))
                if found >= len(group):
                    return True
        return False

    def count_on(self, node: Node, kinds: list[Tasks]) -> int:
        ids = set(map(id, kinds))
        return sum(c.node is node and id(c.tasks) in ids for c in self.running.values())
