# SPDX-License-Identifier: Apache-2.0
"""Small random traces, in which any feature may meet any other."""
from __future__ import annotations

from random import Random

from scenario import GB, Job, Node, Queue, Scenario, Size, Tasks


class Dice(Random):
    def chance(self, part: float) -> bool:
        return self.random() < part

    def among(self, *choices):
        return self.choice(choices)


def random_queues(dice: Dice, total: Size) -> list[Queue]:
    def part_of_cluster(low: float, high: float) -> Size:
        part = dice.uniform(low, high)
        return (round(total[0] * part / GB) * GB, *(round(n * part) for n in total[1:]))

    def grow(name: str, parent_is_drf: bool) -> list[Queue]:
        depth = name.count(".")
        children = dice.among(*((1, 2, 2, 3), (0, 0, 2), (0,))[depth])
        drf = parent_is_drf and dice.chance(0.7 if depth else 0.4)
        queue = Queue(name, settings={"schedulingPolicy": "drf" if drf else "fair"})
        if depth:
            queue.settings["weight"] = dice.among(1, 1, 1, 1, 0, 0.5, 2, 3)
            if dice.chance(0.2):
                queue.minimum = part_of_cluster(0.1, 0.5)
            if dice.chance(0.2):
                queue.maximum = part_of_cluster(0.5, 0.9)
            if dice.chance(0.05):
                queue.settings["allowPreemptionFrom"] = "false"
            if dice.chance(0.05):
                queue.settings["maxRunningApps"] = 2
        else:
            queue.settings["minSharePreemptionTimeout"] = dice.among(1, 5)
            queue.settings["fairSharePreemptionTimeout"] = dice.among(1, 5)
        if dice.chance(0.5):
            queue.settings["fairSharePreemptionThreshold"] = dice.among(0.5, 0.8, 1, 1)
        if not children and dice.chance(0.5):
            queue.settings["maxAMShare"] = -1
        below = (grow(f"{name}.{letter}", drf) for letter in "abc"[:children])
        return [queue, *(q for subtree in below for q in subtree)]

    return grow("root", True)


def random_tasks(dice: Dice, nodes: list[Node], gb: int, long: bool) -> Tasks:
    """Long tasks make the stretches in which nothing arrives or ends."""
    gpus = int(any(node.size[2] for node in nodes) and dice.chance(0.2))
    sizes = [(gb * GB, dice.among(1, 1, 1, 2, 4), gpus)]
    while len(sizes) < 3 and dice.chance(0.2):
        sizes.append((dice.among(1, 2, 4, 6) * GB, dice.among(1, 1, 2, 4), gpus))
    times = [dice.randint(2000, 40000) for _ in sizes]
    if long:
        times[-1] = dice.randint(400_000, 700_000)
    tasks = Tasks(dice.among(1, 1, 2, 3, 4, 6, 12), list(zip(times, sizes)))
    if dice.chance(0.25):
        tasks.hosts = [node.name for node in dice.sample(nodes, dice.randint(1, 2))]
        tasks.strict = dice.chance(0.3)
    return tasks


def random_job(dice: Dice, name: str, queue: str, nodes: list[Node]) -> Job:
    long = dice.chance(0.6)
    sizes = {dice.among(1, 1, 1, 2, 2, 3, 4, 7) for _ in range(dice.among(1, 1, 2))}
    job = Job(
        name,
        queue,
        dice.randrange(dice.among(2000, 60000, 60000)),
        [random_tasks(dice, nodes, gb, long) for gb in sorted(sizes)],
        master_mb=dice.among(0, 0, 0, 1, 1, 2) * GB,
        gang=dice.chance(0.25),
        priority=dice.among(0, 0, 0, 0, 1, 5, 20),
        user=dice.among("u0", "u1"),
    )
    if job.gang:
        for tasks in job.tasks:
            tasks.count = min(tasks.count, dice.randint(2, 6))
    elif job.master_mb and dice.chance(0.5):
        job.delay_ms = dice.randint(1000, 10000)
    if dice.chance(0.2):
        longest = max(sum(ms for ms, _ in tasks.phases) for tasks in job.tasks)
        job.limit_ms = int(longest * dice.among(0.5, 1.1, 2.5))
    return job


def constrain(dice: Dice, nodes: list[Node], jobs: list[Job]) -> None:
    for node in nodes:
        node.disk = dice.among("hdd", "ssd")
    for tasks in (tasks for job in jobs for tasks in job.tasks):
        tasks.disk = dice.among("", "", "hdd", "ssd")
        tasks.most_per_node = dice.among(0, 0, 1, 2)


