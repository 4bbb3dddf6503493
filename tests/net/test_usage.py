# SPDX-License-Identifier: Apache-2.0
"""Reports of use and of failures, and how the commands show what comes of them."""
import errno

from harness import DaemonTest, until
from leftmost_pb2 import Notice


class Usage(DaemonTest):
    def report(self, node, memory_mb, **more):
        self.call(report_use={"node": node, "memory_mb": memory_mb, **more})
        self.call(update={})

    def test_use_is_shown_and_containers_past_the_size_are_reclaimed(self):
        self.start()
        self.set_knobs({"overcommit.enabled": 1})
        self.add_app(1, 100, name="big")
        running = [{"container": i, "app": 1, "size": [1024, 1]} for i in range(1, 9)]
        self.add_node(1, 8, running=running)
        self.add_node(2, 0)
        self.report(1, 2048, cpu=0.25)
        node = self.call(get_node={"node": 1}).node
        self.assertEqual((node.condition, node.measured_mb), ("sound", 2048))
        self.assertEqual(node.capacity[0], 8192 + node.extra[0])
        self.assertIn("25.0% of 8192 MB asked", self.leftmost("status"))
        self.assertRegex(self.leftmost("top", "--view", "nodes"), r"2048 +25% +[1-9]")
        self.assertIn("MB and", self.leftmost("why", "big"))

        granted = {grant.container for grant in self.beat(1)}
        self.assertTrue(granted)
        self.report(1, 12000, cpu=0.25)
        notices = self.call(poll={}).notices
        kills = [notice for notice in notices if notice.type == Notice.KILL]
        self.assertEqual({kill.container for kill in kills}, granted)
        self.assertEqual(kills[0].cause, Notice.OVERCOMMIT)
        self.assertFalse(kills[0].HasField("beneficiary"))
        metrics = self.leftmost("status", "--prometheus")
        self.assertIn(f"leftmost_reclaimed_total {len(granted)}\n", metrics)
        self.refused(errno.EINVAL, report_use={"node": 1, "memory_mb": -1})
        self.refused(errno.ENOENT, report_use={"node": 3, "memory_mb": 1})

    def test_a_resting_node_is_named_with_its_cause(self):
        self.start()
        self.set_knobs({"health.rest_ms": 3600000})
        for node in range(4):
            self.add_node(node, 0 if node else 8)
        for app in 1, 2:
            self.add_app(app, 100, name=f"job{app}")
        for grant in self.beat(0):
            self.call(release={"container": grant.container, "failed": True})
        self.assertEqual(self.beat(0), [])
        until(lambda: self.json("status")["resting_nodes"])
        (node,) = self.json("status")["resting"]
        self.assertEqual((node["host"], node["condition"]), ("h0", "resting"))
        for command in ["status"], ["why", "job1"], ["top", "--view", "nodes"]:
            self.assertIn("h0: It rests for", self.leftmost(*command))
