# SPDX-License-Identifier: Apache-2.0
"""What must hold of every run. A judge returns the first fault, or None."""
from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import zip_longest
from typing import Callable, Collection, Iterator, NamedTuple

from books import Books, Container, fits, limits_on, may_run, total
from deadlock import avoidable, open_to_masters
from replay import Replay, whys_of
from scenario import Job, Node, Tasks

# Ten rounds of the longest timeout and grace.
SETTLED_MS = 200_000
# The kill, and a heartbeat of each node.
HANDOVER_MS = 2_500
# Both delays, and a heartbeat.
LOCALITY_MS = 7_000
# Far longer than any wait for locality.
IDLE_MS = 30_000
# Each costs a run of the simulator.
MOST_QUESTIONS = 2
# How much of its share a backlog must hold on average, less one of its tasks.
NEAR_SHARE = 0.85
# How full backlogs must keep their nodes. Holds and odd sizes leave some room idle.
BUSY = 0.75

# Limits that events do not show.
ADMISSION = "queue_apps", "master_share"
# Words with which "why" names a hold, where its reason could be any lack of room.
HOLDS = "held first", " kept", "will grow", "too little"
LIMITS = "queue_max", "queue_containers", "user_max"


class Fault(NamedTuple):
    """`kind` is a word by which like faults are counted together."""

    kind: str
    text: str


def told(why: dict[str, str]) -> str:
    return f"{why['job']} in {why['queue']}, {why['reason']}: {why['text']}"


def kills_stop(replay: Replay) -> Fault | None:
    """With no arrivals and no finishes, kills stop."""
    changes = [job.start_ms for job in replay.scenario.jobs]
    changes += [event.ms for event in replay.events if event.what == "finish"]
    changes.sort()
    late: dict[int, set[int]] = {}
    for event in replay.events:
        if event.what == "preempt":
            calm = changes[bisect_right(changes, event.ms) - 1]
            if event.ms > calm + SETTLED_MS:
                late.setdefault(calm, set()).add(event.ms)
    for calm, times in late.items():
        # A time limit that runs out, or a hold that lapses, may call for one more.
        if len(times) > 3:
            return Fault(
                "loop", f"all is calm from {calm} ms; kills go on to {max(times)}"
            )
    return None


def kills_have_a_use(replay: Replay) -> Fault | None:
    """The room of every kill goes to the job that it was made for, unless that goes."""
    times = [event.ms for event in replay.events]
    for kill in replay.kills:
        first = bisect_left(times, kill.ms)
        after = replay.events[first : bisect_right(times, kill.ms + HANDOVER_MS)]
        # Nobody can foresee an end or a change of phase just after the kill.
        freed = {e.node for e in after if e.what in ("preempt", "finish", "resize")}
        job = replay.jobs[kill.beneficiary]
        # Room under a limit can be used on any node.
        anywhere = bool(limits_on(replay, job))
        gone = any(
            e.job == job.name and e.what == "preempt" and e.is_master for e in after
        )
        if not gone and not any(
            event.job == job.name
            and event.what in ("grant", "resize")
            and (anywhere or event.node in freed)
            for event in after
        ):
            return Fault(kill.cause, f"{kill} gives it nothing")
    return None


def priority_is_safe(replay: Replay) -> Fault | None:
    """Within a leaf, nothing takes from a higher priority."""
    for kill in replay.kills:
        loser, winner = replay.jobs[kill.job], replay.jobs[kill.beneficiary]
        if (
            loser.queue == winner.queue
            and loser.priority > winner.priority
            and kill.cause not in ("overrun", "guest", "deadlock")
        ):
            return Fault(kill.cause, f"{kill} takes from a higher priority")
    return None


