# SPDX-License-Identifier: Apache-2.0
"""Random capacity-scheduler.xml files, of every form, some with a mistake."""

import json
import random

PREFIX = "yarn.scheduler.capacity."
CLUSTER = (1024000, 1000)
GROUPS = {"ann": ["eng", "ops"], "bo.b": ["ops"], "cy": ["sales", "zed", "eng"]}
NAMES = ["default", "eng", "ops", "sales", "ann", "etl", "bi", "users", "x", "y"]
DOMINANT = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
V2 = "auto-queue-creation-v2."

MISTAKES = {
    "capacity": ["101", "-3", "12%", "", "1,5", "2w", "20001w", "7", " 3w", "0", "x"],
    "maximum-capacity": ["2w", "50%", "-1", "[memory=1.5Gi]", "[memory=1024,vcores=1]"]
    + ["[memory=60%,vcores=60%]", "[memory=4096,vcores=60%]"],
    "state": ["RUNNING", "stopped", "DRAINING", "off", " RUNNING"],
    "ordering-policy": ["fair", "FIFO", "utilization", "drf", "priority-utilization"],
    "maximum-allocation-mb": ["99999", "1g", "${yarn.scheduler.minimum-allocation-mb}"],
    "maximum-allocation": ["memory-mb=99999,vcores=1", "fpga=1", "2048"],
    "max-parallel-apps": ["many", " 3", "1.0"],
    "accessible-node-labels": ["*", "gpu", "ssd"],
    "accessible-node-labels.gpu.capacity": ["30", "101", "100"],
    "default-node-label-expression": ["gpu"],
    "user-limit-factor": ["two"],
    "user-settings.ann.weight": ["-1", "250"],
    "priority": ["high"],
}


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.properties = {}
        self.leaves, self.parents, self.makers = [], [], []
        self.dominant = self.chance(0.5)
        self.mixed = self.chance(0.2)
        if self.dominant:
            self.put("resource-calculator", DOMINANT)
        if self.mixed:
            self.put("legacy-queue-mode.enabled", "false")
        self.maybe("", "maximum-am-resource-percent", 0.3, 1)
        self.maybe("", "max-parallel-apps", 500)
        self.maybe("", "user-limit-factor", 3)
        self.queue("root", CLUSTER, absolute=self.chance(0.25), labelled=True)
        self.mappings()
        if self.chance(0.3):
            setting = self.pick(*MISTAKES)
            queue = self.pick(*self.leaves, *self.parents[1:])
            self.put(f"{queue}.{setting}", self.pick(*MISTAKES[setting]))

    def chance(self, part):
        return self.random.random() < part

    def pick(self, *values):
        return self.random.choice(values)

    def put(self, name, value):
        self.properties[PREFIX + name] = value

    def maybe(self, prefix, name, *values):
        if self.chance(0.2):
            self.put(prefix + name, self.pick(*values))

    def percentages(self, count):
        cuts = sorted(self.random.sample(range(10, 991, 10), count - 1))
        return [(b - a) / 10 for a, b in zip([0, *cuts], [*cuts, 1000])]

    def vector(self, size):
        memory, vcores = int(size[0]), max(int(size[1]), 1)
        if memory > 1024 and self.chance(0.3):
            return f"[memory={memory // 1024}Gi, vcores={vcores}]"
        return f"[{self.pick('memory', 'memory-mb')}={memory},vcores={vcores}]"

    def settings(self, path):
        self.maybe(path, "disable_preemption", "true", "false")
        self.maybe(path, "max-parallel-apps", 100, 200)
        self.maybe(path, "maximum-allocation-mb", 2048, 16384)
        self.maybe(path, "maximum-allocation-vcores", 2)
        if self.chance(0.05):
            self.put(path + "maximum-allocation", "memory=4G,vcores=3")
        if self.chance(0.04):
            self.put(path + "state", "STOPPED")

    def leaf(self, path):
        self.leaves.append(path)
        self.put(path + ".maximum-applications", 1000)
        self.maybe(path + ".", "ordering-policy", "fair", "fifo")
        self.maybe(path + ".", "maximum-am-resource-percent", 0.5, 0.25)
        self.maybe(path + ".", "user-limit-factor", 2, 0.5, -1)
        self.maybe(path + ".", "minimum-user-limit-percent", 25, 50)

    def make_on_demand(self, path, version):
        self.makers.append(path)
        if version == 1:
            self.put(f"{path}.auto-create-child-queue.enabled", "true")
            self.put(f"{path}.leaf-queue-template.capacity", 10)
            self.put(f"{path}.leaf-queue-template.maximum-applications", 1000)
        else:
            self.put(f"{path}.{V2}enabled", "true")
            self.maybe(f"{path}.{V2}", "maximum-queue-depth", 1)

    def queue(self, path, size, absolute, labelled):
        self.settings(path + ".")
        if path != "root" and (path.count(".") == 3 or self.chance(0.6)):
            if absolute or self.chance(0.8):
                return self.leaf(path)
            self.parents.append(path)
            return self.make_on_demand(path, self.pick(1, 2))
        self.parents.append(path)
        names = self.random.sample(NAMES, self.random.randint(1, 4))
        self.put(path + ".queues", self.pick(",", ", ", ",\n  ").join(names))
        weights = not absolute and self.chance(0.4)
        labelled = labelled and not (weights or absolute) and self.chance(0.3)
        if weights and self.chance(0.3):
            self.make_on_demand(path, 2)
        parts = self.percentages(len(names))
        on_label = self.percentages(len(names))
        for index, (name, percent) in enumerate(zip(names, parts)):
            child = f"{path}.{name}"
            own = [amount * percent / 100 for amount in size]
            if absolute:
                self.put(child + ".capacity", self.vector(own))
                self.maybe(child, ".maximum-capacity", self.vector(size))
            elif self.mixed and index < len(names) - 1:
                forms = self.vector([amount / 4 for amount in own]), percent, "2w"
                self.put(child + ".capacity", self.pick(*forms))
            else:
                weight = weights or self.mixed
                self.put(child + ".capacity", f"{percent:g}w" if weight else percent)
                self.maybe(child, ".maximum-capacity", 100, -1, max(percent, 60))
            if labelled:
                self.put(child + ".accessible-node-labels", "gpu")
                self.put(
                    child + ".accessible-node-labels.gpu.capacity", on_label[index]
                )
            self.queue(child, own, absolute, labelled)

    def target(self):
        leaf = self.pick(*self.leaves, *self.makers)
        parent = self.pick(*self.makers, *self.makers, *self.parents)
        variable = self.pick("%user", "%primary_group", "%secondary_group")
        return self.pick(
            *[leaf, variable, f"{parent}.{variable}"] * 4,
            leaf.rpartition(".")[2],
            f"{parent.rpartition('.')[2]}.%user",
            f"{parent}.%primary_group.%user",
            f"{parent}.new",
        )

    def json_rule(self):
        kind, matches = self.pick(
            ("user", "*"), ("user", "bo.b"), ("group", "eng"), ("application", "etl")
        )
        policy = self.pick(
            *"specified user primaryGroup secondaryGroup primaryGroupUser".split(),
            *"secondaryGroupUser applicationName defaultQueue custom".split(),
            *"setDefaultQueue reject".split(),
        )
        rule = {"type": kind, "matches": matches, "policy": policy}
        optional = {
            "parentQueue": self.pick(*self.makers, *self.parents),
            "fallbackResult": self.pick("skip", "placeDefault", "reject"),
            "create": self.chance(0.5),
        }
        rule.update({key: v for key, v in optional.items() if self.chance(0.5)})
        if policy == "custom":
            rule["customPlacement"] = self.target()
        if policy == "setDefaultQueue":
            rule["value"] = self.pick(*self.leaves, *self.makers)
        return rule

    def mappings(self):
        count = self.random.randint(1, 3)
        if self.chance(0.5):
            self.put("queue-mappings-override.enable", "true")
        if self.chance(0.35):
            rules = [self.json_rule() for _ in range(count)]
            self.put("mapping-rule-format", "json")
            self.put("mapping-rule-json", json.dumps({"rules": rules}, indent=1))
        elif self.chance(0.6):
            who = "u:%user", "u:ann", "u:bo.b", "g:eng", "g:ops"
            rules = [f"{self.pick(*who)}:{self.target()}" for _ in range(count)]
            self.put("queue-mappings", ",".join(rules))

    def submissions(self):
        def queue():
            leaf = self.pick(*self.leaves, *self.parents)
            parent = self.pick(*self.makers, *self.parents)
            # Given part of a path there, Hadoop makes a twin of the declared queue.
            twins = leaf.rpartition(".")[0] in self.makers
            return self.pick(
                *["default", leaf] * 2,
                leaf.rpartition(".")[2],
                leaf if twins else leaf.partition(".")[2] or "root",
                f"{parent}.{self.pick('ann', 'new', 'new.deep', 'a.b.c')}",
            )

        users = list(GROUPS)
        return [(self.pick(*users), queue(), self.pick("etl", "q")) for _ in range(12)]


def as_xml(properties):
    lines = [
        f"<property><name>{name}</name><value>{value}</value></property>"
        for name, value in properties.items()
    ]
    return "\n".join(["<configuration>", *lines, "</configuration>\n"])