def label(dice: Dice, nodes: list[Node], jobs: list[Job]) -> None:
    lends = {"": False, "x": dice.chance(0.7), "y": dice.chance(0.3)}
    for node in nodes:
        node.label = dice.among("", "", "x", "x", "y")
        node.lends = lends[node.label]
    for job in jobs:
        job.label = dice.choice(["", *(node.label for node in nodes)])


def limit(dice: Dice, scenario: Scenario) -> None:
    """Limits on users and on containers. A user's is at times too high to bind."""
    for queue in scenario.queues[1:]:
        if dice.chance(0.3):
            most = dice.among(2, 3, 4, 8, 16)
            scenario.knobs[f"queue.{queue.name}.max_containers"] = most
    for leaf in leaves_of(scenario.queues):
        if dice.chance(0.5):
            most = dice.among(4, 8, 16, 1000, 1000) * GB
            scenario.knobs[f"queue.{leaf}.user_max_mb"] = most
            if dice.chance(0.4):
                scenario.knobs[f"queue.{leaf}.policy"] = "fifo"


def leaves_of(queues: list[Queue]) -> list[str]:
    parents = {queue.name.rpartition(".")[0] for queue in queues}
    return [queue.name for queue in queues if queue.name not in parents]


def random_models(dice: Dice) -> list[Size]:
    return [
        (dice.among(4, 8, 8, 16) * GB, dice.among(4, 8, 16), dice.among(0, 0, 0, 2))
        for _ in range(dice.randint(1, 3))
    ]


def without_jobs(dice: Dice, sizes: list[Size]) -> Scenario:
    nodes = [Node(f"n{i}", f"r{dice.randrange(2)}", s) for i, s in enumerate(sizes)]
    queues = random_queues(dice, tuple(map(sum, zip(*sizes))))
    knobs: dict[str, object] = {"sched.half_life_ms": dice.among(0, 2000, 5000, 30000)}
    if dice.chance(0.8):
        knobs["preempt.enabled"] = 1
        knobs["preempt.grace_ms"] = dice.among(0, 3000, 15000)
        knobs["preempt.utilization"] = dice.among(0, 0.8)
    for leaf in leaves_of(queues):
        if dice.chance(0.3):
            knobs[f"queue.{leaf}.policy"] = dice.among(
                "priority", "priority", "fifo", "deadline"
            )
        if dice.chance(0.1):
            knobs[f"queue.{leaf}.per_user"] = 1
    return Scenario(nodes, queues, [], knobs, unskipped_ms=150_000)


def mixed(dice: Dice) -> Scenario:
    models = random_models(dice)
    scenario = without_jobs(dice, dice.choices(models, k=dice.randint(2, 6)))
    nodes, jobs, leaves = scenario.nodes, scenario.jobs, leaves_of(scenario.queues)
    for i in range(dice.randint(2, 10)):
        jobs.append(random_job(dice, f"j{i}", dice.choice(leaves), nodes))
    if dice.chance(0.1):
        scenario.unskipped_ms = 1_500_000
    if dice.chance(0.25):
        constrain(dice, nodes, jobs)
    if dice.chance(0.3):
        label(dice, nodes, jobs)
        if dice.chance(0.5):
            scenario.knobs[f"partition.x.queue.{dice.choice(leaves)}.weight"] = 3
    if dice.chance(0.25):
        limit(dice, scenario)
    return scenario


def burst(dice: Dice) -> Scenario:
    """Many masters start before any asks. Every node has a twin, to leave free."""
    sizes = [m for m in random_models(dice) for _ in range(dice.randint(2, 3))]
    scenario = without_jobs(dice, sizes)
    leaves = leaves_of(scenario.queues)
    leaves = dice.sample(leaves, dice.randint(1, len(leaves)))
    users = [f"u{i}" for i in range(dice.among(1, 1, 2, 5))]
    if dice.chance(0.5):
        scenario.knobs.pop("preempt.enabled", None)
    if dice.chance(0.2):
        for node in scenario.nodes:
            if node.size == sizes[0]:
                node.label, node.lends = "x", True
    eighths = dice.among((1,), (1, 2), (1, 2, 4, 5, 7, 8), (5, 7))
    for i in range(dice.randint(2, 4) * len(sizes)):
        node = dice.choice(scenario.nodes)
        gpus = dice.randint(0, node.size[2])
        size = node.size[0] * dice.choice(eighths) // 8, dice.among(1, 1, 2, 4), gpus
        scenario.jobs.append(
            Job(
                f"j{i}",
                dice.choice(leaves),
                dice.randrange(3000),
                [Tasks(dice.randint(1, 3), [(dice.randint(2000, 10000), size)])],
                master_mb=dice.among(1, 1, 2) * GB,
                user=dice.choice(users),
                label=node.label,
                delay_ms=dice.randint(5000, 10000),
            )
        )
    if dice.chance(0.5):
        limit(dice, scenario)
    return scenario
