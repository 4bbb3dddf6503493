# SPDX-License-Identifier: Apache-2.0
"""Gives generated files to leftmost and to CapacityScheduler, and compares.

Usage: compare.py BUILD FOLDER FIRST-SEED COUNT ORACLE-COMMAND...
"""

import ctypes
import json
import math
import pathlib
import subprocess
import sys

from generate import CLUSTER, GROUPS, Generator, as_xml

RESOURCES = ("memory-mb", "vcores")
SITE = {
    "yarn.scheduler.maximum-allocation-mb": 16384,
    "yarn.scheduler.maximum-allocation-vcores": 8,
    "yarn.resourcemanager.scheduler.monitor.enable": "true",
    "yarn.scheduler.capacity.schedule-asynchronously.enable": "false",
    # leftmost leaves the limits on applications that wait to Hadoop.
    "yarn.scheduler.capacity.global-queue-max-application": 1000,
    "hadoop.user.group.static.mapping.overrides": ";".join(
        f"{user}={','.join(groups)}" for user, groups in GROUPS.items()
    ),
}


class Submission(ctypes.Structure):
    _fields_ = [
        ("struct_size", ctypes.c_size_t),
        ("user", ctypes.c_char_p),
        ("queue", ctypes.c_char_p),
        ("groups", ctypes.POINTER(ctypes.c_char_p)),
        ("nr_groups", ctypes.c_size_t),
        ("name", ctypes.c_char_p),
    ]


class AppOpts(ctypes.Structure):
    _fields_ = [
        ("struct_size", ctypes.c_size_t),
        *((name, ctypes.c_char_p) for name in ("queue", "user", "name", "kind")),
        ("priority", ctypes.c_int32),
        ("flags", ctypes.c_uint32),
        ("gang_size", ctypes.c_int64),
        ("limit_ms", ctypes.c_int64),
        ("partition", ctypes.c_char_p),
    ]


def places(lib, file, site, submissions):
    """The queue that admits each application in turn, or None."""
    files, sched = ctypes.c_void_p(), ctypes.c_void_p()
    assert not lib.lm_hadoop_load(bytes(file), bytes(site), ctypes.byref(files), None)
    assert not lib.lm_sched_create(None, ctypes.byref(sched))
    # Hadoop looks for a queue's default label only after it has placed the job.
    assert not lib.lm_partition_define(sched, b"gpu", 0, None)
    assert not lib.lm_hadoop_apply(files, sched, None)
    for number, (user, asked, name) in enumerate(submissions, 1):
        groups = (ctypes.c_char_p * len(GROUPS[user]))(*map(str.encode, GROUPS[user]))
        texts = user.encode(), asked.encode(), groups, len(groups), name.encode()
        given = Submission(ctypes.sizeof(Submission), *texts)
        queue = ctypes.create_string_buffer(256)
        failed = lib.lm_hadoop_place(files, sched, ctypes.byref(given), queue, None)
        opts = ctypes.byref(AppOpts(ctypes.sizeof(AppOpts), queue.value))
        failed = failed or lib.lm_app_add(sched, ctypes.c_uint64(number), opts, None)
        yield None if failed else queue.value.decode()
    lib.lm_sched_destroy(sched)
    lib.lm_hadoop_free(files)


def near(ours, theirs, resource):
    """Hadoop computes in single precision, and rounds down at each level."""
    return abs(ours - theirs) <= 3 + CLUSTER[resource] * 1e-5


def shares_out_all(name, theirs, resource):
    """Whether, down to this queue, guarantees add up and fit their maxima.

    Only then is what a queue gets when all are busy the same as its guarantee.
    """
    parent = name.rpartition(".")[0]
    if not parent:
        return True
    family = [q for n, q in theirs.items() if n.rpartition(".")[0] == parent]
    total = sum(queue["guarantee"][resource] for queue in family)
    return (
        near(total, theirs[parent]["guarantee"][resource], resource)
        and all(q["guarantee"][resource] <= q["max"][resource] for q in family)
        and shares_out_all(parent, theirs, resource)
    )


def effective_max(name, ours, resource):
    own = ours[name]["max"][RESOURCES[resource]]
    parent = name.rpartition(".")[0]
    above = effective_max(parent, ours, resource) if parent else CLUSTER[resource]
    return above if own is None else min(own, above)


