# SPDX-License-Identifier: Apache-2.0
"""Random traces that are built so that what each job is owed is beyond doubt."""
from __future__ import annotations

from math import ceil

from mixes import Dice
from scenario import GB, Job, Node, Owed, Queue, Scenario, Tasks

NODE_GB = 16
HOUR_MS = 3_600_000
# For what could start at the next heartbeat, or after its wait for locality.
PROMPT_MS = 30_000
# For what could start after the timeout and the grace, which take 20 s.
PREEMPTED_MS = 120_000
PREEMPT = {"preempt.enabled": 1, "preempt.utilization": 0}


def some_nodes(prefix: str, count: int, gpus: int = 0, **fields) -> list[Node]:
    size = NODE_GB * GB, 16, gpus
    return [Node(f"{prefix}{i}", "r0", size, **fields) for i in range(count)]


def some_tasks(count: int, gb: int, ms: int, gpus: int = 0, **fields) -> Tasks:
    return Tasks(count, [(ms, (gb * GB, 1, gpus))], **fields)


def stream(dice: Dice, slots: int, gb: int, until_ms: int, **fields) -> Tasks:
    """Enough to keep `slots` busy. They end one by one, so room frees in scraps."""
    counts = [1] * slots + [ceil(slots / 4)] * (until_ms // 8000)
    batches = [(count, dice.randint(20_000, 60_000)) for count in counts]
    return some_tasks(sum(counts), gb, 0, batches=batches, **fields)


def flat_queues(**weights: float) -> list[Queue]:
    starved = {"fairSharePreemptionTimeout": 5, "fairSharePreemptionThreshold": 1}
    leaves = (Queue(f"root.{q}", settings={"weight": w}) for q, w in weights.items())
    return [Queue("root", settings=starved), *leaves]


def backlogs(dice: Dice) -> Scenario:
    """Each queue wants the whole cluster throughout, so it is owed its weight's part.

    The first fills the cluster with small tasks before the others come.
    """
    until_ms, nodes = 600_000, some_nodes("n", dice.randint(10, 20))
    weights = {q: dice.among(1, 1, 1, 2) for q in "abc"[: dice.among(2, 2, 3)]}
    style = dice.among("sizes", "many_jobs")
    jobs = []
    for q in weights:
        start_ms = dice.randint(30_000, 60_000) if jobs else 0
        if q == "b" and style == "many_jobs":
            hosts = dice.among([], [nodes[0].name], [nodes[0].name])
            gb, master_mb = dice.among(1, 1, 2), dice.among(1, 2, 2) * GB
            for i in range(5 * len(nodes)):
                tasks = some_tasks(150, gb, dice.randint(20_000, 40_000), hosts=hosts)
                jobs.append(Job(f"b{i}", "root.b", start_ms, [tasks], master_mb))
        else:
            gb = dice.among(2, 3, 4, 4, 8) if jobs else dice.among(1, 1, 2)
            tasks = stream(dice, len(nodes) * NODE_GB // gb, gb, until_ms)
            jobs.append(Job(q, f"root.{q}", start_ms, [tasks]))
    owed = Owed(style, parts(weights), nodes, steady_ms=300_000)
    return Scenario(nodes, flat_queues(**weights), jobs, {}, 0, until_ms, owed)


def parts(weights: dict[str, int]) -> dict[str, float]:
    return {f"root.{q}": w / sum(weights.values()) for q, w in weights.items()}


def growth(dice: Dice) -> Scenario:
    """A task is to grow within its share, once another queue's have grown first."""
    nodes = some_nodes("n", dice.randint(3, 6))
    small, large = (GB, 1, 0), (dice.among(4, 6, 8) * GB, 1, 0)
    phases = [(dice.randint(40_000, 60_000), small), (10_000, large)]
    grower = Job("a", "root.a", 0, [Tasks(dice.randint(1, 2), phases)])
    phases = [(5000, small), (HOUR_MS, (dice.among(2, 3, 5) * GB, 1, 0))]
    hog = Job("b", "root.b", 5000, [Tasks(NODE_GB * len(nodes), phases)])
    due_ms = 70_000 + 2 * PREEMPTED_MS
    owed = Owed("growth", due_ms={"a": due_ms})
    queues = flat_queues(a=1, b=1)
    return Scenario(nodes, queues, [grower, hog], PREEMPT, due_ms, due_ms, owed)


def fifo_line(dice: Dice) -> Scenario:
    """Many users wait in a fifo leaf, mostly under a limit that none reaches."""
    nodes, gb = some_nodes("n", dice.randint(2, 4)), dice.among(2, 4)
    slots = len(nodes) * NODE_GB // gb
    jobs = [Job("first", "root.b", 0, [some_tasks(slots, gb, 40_000)])]
    for i in range(dice.randint(3, 10)):
        tasks = some_tasks(dice.randint(1, slots), gb, dice.randint(10_000, 20_000))
        user = f"u{dice.randrange(8)}"
        jobs.append(Job(f"j{i}", "root.a", 5000 + 2000 * i, [tasks], user=user))
    knobs: dict[str, object] = {"queue.root.a.policy": "fifo"}
    if dice.chance(0.8):
        knobs["queue.root.a.user_max_mb"] = 1000 * GB
    return Scenario(nodes, flat_queues(a=1, b=1), jobs, knobs, 150_000)


def scarce_nodes(dice: Dice) -> Scenario:
    """Plain work would fit in three quarters of the plain nodes, all in one rack."""
    style = dice.among("anywhere", "rack_local", "rule", "borrower", "attribute")
    lender = {"label": "x", "lends": True} if style == "borrower" else {}
    plain = some_nodes("n", dice.randint(4, 8), **lender)
    count, gb, until_ms = dice.randint(1, 3), dice.among(1, 2, 4), 100_000
    jobs, fields = [], {}
    if style == "attribute":
        scarce = some_nodes("s", count, disk="ssd")
        tasks = stream(dice, count * NODE_GB, 1, until_ms, disk="ssd")
        jobs.append(Job("needy", "root.b", 0, [tasks]))
    else:
        scarce = some_nodes("s", count, gpus=4, **lender)
    if style == "rack_local":
        fields = {"hosts": [plain[0].name]}
    elif style == "rule":
        fields = dice.among({"disk": "hdd"}, {"most_per_node": NODE_GB // gb})
    keeps_off = {f"j{i}": scarce for i in range(12)}
    for name in keeps_off:
        tasks = some_tasks(len(plain) * NODE_GB // gb // 16, gb, HOUR_MS, **fields)
        jobs.append(Job(name, "root.a", dice.randint(20_000, 70_000), [tasks]))
    nodes = dice.sample(plain + scarce, len(plain) + count)
    owed = Owed(style, keeps_off=keeps_off)
    return Scenario(nodes, flat_queues(a=9, b=1), jobs, {}, until_ms, until_ms, owed)


def two_pools(dice: Dice) -> Scenario:
    """Some work can use only a part of the nodes."""
    return dice.among(shared_pool, idle_pool, busy_pool)(dice)


def shared_pool(dice: Dice) -> Scenario:
    """Two queues can use only the same few nodes, and the first holds them all."""
    pool = some_nodes("s", dice.randint(3, 5), disk="ssd")
    nodes = pool + some_nodes("n", dice.randint(0, 8))
    weights = {"a": dice.among(1, 1, 2), "b": dice.among(1, 1, 2)}
    jobs = []
    for q, start_ms in ("a", 0), ("b", 30_000):
        tasks = some_tasks(NODE_GB * len(pool), dice.among(1, 2), HOUR_MS, disk="ssd")
        jobs.append(Job(q, f"root.{q}", start_ms, [tasks]))
    owed = Owed("only_usable_nodes", parts(weights), pool, steady_ms=300_000)
    return Scenario(
        nodes, flat_queues(**weights), jobs, PREEMPT, 150_000, 400_000, owed
    )


def idle_pool(dice: Dice) -> Scenario:
    """A gang waits for nodes that another holds. A later job wants only the others."""
    width, jobs = dice.randint(2, 4), []
    nodes = some_nodes("s", width, 4, disk="ssd") + some_nodes("n", 2 * width, 4)
    limit_ms = dice.among(0, 2 * HOUR_MS)
    for name, start_ms in ("running", 0), ("waiting", 10_000):
        tasks = some_tasks(width, 8, HOUR_MS, gpus=4, disk="ssd")
        jobs.append(
            Job(name, "root.a", start_ms, [tasks], gang=True, limit_ms=limit_ms)
        )
    start_ms, queue = dice.randint(20_000, 200_000), dice.among("root.a", "root.b")
    tasks = some_tasks(dice.randint(1, 2 * width), 8, 10_000, gpus=4, disk="hdd")
    jobs.append(Job("late", queue, start_ms, [tasks], gang=dice.chance(0.7)))
    due_ms = start_ms + 10_000 + PROMPT_MS
    owed = Owed("beside_a_gang", due_ms={"late": due_ms})
    return Scenario(nodes, flat_queues(a=1, b=1), jobs, {}, due_ms, due_ms, owed)


def busy_pool(dice: Dice) -> Scenario:
    """A stream keeps every node full, and an idle queue wants one task on a few.

    A node that is held for it empties in the minute that the longest task takes.
    """
    style = dice.among("borrower", "borrower", "gpus", "attribute")
    fields = {"borrower": {"label": "x", "lends": True}, "attribute": {"disk": "ssd"}}
    gpus = 0 if style == "attribute" else 4
    pool = some_nodes("s", dice.randint(1, 2), gpus, **fields.get(style, {}))
    nodes, due_ms = pool + some_nodes("n", dice.randint(2, 4)), 300_000
    wide = stream(dice, NODE_GB * len(nodes), 1, due_ms)
    gb = dice.among(4, 8, 16)
    one = some_tasks(1, gb, 10_000, min(gpus, 1), disk=pool[0].disk)
    late = Job("late", "root.b", dice.randint(60_000, 90_000), [one])
    jobs = [Job("a", "root.a", 0, [wide]), late]
    owed = Owed(f"behind_a_stream_{style}", due_ms={"late": due_ms})
    return Scenario(nodes, flat_queues(a=1, b=1), jobs, {}, 0, due_ms, owed)
