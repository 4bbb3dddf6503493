# SPDX-License-Identifier: Apache-2.0
"""The manual's recipe for different shares by night and by day."""
import re
from pathlib import Path

from harness import DaemonTest, until

MANUAL = Path("Documentation/reference/tuning.md").read_text()
QUEUES = "root.adhoc", "root.etl"


def hours(field):
    spans = (map(int, span.split("-")) for span in field.split(","))
    return [hour for first, last in spans for hour in range(first, last + 1)]


class Recipe(DaemonTest):
    def shares(self):
        queues = {q["name"]: q for q in self.json("status")["queues"]}
        return [queues[name]["share"]["memory-mb"] // 1024 for name in QUEUES]

    def test_the_shares_follow_the_clock(self):
        lines = re.findall(r"\*/5 +(\S+) +\* \* \* yarn leftmost (sysctl .*)", MANUAL)
        (day, by_day), (night, by_night) = lines
        self.assertEqual(sorted(hours(day) + hours(night)), list(range(24)))
        self.start()
        self.add_node(1, slots=100)
        for app, queue in enumerate(QUEUES, 1):
            self.add_app(app, 1000, queue=queue)
        for command, shares in (by_day, [75, 25]), (by_night, [10, 90]):
            for _ in range(2):
                self.leftmost(*command.split())
            until(lambda wanted=shares: self.shares() == wanted)
        self.assertEqual(self.daemon.said("set queue.root.etl.weight"), 2)
