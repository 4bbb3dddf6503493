# SPDX-License-Identifier: Apache-2.0
"""Writes recordings from the schema alone, as another program would."""
import json
import subprocess
import zlib
from pathlib import Path

from google.protobuf.internal.encoder import _VarintBytes
from harness import BIN, TEXT, DaemonTest
from recording_pb2 import Record

BEGIN_MS = 1_772_330_400_000  # 2026-03-01 02:00:00 UTC
TASK = [1024, 1]
DATA = Path(__file__).parent / "data"
NAMED = set("app node host rack queue user outcome cause beneficiary reason".split())
NAMED.add("partition")


class Tape:
    """One file. Times are seconds from BEGIN_MS, and are put in order on saving."""

    def __init__(self, at: float = 0, **header: object) -> None:
        self.events: list[tuple[float, str, dict, bool]] = []
        self.add(at, "header", **header)
        self.containers = 0
        self.clock = lambda at: at

    def add(self, at: float, kind: str, restated: bool = False, **fields) -> None:
        self.events.append((at, kind, fields, restated))

    def nodes(self, count: int, slots: int, at: float = 0, **more) -> None:
        for i in range(count):
            place = {"node": f"n{i}", "host": f"h{i}", "rack": f"/r{i % 2}"}
            self.add(at, "node", capacity=[1024 * slots, slots], **place, **more)

    def ask(self, at: float, app: str, total: int, **more) -> None:
        self.add(at, "ask", app=app, total=total, size=TASK, **more)

    def run(self, app: str, start: float, end: float, node: int = 0, **how) -> None:
        self.containers += 1
        which = {"app": app, "container": self.containers}
        master = how.pop("master", False)
        self.add(start, "start", node=f"n{node}", size=TASK, master=master, **which)
        self.add(end, "end", **which, **how)

    def save(self, path: Path, version: int = 2, more: bool = False) -> Path:
        """Sets `ends` to the offset that follows each record."""
        ids: dict[str, int] = {}
        out = bytearray(b"leftmost recording %d\n" % version)
        checksum = zlib.crc32(out)
        self.ends = []

        def put(record: Record) -> None:
            nonlocal checksum
            framed = _VarintBytes(record.ByteSize()) + record.SerializeToString()
            checksum = zlib.crc32(framed, checksum)
            out.extend(framed + (checksum.to_bytes(4, "little") * (version > 1)))
            self.ends.append(len(out))

        def name(text: str) -> int:
            if text not in ids:
                ids[text] = len(ids) + 1
                put(Record(name={"id": ids[text], "text": text}))
            return ids[text]

        for at, kind, fields, restated in sorted(self.events, key=lambda e: e[0]):
            fields = dict(fields)
            for key, value in fields.items():
                if key in NAMED:
                    fields[key] = name(value)
                elif key in ("hosts", "racks"):
                    fields[key] = [name(text) for text in value]
            time_ms = BEGIN_MS + round(self.clock(at) * 1000)
            put(Record(time_ms=time_ms, restated=restated, **{kind: fields}))
        if version > 1:
            put(Record(time_ms=time_ms, close={"more": more}))
        path.write_bytes(out)
        return path


class TapeTest(DaemonTest):
    def save(self, *tapes: Tape, version: int = 2) -> Path:
        folder = self.folder / "recording"
        folder.mkdir(exist_ok=True)
        for i, tape in enumerate(tapes):
            tape.save(folder / f"{i}.lmrec", version, more=tape is not tapes[-1])
        return folder

    def both(self, *words: object) -> tuple[dict, str]:
        """Returns the JSON, and the warnings."""
        command = [BIN / "leftmost", *map(str, words), "--json"]
        result = subprocess.run(command, timeout=120, **TEXT)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout), result.stderr

    def outcome(self, *words: object) -> tuple[dict | None, str]:
        """Returns what was recorded, or None if it is refused, and the messages."""
        command = [BIN / "leftmost", "sim", *map(str, words), "--json"]
        result = subprocess.run(command, timeout=120, **TEXT)
        self.assertIn(result.returncode, (0, 1), result.stderr)
        figures = None if result.returncode else json.loads(result.stdout)["recorded"]
        return figures, result.stderr


def queue(side: dict, name: str) -> dict:
    (found,) = (q for q in side["queues"] if q["name"] == name)
    return found
