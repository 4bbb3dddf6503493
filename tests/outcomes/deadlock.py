# SPDX-License-Identifier: Apache-2.0
"""Which of the jobs that never finish a scheduler could have saved.

A master starts before the size of its tasks is known, and ends only after them. A
scheduler that runs more than one at a time can thus keep only so much from masters:

- a whole node of each kind that has two or more;
- every other node too, if the masters can do with those kinds;
- half of each limit, or all but one master if that is less; but nothing of a maximum
  where the operator has lifted the limit on masters (maxAMShare=-1).

Any node may later be named by a task that will run nowhere else, and a master must
go somewhere. So those hosts can be kept only from masters that start after the ask,
and have some other node that no such task names and that need not stay whole.

What fits there must run. A job that needs more is excused if, at the end, it really
has no room; and so is one that waits to be admitted behind such jobs.
"""
from __future__ import annotations

from books import Books, Container, fits, largest, limits_on, may_run, places, total
from replay import Replay
from scenario import Job, Node, Tasks

MASTERS_PART = 0.5
# An ask is seen by the next update pass.
PASS_MS = 500


def kinds_of_node(replay: Replay) -> list[list[Node]]:
    kinds: dict[tuple, list[Node]] = {}
    for node in replay.scenario.nodes:
        kinds.setdefault((node.size, node.label, node.disk), []).append(node)
    return list(kinds.values())


def open_to_masters(books: Books) -> list[Node]:
    """Whole nodes that are not the last of their kind."""
    taken = [c.node for c in books.masters.values()]
    kinds = kinds_of_node(books.replay)
    wholes = ([node for node in kind if node not in taken] for kind in kinds)
    return [node for whole in wholes if whole[1:] for node in whole]


def fits_one_of_each(job: Job, group: list[Tasks], kinds: list[list[Node]]) -> bool:
    """Which node of a kind is left free is not known, so any must do."""
    usable = (k for k in kinds if all(may_run(job, group, node) for node in k))
    return sum(places(group, kind[0].size) for kind in usable) >= len(group)


def fits_spared_limits(replay: Replay, job: Job, group: list[Tasks]) -> bool:
    lifted = [
        other
        for other in replay.jobs.values()
        if any(q.settings.get("maxAMShare") == -1 for q in replay.scenario.above(other))
    ]
    for limit in limits_on(replay, job):
        if limit.name == "queue_max" and any(map(limit.covers, lifted)):
            return False
        masters = [j.master for j in replay.jobs.values() if j.master_mb]
        one = limit.measure([largest(masters)] if masters else [])
        part = [min(most, 1 << 40) * MASTERS_PART for most in limit.most]
        if not limit.admits((max(one[0], part[0]), max(one[1], part[1]), 0), group):
            return False
    return True


def granted_ms(replay: Replay, job: Job) -> int:
    """When its last master started."""
    masters = (e for e in replay.events if e.is_master and e.what == "grant")
    return max((e.ms for e in masters if e.job == job.name), default=job.start_ms)


def could_keep_off(books: Books, master: Container, job: Job) -> bool:
    """Whether it started once `job` was known to wait, and would fit elsewhere."""
    replay = books.replay
    named = {
        h for j in replay.jobs.values() for t in j.tasks if t.strict for h in t.hosts
    }
    others = open_to_masters(books) + [c.node for c in books.masters.values()]
    asked_ms = granted_ms(replay, job) + job.delay_ms
    return granted_ms(replay, master.job) > asked_ms + PASS_MS and any(
        fits(master.size, books.free[node.name])
        and may_run(master.job, [master.job.master], node)
        for node in others
        if node.name not in named
    )


def what_masters_took(books: Books, job: Job, group: list[Tasks]) -> str | None:
    """What they should have left for `group`, which has no room; None if nothing."""
    replay = books.replay
    if not fits_spared_limits(replay, job, group):
        return None
    if all(tasks.strict for tasks in group):
        late = [c for c in books.masters.values() if could_keep_off(books, c, job)]
        return "named_host" if books.has_room(job, group, late) else None
    kinds = kinds_of_node(replay)
    twins = [kind for kind in kinds if len(kind) > 1]
    labels = {kind[0].label for kind in twins}
    if fits_one_of_each(job, group, twins):
        nodes = "nodes"
    elif fits_one_of_each(job, group, [k for k in kinds if k[0].label in labels]):
        nodes = "lone_node"
    else:
        return None
    for limit in limits_on(replay, job):
        if not limit.admits(books.held_under(limit, [job.label]), group):
            return limit.name
    return nodes


def masters_have_their_part(books: Books, job: Job) -> bool:
    """Whether those that run may be all that there is a place for, before this one."""
    masters = list(books.masters.values())
    if any(
        limit.covers(c.job) for limit in limits_on(books.replay, job) for c in masters
    ):
        return True
    masters = [c for c in masters if c.node.label == job.label]
    if not masters:
        return False
    size = job.master.size
    held = total([size, *(c.size for c in masters)])
    whole = total(n.size for n in books.replay.scenario.nodes if n.label == job.label)
    return (
        any(c.job.queue == job.queue for c in masters)
        or not fits(held, tuple(amount * MASTERS_PART for amount in whole))
        or not any(fits(size, books.free[c.node.name]) for c in masters)
    )


def queue_is_full(replay: Replay, job: Job, whys: dict[str, dict[str, str]]) -> bool:
    admitted = [replay.jobs[j] for j in whys if whys[j]["reason"] != "queue_apps"]
    return any(
        sum(other.is_in(queue.name) for other in admitted) >= most
        for queue in replay.scenario.above(job)
        if (most := queue.settings.get("maxRunningApps"))
    )


def avoidable(books: Books, job: Job, whys: dict[str, dict[str, str]]) -> str | None:
    """A word for what is wrong with the end of `job`, or None if it is excused."""
    group = books.wanted(job)
    if not group:
        return "never_leaves"
    if whys[job.name]["reason"] == "queue_apps":
        return None if queue_is_full(books.replay, job, whys) else "not_admitted"
    if group[0].is_master:
        if masters_have_their_part(books, job) or not books.has_room(job, group):
            return None
        return "master_has_room"
    if books.has_room(job, group):
        return "has_room"
    taken = what_masters_took(books, job, group)
    return taken and f"masters_fill_{taken}"