def constraints_hold(replay: Replay) -> Fault | None:
    """Nothing starts against a label or a rule, or overfills a node or a limit."""
    books = Books(replay)
    limits = {name: limits_on(replay, job) for name, job in replay.jobs.items()}
    # Where a guest counts is the scheduler's choice.
    lends = any(node.lends for node in replay.scenario.nodes)
    for event in replay.events:
        books.enter(event)
        if min(books.free[event.node]) < 0:
            return Fault("node", f"{event} overfills its node")
        if event.what != "grant":
            continue
        held = books.running[event.container]
        job, node, tasks = held.job, held.node, held.tasks
        if not job.may_use(node, event.is_master):
            return Fault("partition", f"{event} is in the wrong partition")
        if tasks and (
            not tasks.may_use(node)
            or tasks.most_per_node
            and books.count_on(node, [tasks]) > tasks.most_per_node
        ):
            return Fault("rule", f"{event} breaks a constraint")
        for limit in () if lends else limits[job.name]:
            new = [
                c
                for c in books.running.values()
                if c is held or job.gang and c.job is job
            ]
            if not limit.admits(
                books.held_under(limit, [job.label], new), [tasks or job.master]
            ):
                return Fault(limit.name, f"{event} passes the limit of {limit.queue}")
    return None


def jobs_finish(replay: Replay) -> Fault | None:
    """Every job finishes that would alone, if a scheduler could see to that."""
    if replay.scenario.until_ms:
        return None
    for failure in replay.summary["failed"]:
        job = replay.jobs[failure["job"]]
        if all(Books(replay).has_room(job, [tasks]) for tasks in job.tasks):
            return Fault("refused", f"{job.name}: {failure['text']}")
    whys = whys_of(replay.summary)
    books = Books(replay)
    for event in replay.events if whys else ():
        books.enter(event)
    for container in books.running.values():
        if container.tasks:
            return Fault("task_never_ends", told(whys[container.job.name]))
    # Those that have started come first: the rest may only be waiting for them.
    for name in sorted(whys, key=lambda name: name not in books.masters):
        if kind := avoidable(books, replay.jobs[name], whys):
            return Fault(kind, told(whys[name]))
    return None


def lulls(replay: Replay, least_ms: int) -> Iterator[tuple[int, Books, list[Job]]]:
    """Each stretch with no event: its start, the books, and the jobs that wait."""
    books, entered = Books(replay), 0
    events = replay.events
    failed = {failure["job"] for failure in replay.summary["failed"]}
    for i in range(1, len(events)):
        ms = events[i - 1].ms
        if events[i].ms - ms > least_ms:
            for event in events[entered:i]:
                books.enter(event)
            entered = i
            jobs = (j for j in replay.jobs.values() if j.name not in failed)
            yield ms, books, [j for j in jobs if j.start_ms <= ms and books.wanted(j)]


def names_a_hold(why: dict[str, str]) -> bool:
    if "held first for other work" in why["text"]:
        return True
    if why["reason"] in ("gang_room", *LIMITS):
        return any(word in why["text"] for word in HOLDS)
    return why["reason"] == "reserved"


def growing(books: Books) -> list[Node]:
    """The nodes whose free room may be promised to a later phase."""
    return [c.node for c in books.running.values() if c.tasks and c.tasks.phases[1:]]


def is_not_admitted(
    books: Books, job: Job, why: dict[str, str], leaving: Collection[Container] = ()
) -> bool:
    """Masters take only a part of each limit, and leave one node of a kind whole."""
    group = books.wanted(job)
    if not group[0].is_master or why["reason"] in ADMISSION:
        return why["reason"] in ADMISSION
    if why["reason"] in LIMITS:
        return bool(books.masters)
    promised = growing(books)
    nodes = [node for node in open_to_masters(books) if node not in promised]
    return (
        bool(books.running)
        and "sched.master_nodes" in why["text"]
        and not books.has_room(job, group, leaving, nodes)
    )


def uncontested(books: Books, job: Job, at_ms: int) -> list[Node]:
    """The nodes on which no other job has any reason to hold room."""
    replay = books.replay
    if limits_on(replay, job):
        return []
    promised = growing(books)
    rivals = [
        (other, tasks)
        for other in replay.scenario.jobs
        if other is not job and other.start_ms <= at_ms
        for tasks in books.wanted(other)[:1] + list(filter(books.left, other.tasks))
    ]
    return [
        node
        for node in replay.scenario.nodes
        if node not in promised
        and not any(may_run(other, [tasks], node) for other, tasks in rivals)
    ]


