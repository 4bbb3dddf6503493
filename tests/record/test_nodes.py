# SPDX-License-Identifier: Apache-2.0
"""Nodes that come, go and change in a recording, and what they report of their use."""
from tape import Tape, TapeTest


def backlog(slots: list[int]) -> Tape:
    """Waves of tasks of 100 s, each as wide as the cluster then is, on nodes of two."""
    tape = Tape()
    tape.nodes(slots[0] // 2, 2)
    tape.add(0, "app", app="job")
    tape.ask(1, "job", sum(slots))
    for wave, width in enumerate(slots):
        for i in range(width):
            tape.run("job", 1 + 100 * wave, 101 + 100 * wave, node=i // 2)
    tape.add(1 + 100 * len(slots), "app_end", app="job")
    return tape


class Changes(TapeTest):
    def assert_same(self, tape: Tape) -> None:
        result, warnings = self.both("sim", self.save(tape))
        self.assertEqual(warnings, "")
        for key in "nodes", "mean_job_s", "utilization":
            real = result["recorded"][key]
            self.assertAlmostEqual(result[key], real, delta=real * 0.02, msg=key)

    def test_a_node_that_is_decommissioned_has_its_size_until_then(self):
        tape = backlog([4, 4, 4, 2, 2])
        tape.add(250, "node", node="n1", host="h1", capacity=[2048, 2])
        tape.add(300.9, "node", node="n1", host="h1", capacity=[0, 0])
        tape.add(320, "node_end", node="n1")
        self.assert_same(tape)

    def test_a_node_may_join_late_and_return_under_another_name(self):
        tape = backlog([2, 4, 2, 2])
        tape.add(100.9, "node", node="n1", host="h1", capacity=[2048, 2])
        tape.add(201, "node_end", node="n1")
        tape.add(395, "node", node="n1 again", host="h1", capacity=[2048, 2])
        self.assert_same(tape)

    def test_a_cluster_that_is_shut_down_does_not_strand_a_slower_replay(self):
        tape = backlog([2, 2])
        tape.add(210, "node_end", node="n0")
        slower = "--set", "queue.root.default.max_containers=1"
        result = self.json("sim", self.save(tape), *slower)
        self.assertAlmostEqual(result["mean_job_s"], 401, delta=6)


def reporting(parts: dict[str, float]) -> Tape:
    """Two jobs fill four nodes in varied company, twice over, and use these parts."""
    tape = Tape()
    tape.nodes(4, 4)
    for app in parts:
        tape.add(0, "app", app=app, queue=f"root.{app}")
        tape.ask(1, app, 16)
    for start in 1, 301:
        for node, lean in enumerate((0, 1, 3, 4)):
            apps = ["lean"] * lean + ["full"] * (4 - lean)
            for app in apps:
                tape.run(app, start, start + 300, node=node)
            used = sum(parts[app] for app in apps)
            amounts = {
                "containers_mb": round(1024 * used),
                "containers_millicores": 400,
            }
            tape.add(start, "use", node=f"n{node}", **amounts)
    for app in parts:
        tape.add(601, "app_end", app=app)
    return tape


class Use(TapeTest):
    def test_overcommit_gains_only_from_room_that_was_not_used(self):
        for part, gains in (0.3, True), (0.95, False):
            folder = self.save(reporting({"lean": part, "full": part}))
            result = self.json(
                "sim", folder, "--versus", "--set", "overcommit.enabled=1"
            )
            self.assertAlmostEqual(result["makespan_s"], 601, delta=5)
            self.assertEqual(result["versus"]["makespan_s"] < 450, gains)

    def test_each_jobs_part_emerges_from_the_nodes_totals(self):
        parts = {"lean": 0.2, "full": 0.8}
        rows = self.json("report", self.save(reporting(parts)))["rows"]
        self.assertEqual(len(rows), 2)
        for row in rows:
            used = row["used_memory_gb_hours"] / row["memory_gb_hours"]
            self.assertAlmostEqual(used, parts[row["name"][5:]], delta=0.02)
