#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Usage: check.py FOLDER. Finds dead links and unknown knobs in the manual there."""

import re
import sys
from pathlib import Path
from typing import Iterator

ROOT = Path(sys.argv[1])
KNOBS = re.findall(
    r"(?m)^\| `(\S+)`", (ROOT / "Documentation/reference/knobs.md").read_text()
)
BRANCHES = "|".join({knob.split(".")[0] for knob in KNOBS})
KNOWN = re.compile("|".join(re.sub("NAME|LABEL", ".+", re.escape(k)) for k in KNOBS))
NAMED = re.compile(rf"[` ]((?:{BRANCHES})\.[\w.]+)(?=[`=])")


def anchors(page: Path) -> list[str]:
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text().lower())
    return [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def faults(page: Path) -> Iterator[str]:
    for number, line in enumerate(page.read_text().splitlines(), 1):
        for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", line):
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in anchors(target):
                yield f"{page}:{number}: the link to {path}#{anchor} is dead"
        for name in NAMED.findall(line):
            if not KNOWN.fullmatch(name):
                yield f"{page}:{number}: there is no knob {name}"


if __name__ == "__main__":
    pages = ROOT / "README.md", *ROOT.glob("Documentation/**/*.md")
    sys.exit("\n".join(fault for page in pages for fault in faults(page)) or 0)