def room_is_used(replay: Replay) -> Fault | None:
    """No room stays idle while something may use it, but for a hold that "why" names.

    A job is owed only its most urgent request.
    That the hold ends is for jobs_finish() to say.
    """
    questions = 0
    for ms, books, waiting in lulls(replay, IDLE_MS + HANDOVER_MS):
        could_run = [job for job in waiting if books.has_room(job, books.wanted(job))]
        arrivals = (job.start_ms for job in replay.scenario.jobs)
        # An arrival may end a hold, and then those who were kept out wait for locality.
        if not could_run or any(
            0 <= ms + IDLE_MS - at < LOCALITY_MS for at in arrivals
        ):
            continue
        whys = replay.whys(ms + IDLE_MS)
        for job in could_run:
            why, group = whys[job.name], books.wanted(job)
            text = f"room is idle from {ms} ms: {told(why)}"
            if is_not_admitted(books, job, why):
                continue
            if not names_a_hold(why):
                return Fault(why["reason"], text)
            if books.has_room(job, group, nodes=uncontested(books, job, ms + IDLE_MS)):
                return Fault("held_for_nobody", text)
        questions += 1
        if questions == MOST_QUESTIONS:
            break
    return None


def spoils_a_peak(
    books: Books, tasks: Tasks, node: Node, leaving: Collection[Container]
) -> bool:
    """Whether a task with phases could not reach its peak beside one more of these."""
    there = [c for c in books.running.values() if c.node is node and c not in leaving]
    phased = [c for c in there if c.tasks and c.tasks.phases[1:]]
    plain = total([tasks.size, *(c.size for c in there if c not in phased)])
    return any(not fits(total([plain, c.tasks.peak]), node.size) for c in phased)


def lent_room_comes_back(replay: Replay) -> Fault | None:
    """With preemption on, guests keep out no job that has none of its partition."""
    scenario = replay.scenario
    if "preempt.enabled" not in scenario.knobs or not any(
        n.lends for n in scenario.nodes
    ):
        return None
    for ms, books, waiting in lulls(replay, 2 * IDLE_MS):
        guests = [
            c
            for c in books.running.values()
            if c.job.label != c.node.label
            and all(
                "allowPreemptionFrom" not in q.settings for q in scenario.above(c.job)
            )
        ]
        waiting = [job for job in waiting if job.label]
        # Where several wait, shares decide between them.
        for job in waiting if len(waiting) == 1 else ():
            group = books.wanted(job)
            nodes = [
                node
                for node in scenario.nodes
                if job.gang or not spoils_a_peak(books, group[0], node, guests)
            ]
            if books.has_room(job, group, guests, nodes) > books.has_room(job, group):
                why = replay.whys(ms + 2 * IDLE_MS)[job.name]
                if not is_not_admitted(books, job, why, guests):
                    return Fault("guests", f"from {ms} ms they keep out {told(why)}")
    return None


def is_plain(tasks: Tasks) -> bool:
    return not (tasks.hosts or tasks.disk or tasks.most_per_node or tasks.phases[1:])


def first_in_line(replay: Replay, job: Job) -> bool:
    """Whether only its place in a fifo leaf says when its tasks start."""
    knobs, tasks = replay.scenario.knobs, job.tasks[0]
    if knobs.get(f"queue.{job.queue}.policy") != "fifo":
        return False
    if f"queue.{job.queue}.per_user" in knobs or job.gang or job.tasks[1:]:
        return False
    for limit in limits_on(replay, job):
        jobs = [other for other in replay.scenario.jobs if limit.covers(other)]
        all_mb = sum(
            j.master_mb + sum(t.count * t.peak[0] for t in j.tasks) for j in jobs
        )
        if limit.user and all_mb > limit.most[0]:
            return False
    return is_plain(tasks) and all(kill.job != job.name for kill in replay.kills)


