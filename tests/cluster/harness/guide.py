# SPDX-License-Identifier: Apache-2.0
"""Reads Documentation/guide.md, and does what its blocks say."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .hosts import Host, StockPair

SOURCE = Path(__file__).resolve().parents[3]
TEXT = (SOURCE / "Documentation/guide.md").read_text()
FENCE = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")
WHERE = r"On (both hosts|either host|the active host|the standby host)"
FIRST_LINES = {
    "sh": rf"# {WHERE}, as (\w+)(, in leftmost's source folder|, in a folder that .*)?",
    "xml": rf"<!-- {WHERE}, in /etc/hadoop/conf/yarn-site.xml -->",
}


@dataclass
class Block:
    language: str
    where: str
    body: str
    user: str = ""
    in_source: bool = False
    shown: list[str] = field(default_factory=list)  # of its output


def parse(text: str) -> list[Block]:
    """Refuses any block that it could not run."""
    blocks: list[Block] = []
    for language, inside in FENCE.findall(text):
        first, _, body = inside.partition("\n")
        if language == "text":
            blocks[-1].shown += filter(None, inside.splitlines())
            continue
        head = re.fullmatch(FIRST_LINES[language], first)
        assert head, f"this does not say where to run it: {first}"
        blocks.append(Block(language, head[1], body))
        if language == "sh":
            blocks[-1].user = head[2]
            blocks[-1].in_source = "source" in (head[3] or "")
    return blocks


def commands_outside_blocks(text: str) -> list[str]:
    """Indented lines, odd fences, and quoted commands that no block begins with."""
    prose = FENCE.sub("", text)
    lines = [line for block in parse(text) for line in block.body.splitlines()]
    programs = "|".join({line.split()[0] for line in lines if line[0].isalpha()})
    quoted = re.findall(rf"`((?:{programs}|sudo|hadoop|systemctl) [^`]+)`", prose)
    unrun = [q for q in quoted if not any(line.startswith(q) for line in lines)]
    return unrun + re.findall(r"(?m)^(?: {4}|\t| *```| *~~~).*", prose)


def for_fair_scheduler(text: str) -> str:
    """Makes the replacements that the guide's own table asks for."""
    for old, new in re.findall(r"\| `(capacity\S+)` \| `(fair\S+)` \|", text):
        text = text.replace(old, new)
    return text


def shape(line: str) -> str:
    """What is left of a line of output without its figures and its alignment."""
    return " ".join(re.sub(r"\d+(\.\d+)?", "0", line).split())


class Operator:
    """Follows the guide in order, and can leave nothing out."""

    def __init__(self, pair: StockPair, text: str):
        self.pair = pair
        self.left = parse(text)
        self.words: dict[str, str] = {}  # the guide's examples, and their values here

    def follow_through(self, words: str) -> str:
        """Up to the next block that has these words. Returns that one's output."""
        while True:
            block = self.left.pop(0)
            outputs = [self._run(block, host) for host in self._hosts(block.where)]
            if words in block.body:
                return "".join(outputs)

    def _hosts(self, where: str) -> list[Host]:
        """No waiting here: the guide must itself wait until the roles are settled."""
        hosts = list(self.pair.hosts.values())
        if where == "both hosts":
            return hosts
        role = "ACTIVE" if "active" in where else "STANDBY"  # "either" is the standby
        (host,) = (h for h in hosts if self.pair.rms[h.name].ha_state() == role)
        return [host]

    def _run(self, block: Block, host: Host) -> str:
        print(f"on {host.name}:\n{block.body}")
        if block.language == "xml":
            host.set_properties(block.body)
            return ""
        script = block.body
        for example, value in self.words.items():
            script = script.replace(example, value)
        cwd = SOURCE if block.in_source else None
        output = host.shell(script, block.user, cwd).finish()
        print("" if block.in_source else output)
        shapes = set(map(shape, output.splitlines()))
        for line in block.shown:
            assert shape(line) in shapes, f"the guide shows {line!r}, but:\n{output}"
        return output