def queue_facts(name, ours, theirs, dominant, mixed, scaled_down):
    """Yields (what, ours, theirs, whether they agree)."""
    own, real = ours[name], theirs[name]
    exact = {
        "leaf": own["leaf"],
        "state": "RUNNING" if own["state"] == "running" else "STOPPED",
        "max_container": [own["max_container"][r] for r in RESOURCES],
        "max_running_apps": own["max_running_apps"] or 2**31 - 1,
    }
    if real["leaf"]:
        exact["policy"] = own["policy"]
        exact["preemptable"] = own["preemptable"]
        exact["masters"] = own["max_master_share"]
        exact["user_limit_percent"] = 100 * (own["user_min"] or 1)
    for what, value in exact.items():
        yield what, value, real[what], value == real[what]
    for resource in range(2 if dominant else 1):
        most = effective_max(name, ours, resource)
        yield "max", most, real["max"], near(most, real["max"][resource], resource)
    if shares_out_all(name, theirs, 0) and not scaled_down:
        share = own["share"]["memory-mb"]
        yield "share", share, real["guarantee"], near(share, real["guarantee"][0], 0)
    # Among mixed forms, leftmost reckons a limit as if no sibling were absolute.
    if real["leaf"] and real["guarantee"][0] and not mixed:
        most, factor = real["max"][0], real["user_limit_factor"]
        limit = real["guarantee"][0] * factor
        if own["user_max_mb"]:  # Hadoop counts it in whole minimum allocations.
            limit = math.ceil(max(limit, 1024 * factor) / 1024) * 1024
        limit = min(limit, most) if factor > 0 else most
        mb = min(own["user_max_mb"] or (own["user_max"] or 1) * CLUSTER[0], most)
        yield "user_limit", mb, limit, near(mb, limit, 0)


def facts(build, lib, site, case, theirs):
    file, generator, submissions = case
    cluster = f"{CLUSTER[0]} mb, {CLUSTER[1]} vcores"
    command = [build / "bin/leftmost", "check", file, "--site", site, "--json"]
    done = subprocess.run(
        [*command, "--cluster", cluster], capture_output=True, text=True, timeout=60
    )
    if done.returncode or "refused" in theirs:
        agree = done.returncode == 1 and "refused" in theirs
        said = done.stderr if done.returncode else None
        yield "refusal", said, theirs.get("refused"), agree
        return
    ours = {queue["name"]: queue for queue in json.loads(done.stdout)["queues"]}
    same = ours.keys() == theirs["queues"].keys()
    yield "queues", list(ours), list(theirs["queues"]), same
    modes = generator.dominant, generator.mixed, "cannot all be met" in done.stderr
    for name in ours if same else ():
        for what, *rest in queue_facts(name, ours, theirs["queues"], *modes):
            yield f"{what} of {name}", *rest
    placed = list(places(lib, file, site, submissions))
    for submission, own, real in zip(submissions, placed, theirs["places"]):
        what = "place" if real else "rejection"
        yield f"{what} of {submission}", own, real, own == real


def main(build, folder, first, count, *oracle):
    build, folder = pathlib.Path(build), pathlib.Path(folder).resolve()
    lib = ctypes.CDLL(str(build.resolve() / "lib/libleftmost.so"))
    site = folder / "yarn-site.xml"
    site.write_text(as_xml(SITE))
    cases = []
    for seed in range(int(first), int(first) + int(count)):
        generator, file = Generator(seed), folder / f"{seed}.xml"
        file.write_text(as_xml(generator.properties))
        cases.append((file, generator, generator.submissions()))
    listed = [{"file": str(file), "submissions": asks} for file, _, asks in cases]
    (folder / "cases.json").write_text(json.dumps(listed))
    command = [*oracle, site, *map(str, CLUSTER), folder / "cases.json"]
    with open(folder / "log", "w") as log:
        answers = subprocess.check_output(command, stderr=log, timeout=900)
    compared, wrong = {}, 0
    for case, line in zip(cases, answers.splitlines(), strict=True):
        for what, own, real, agree in facts(build, lib, site, case, json.loads(line)):
            kind = what.split()[0]
            compared[kind] = compared.get(kind, 0) + 1
            if not agree:
                wrong += 1
                print(f"{case[0]}: {what}: leftmost has {own}, Hadoop {real}")
    print(f"{wrong} differences in", ", ".join(f"{n} {k}" for k, n in compared.items()))
    rare = [k for k in ("refusal", "share", "place") if compared.get(k, 0) < 10]
    return f"too few cases of: {rare}" if rare else bool(wrong)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