def fifo_holds(replay: Replay) -> Fault | None:
    """In a fifo leaf, no task takes room that an earlier job was already asking for.

    A later job may still take it as a gang, by backfilling, or for a master. With
    preemption, room that a task will grow into is open only to those that can pause.
    """
    preempts = "preempt.enabled" in replay.scenario.knobs
    for first in replay.scenario.jobs:
        if not first_in_line(replay, first):
            continue
        grants = [e for e in replay.events if e.job == first.name and e.what == "grant"]
        if not grants or grants[-1].is_master:
            continue
        asks_ms = (grants[0].ms if first.master_mb else first.start_ms) + first.delay_ms
        for event in replay.events:
            later = replay.jobs[event.job]
            if (
                event.what == "grant"
                and event.ms < grants[-1].ms - HANDOVER_MS
                and (later.queue, later.label) == (first.queue, first.label)
                and later.start_ms > asks_ms
                and later.priority <= first.priority
                and not (event.is_master or later.gang or later.limit_ms)
                and any(
                    tasks.size[0] == event.memory_mb
                    and fits(first.tasks[0].size, tasks.size)
                    and not (preempts and tasks.phases[1:])
                    for tasks in later.tasks
                )
            ):
                limited = any(limit.user for limit in limits_on(replay, first))
                kind = "with_user_limit" if limited else "plain"
                return Fault(kind, f"{event} goes before {first.name}")
    return None


def shares_are_reached(replay: Replay) -> Fault | None:
    """Queues with steady backlogs keep their nodes busy, and come near their shares."""
    owed, until_ms = replay.scenario.owed, replay.scenario.until_ms
    if not owed or not owed.shares:
        return None
    pool = {node.name for node in owed.pool}
    mean_mb: Counter[str] = Counter()
    for event in replay.events:
        if event.node in pool:
            part = min((until_ms - event.ms) / (until_ms - owed.steady_ms), 1)
            mb = event.memory_mb if event.what == "grant" else -event.memory_mb
            mean_mb[replay.jobs[event.job].queue] += mb * part
    used_mb = sum(mean_mb.values())
    busy = used_mb / total(node.size for node in owed.pool)[0]
    if busy < BUSY:
        return Fault("idle", f"backlogs keep their nodes only {busy:.0%} busy")
    for queue, share in owed.shares.items():
        task_mb = max(
            j.tasks[0].size[0] for j in replay.jobs.values() if j.queue == queue
        )
        if mean_mb[queue] < NEAR_SHARE * share * used_mb - task_mb:
            held = mean_mb[queue] / used_mb
            return Fault(
                owed.what, f"{queue} holds {held:.0%}, and is owed {share:.0%}"
            )
    return None


def nobody_starves(replay: Replay) -> Fault | None:
    """A job for which room could be made has finished when it is due."""
    owed = replay.scenario.owed
    for name, due_ms in owed.due_ms.items() if owed else ():
        ends = [e.ms for e in replay.events if e.job == name and e.what == "finish"]
        if sum(ms <= due_ms for ms in ends) < replay.jobs[name].tasks[0].count:
            why = whys_of(replay.summary).get(name)
            return Fault(owed.what, f"at {due_ms} ms, {told(why) if why else name}")
    return None


def scarce_nodes_are_spared(replay: Replay) -> Fault | None:
    """Work that has room on plain nodes runs there, and not on scarce ones."""
    owed = replay.scenario.owed
    for name, nodes in owed.keeps_off.items() if owed else ():
        grants = [e for e in replay.events if e.job == name and e.what == "grant"]
        for event in grants:
            if replay.nodes[event.node] in nodes:
                return Fault(owed.what, f"{event}, though plain nodes have room")
        if len(grants) < replay.jobs[name].tasks[0].count:
            return Fault("waits", f"{name} waits, though plain nodes have room")
    return None


def skipping_changes_nothing(replay: Replay) -> Fault | None:
    """The simulator, which skips idle time, decides as a host that never skips."""
    until_ms = replay.scenario.unskipped_ms
    if not until_ms:
        return None
    skipped = [event for event in replay.events if event.ms <= until_ms]
    for ours, theirs in zip_longest(skipped, replay.events_without_skipping(until_ms)):
        if ours != theirs:
            return Fault("differs", f"{ours}, but with --no-skip, {theirs}")
    return None


Judge = Callable[[Replay], "Fault | None"]

JUDGES: dict[str, Judge] = {
    judge.__name__: judge
    for judge in (
        kills_stop,
        kills_have_a_use,
        priority_is_safe,
        constraints_hold,
        jobs_finish,
        room_is_used,
        lent_room_comes_back,
        fifo_holds,
        shares_are_reached,
        nobody_starves,
        scarce_nodes_are_spared,
        skipping_changes_nothing,
    )
}
