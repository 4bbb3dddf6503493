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
