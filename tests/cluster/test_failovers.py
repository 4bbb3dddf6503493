# SPDX-License-Identifier: Apache-2.0
"""Each return to standby builds a new scheduler. The old ones must leave nothing."""

import re
from collections import Counter
from pathlib import Path

import pytest
from harness.process import wait_for

ROUND_TRIPS = 10  # of two failovers
# A leak grows with every round trip, and the JVM's own pools come and go by a few.
FEW = ROUND_TRIPS // 2

# jemalloc notes the stack of every allocation, and at exit lists those still live.
HEAP_PROFILE = {
    "LD_PRELOAD": "libjemalloc.so.2",
    "MALLOC_CONF": "prof:true,lg_prof_sample:0,prof_accum:true,prof_final:true",
}
STACK = re.compile(r"@ (.*)\n +t\*: (\d+): \d+ \[(\d+):")
LIBRARY = re.compile(r"(?m)^(\w+)-(\w+) .*/libleftmost-yarn\.so")


def census(rm):
    """Counts threads by name, open files, and gigabytes of address space."""
    proc = Path(f"/proc/{rm.process.pid}")
    names = [path.read_text().strip() for path in proc.glob("task/*/comm")]
    counts = Counter(re.sub(r"\d+", "", name) for name in names)
    counts["threads"] = len(names)
    counts["files"] = len(list(proc.glob("fd/*")))
    status = (proc / "status").read_text()
    counts["gigabytes"] = int(re.search(r"VmSize:\s*(\d+)", status)[1]) >> 20
    return counts


def malloc_blocks(profile):
    """Those allocated under leftmost's code: (never freed, all)."""
    stacks, maps = profile.read_text().split("MAPPED_LIBRARIES:")
    code = [range(int(low, 16), int(high, 16)) for low, high in LIBRARY.findall(maps)]
    ours = [
        (int(live), int(total))
        for stack, live, total in STACK.findall(stacks)
        if any(int(frame, 16) in span for frame in stack.split() for span in code)
    ]
    return sum(live for live, _ in ours), sum(total for _, total in ours)


def activate(cluster, name, app, containers, *options):
    cluster.yarn("rmadmin", "-transitionToActive", *options, name)
    cluster.wait_until_ready()
    wait_for("recovery", lambda: cluster.rm.containers(app) == containers)
    assert set(cluster.running(app)) == containers
    cluster.rm.check_books()


@pytest.mark.cluster(failover="manual", rm1_env=HEAP_PROFILE)
def test_twenty_failovers_leak_nothing(cluster):
    app = cluster.submit("Filler", 12, 0)
    cluster.wait_for_containers(app, 10)
    containers = set(cluster.running(app))
    rm1 = cluster.rm

    counts = []
    for _ in range(ROUND_TRIPS):
        for name in ("rm2", "rm1"):
            cluster.yarn("rmadmin", "-transitionToStandby", cluster.rm.name)
            activate(cluster, name, app, containers)
        counts.append(wait_for("census", lambda: census(rm1)))
        print({key: counts[-1][key] for key in ("threads", "files", "gigabytes")})
    growth = counts[-1] - counts[0]
    assert max(growth.values(), default=0) < FEW, growth

    rm1.process.terminate()
    activate(cluster, "rm2", app, containers, "--forceactive")
    (profile,) = cluster.home.glob(f"jeprof.{rm1.process.pid}.*.heap")
    live, total = malloc_blocks(profile)
    print(f"{live} of {total} blocks were never freed")
    assert live < ROUND_TRIPS < total
