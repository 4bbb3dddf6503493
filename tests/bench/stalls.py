# SPDX-License-Identifier: Apache-2.0
"""How long each call and each periodic job of leftmostd holds heartbeats up.

Nodes beat throughout. A job's figure is the longest that any of them waited for
a reply while it ran, as the median of several tries. So it counts every cause:
the lock, the thread that serves heartbeats, the allocator and the kernel.
"""
import argparse
import itertools
import re
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from busy import LEAVES, Busy, anywhere
from client import Client
from harness import until
from leftmost_pb2 import Request
from pulse import Pulse

MOST_MS = 20
STAY_S = 5
GIVE_UP_S = 900

# One that waits for its moment returns when that began, and is tried only once.
Job = Callable[[Busy], float | None]
JOBS: dict[str, Job] = {}


def job(name: str) -> Callable[[Job], Job]:
    return lambda function: JOBS.setdefault(name, function)


def command(words: str) -> None:
    JOBS[f"leftmost {words}"] = lambda c: c.leftmost(*words.split())


def passes(c: Busy, count: int) -> None:
    last = c.call(get_stats={}).stats.updates + count
    until(lambda: c.call(get_stats={}).stats.updates >= last)


def visit(c: Busy, wants: list[dict], **opts: object) -> None:
    """An urgent application for each want comes, outstays a grace, and goes."""
    opts["queue"] = "root.urgent"
    apps = range(c.apps, c.apps + len(wants))
    c.each("add_app", ({"app": app, "user": f"v{app}", **opts} for app in apps))
    c.each("ask", ({"app": app, "wants": [w]} for app, w in zip(apps, wants)))
    time.sleep(STAY_S)
    c.remove_apps(apps)
    passes(c, 2)


def set_knobs(c: Busy, knobs: dict[str, str]) -> None:
    c.call(set_knobs={"settings": [{"name": k, "value": knobs[k]} for k in knobs]})
    c.call(set_knobs={"settings": [{"name": name} for name in knobs]})


def foreign(c: Busy, app: int, count: int) -> list[dict]:
    return [c.foreign(app) for _ in range(count)]


@job("passes")
def plain_passes(c: Busy) -> None:
    passes(c, 4)


@job("the audit")
def audit(c: Busy) -> None:
    c.call(verify={})


@job("the audit, from a client that beats")
def audit_beside_beats(c: Busy) -> None:
    client = Client(c.daemon.socket)
    client.call(heartbeat={"node": 0})
    client.batch([Request(verify={}), Request(list_apps={"explain": True})])
    client.close()


@job("a new recording file")
def new_file(c: Busy) -> None:
    """The recorder begins one when it finds that its file has gone."""
    for path in c.recording.glob("*.lmrec"):
        path.unlink()
    until(lambda: any(c.recording.glob("*.lmrec")))
    passes(c, 3)


@job("the daily totals")
def totals(c: Busy) -> float:
    def stored() -> list[int]:
        return [path.stat().st_mtime_ns for path in c.recording.glob("*/[!.]*")]

    before = stored()
    while stored() == before:
        time.sleep(0.1)
    return time.monotonic() - 1


@job("a reload that changes each leaf's policy")
def reload(c: Busy) -> None:
    for policy in "drf", "fair":
        c.write_queues(policy)
        c.call(reload={})


@job("Configure")
def configure(c: Busy) -> None:
    queues = [{"name": c.leaf(i), "weight": 2} for i in range(c.parents * LEAVES)]
    c.call(configure={"queues": queues})
    c.call(reload={})


@job("setting and saving a weight")
def one_knob(c: Busy) -> None:
    c.leftmost("sysctl", "--save", f"queue.root.p0.weight={1 + next(c.serial) % 2 / 9}")


@job("setting a knob that bears on every application")
def wide_knob(c: Busy) -> None:
    set_knobs(c, {"locality.node_delay_ms": "0", "sched.size_based_weight": "1"})


@job("dividing every leaf by user")
def regroup(c: Busy) -> None:
    leaves = map(c.leaf, range(c.parents * LEAVES))
    set_knobs(c, {f"queue.{leaf}.per_user": "1" for leaf in leaves})


command("status --apps")
command("status --prometheus")
command("top --view apps")
command("top --view nodes")
command("why root")
command("sysctl -a")


@job("each small call")
def small_calls(c: Busy) -> None:
    app, node = {"app": c.apps}, {"node": c.nodes}
    running = foreign(c, c.apps, 3)
    first, second, third = ({"container": r["container"]} for r in running)
    for name, call in [
        ("hello", {}),
        ("ping", {}),
        ("get_mode", {}),
        ("get_knob", {"name": "preempt.enabled"}),
        ("define_resource", {"name": "fpga"}),
        ("define_partition", {"name": "spare"}),
        ("add_app", app | {"queue": c.leaf(0)}),
        ("add_node", c.node(c.nodes, running=running[:1])),
        ("recover", node | {"running": running[1:]}),
        ("get_node", node),
        ("set_attributes", c.attributes(c.nodes)),
        ("resize_node", node | {"capacity": [65536, 64]}),
        ("set_tags", first | {"tags": ["w"]}),
        ("resize", second | {"size": [512, 1]}),
        ("take_back", third),
        ("ask", app | {"wants": [anywhere(100)], "grant_now": True}),
        ("list_apps", app | {"explain": True}),
        ("update", {}),
        ("remove_node", node),
        ("remove_app", app),
    ]:
        c.call(**{name: call})


