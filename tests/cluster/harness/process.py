# SPDX-License-Identifier: Apache-2.0
"""Child processes, ports and waiting. Nothing here waits for ever."""

import contextlib
import itertools
import os
import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import Callable, Sequence, TypeVar

T = TypeVar("T")

LOOPBACK = "127.0.0.1"
# Only a failing test waits this long, so it allows for a very busy machine.
TIMEOUT_S = 300

# Below the range from which the kernel numbers outgoing connections.
_ports = itertools.count(20000)


def free_port() -> int:
    while True:
        port = next(_ports)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((LOOPBACK, port))
            return port


def wait_for(what: str, probe: Callable[[], T]) -> T:
    """Returns the probe's first true result. A server may not be up yet."""
    deadline = time.monotonic() + TIMEOUT_S
    while True:
        try:
            if last := probe():
                return last
        except OSError as error:
            last = error
        if time.monotonic() > deadline:
            raise AssertionError(f"no {what} after {TIMEOUT_S} s; last saw {last!r}")
        time.sleep(0.25)


def descendants(pid: int) -> list[int]:
    found = []
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, children.read_text().split()):
                found += [child, *descendants(child)]
    return found


class Process:
    """A child whose output goes to LOG.out and LOG.err."""

    def __init__(self, command: Sequence[object], log: Path, env: dict[str, str]):
        self.out = log.with_suffix(".out")
        self.err = log.with_suffix(".err")
        with self.out.open("w") as out, self.err.open("w") as err:
            self._child = subprocess.Popen(
                [str(word) for word in command],
                cwd=log.parent,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,  # as Hadoop starts its daemons
            )
        self.pid = self._child.pid
        self.stopped = False

    def check_alive(self) -> None:
        assert self._child.poll() is None, self._epitaph()

    def finish(self, status: int = 0) -> str:
        """Waits for it to exit with that status, and returns its output."""
        assert self._child.wait(TIMEOUT_S) == status, self._epitaph()
        return self.out.read_text()

    def send(self, signal_number: int) -> None:
        self._child.send_signal(signal_number)

    def die_of(self, signal_number: int) -> None:
        self.stopped = True
        self.send(signal_number)
        self._child.wait(TIMEOUT_S)

    def terminate(self) -> None:
        self.die_of(signal.SIGTERM)

    def kill(self) -> None:
        """kill -9. Containers have their own sessions, so each is named too."""
        self.stopped = True
        if self._child.poll() is not None:
            return
        self._child.send_signal(signal.SIGSTOP)
        for pid in descendants(self.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._child.kill()
        self._child.wait(TIMEOUT_S)

    def _epitaph(self) -> str:
        tail = self.err.read_text(errors="replace")[-2000:]
        return f"exit status {self._child.returncode}; {self.err} ends:\n{tail}"
