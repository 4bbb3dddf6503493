# SPDX-License-Identifier: Apache-2.0
"""A cluster's nodes, in a process of their own. They time their heartbeats."""
import collections
import gc
import itertools
import multiprocessing
import signal
import time
from multiprocessing.connection import Connection

from client import HEADER, Client, frame
from leftmost_pb2 import Notice, Reply, Request

STEP_S = 0.002
ROUND_S = 2  # in which each node beats, and one of its tasks ends
REPORT = {"memory_mb": 30 * 1024, "cpu": 0.5}


def exchange(client: Client, frames: list[bytes]) -> list[Reply]:
    """Like Client.batch(), but a refusal is a reply like any other."""
    client.socket.sendall(b"".join(frames))
    sizes = (HEADER.unpack(client.read(HEADER.size))[0] for _ in frames)
    return [Reply.FromString(client.read(size)) for size in sizes]


def release(container: int) -> bytes:
    return frame(Request(release={"container": container, "finished": True}))


def beat(path: str, running: list[list[int]], pipe: Connection) -> None:
    """Answers each time in the pipe with the longest wait that ended after it."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.disable()
    client, nodes = Client(path), range(len(running))
    tasks = collections.defaultdict(collections.deque)
    tasks.update(enumerate(map(collections.deque, running)))
    beats = [
        (
            frame(Request(report_use={"node": node, **REPORT})),
            frame(Request(heartbeat={"node": node})),
        )
        for node in nodes
    ]
    poll, turns = frame(Request(poll={})), itertools.cycle(nodes)
    doomed, waits = [], []
    while True:
        frames = [poll, *map(release, doomed[-64:])]
        del doomed[-64:]
        for node in itertools.islice(turns, int(len(nodes) * STEP_S / ROUND_S) or 1):
            if tasks[node]:
                frames.append(release(tasks[node].popleft()))
            frames += beats[node]
        start = time.monotonic()
        replies = exchange(client, frames)
        end = time.monotonic()
        waits.append((end, end - start))
        doomed += (n.container for n in replies[0].notices if n.type == Notice.KILL)
        for grant in (grant for reply in replies for grant in reply.grants):
            if not grant.master:
                tasks[grant.node].append(grant.container)
        if pipe.poll():
            since = pipe.recv()
            pipe.send(max(wait for ended, wait in waits if ended >= min(since, end)))
            waits.clear()
        time.sleep(max(start + STEP_S - time.monotonic(), 0))


class Pulse:
    def __init__(self, path: str, running: list[list[int]]) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.Process(
            target=beat, args=(path, running, theirs), daemon=True
        )
        self.process.start()
        theirs.close()

    def longest_ms(self, since: float) -> float:
        self.pipe.send(since)
        return 1000 * self.pipe.recv()

    def stop(self) -> None:
        self.process.terminate()
        self.process.join()