@job("a tenth of the nodes join, drain, change label and leave")
def many_nodes(c: Busy) -> None:
    nodes = range(c.nodes, c.nodes + c.nodes // 10)
    c.each("add_node", [c.node(n, running=foreign(c, n % c.apps, 32)) for n in nodes])
    c.each("drain_node", ({"node": n, "draining": True} for n in nodes))
    c.each("set_partition", ({"node": n, "partition": "gpu"} for n in nodes))
    c.each("remove_node", ({"node": n} for n in nodes))


@job("a hundred hosts come back in another rack")
def moved_hosts(c: Busy) -> None:
    nodes, rack = range(c.nodes, c.nodes + 100), f"/moved{next(c.serial)}"
    c.each("add_node", (c.node(n, rack=rack) for n in nodes))
    c.each("remove_node", ({"node": n} for n in nodes))


@job("a job with a tenth of the cluster changes, and ends")
def large_app(c: Busy) -> None:
    app, nodes = {"app": c.apps}, range(c.nodes)
    c.add_apps([c.apps])
    c.each("recover", ({"node": n, "running": foreign(c, c.apps, 3)} for n in nodes))
    c.call(ask=app | {"wants": [c.near(nodes, c.nodes)]})
    c.call(blacklist=app | {"places": c.ids[: c.nodes // 2]})
    c.call(move_app=app | {"queue": c.leaf(7), "force": True})
    c.call(set_priority=app | {"priority": 3})
    c.each("hold_app", (app | {"held": held} for held in (True, False)))
    c.call(remove_app=app)


def ask_once(c: Busy, wants: list[dict]) -> None:
    c.add_apps([c.apps])
    c.call(ask={"app": c.apps, "wants": wants, "grant_now": True})
    passes(c, 2)
    c.remove_apps([c.apps])


@job("one ask of ten requests, each for every host")
def wide_ask(c: Busy) -> None:
    ask_once(c, [c.near(range(c.nodes), c.nodes, priority=p) for p in range(10)])


@job("one ask of a request for each node")
def long_ask(c: Busy) -> None:
    hosts = (c.random.choices(range(c.nodes), k=3) for _ in range(c.nodes))
    ask_once(c, [c.near(three, 1, allocation_id=i) for i, three in enumerate(hosts)])


@job("naming as many hosts again")
def name_places(c: Busy) -> None:
    names = [f"n{n}" for n in itertools.islice(c.serial, c.nodes)]
    c.call(name_places={"hosts": names})


@job("a client leaves with its replies unread")
def leaver(c: Busy) -> None:
    client = Client(c.daemon.socket)
    client.call(heartbeat={"node": 0})
    client.socket.sendall(b"\0\0\0\3\xf2\1\0" * 100)  # ListApps
    client.close()
    passes(c, 1)


@job("passes, while rack rules hold nowhere")
def hopeless(c: Busy) -> None:
    rule = {"tag": "db", "least": 1, "rack": True, "any_app": True}
    visit(c, [anywhere(1, tag_rules=[rule])] * 100)


@job("passes, while many have rules of their own")
def own_rules(c: Busy) -> None:
    rules = ({"name": "model", "values": [f"m{i}"]} for i in range(c.nodes))
    visit(c, [anywhere(1, attribute_rules=[r]) for r in rules])


@job("preemption for a gang of a thousand")
def gang(c: Busy) -> None:
    size = c.nodes // 10
    visit(c, [anywhere(size)], gang_size=size)


@job("preemption of a tenth of the cluster, for one job")
def preempt_for_one(c: Busy) -> None:
    visit(c, [anywhere(4 * c.nodes)])


@job("preemption of a tenth of the cluster, for many")
def preempt_for_many(c: Busy) -> None:
    visit(c, [anywhere(100)] * (c.nodes // 25))


def measure(c: Busy, pulse: Pulse, run: Job, tries: int) -> list[float]:
    waits = []
    for _ in range(tries):
        start = time.monotonic()
        moment = run(c)
        time.sleep(0.1)
        waits.append(pulse.longest_ms(moment or start))
        if moment:
            break
    return waits


def describe(c: Busy) -> None:
    s = c.call(get_stats={}).stats
    print(
        f"{s.nodes} nodes, {s.containers} containers, {s.apps} applications,",
        f"{s.queues} queues, {s.pending} pending, {s.entries} entries,",
        f"{s.preempted} preempted",
        flush=True,
    )


def run_jobs(c: Busy, opts: argparse.Namespace) -> bool:
    pulse, met = Pulse(c.daemon.socket, c.load()), True
    describe(c)
    print(f"{'ms that a heartbeat waits, during':58} median  worst")
    for name in filter(opts.only.search, JOBS):
        waits = measure(c, pulse, JOBS[name], opts.tries)
        median = statistics.median(waits)
        verdict = "met" if median <= opts.most_ms else "MISSED"
        print(f"{name:58} {median:6.1f} {max(waits):6.1f}  {verdict}", flush=True)
        met &= median <= opts.most_ms
    describe(c)
    c.call(verify={})
    pulse.stop()
    return met


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10000)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--most-ms", type=float, default=MOST_MS)
    parser.add_argument("--only", type=re.compile, default="", metavar="PATTERN")
    opts = parser.parse_args()
    for signum in signal.SIGALRM, signal.SIGTERM:
        signal.signal(signum, lambda *_: sys.exit("stopped before the end"))
    signal.alarm(GIVE_UP_S)
    with tempfile.TemporaryDirectory() as folder:
        c = Busy(Path(folder), opts.nodes)
        try:
            return run_jobs(c, opts)
        finally:
            c.daemon.stop(signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(not main())
