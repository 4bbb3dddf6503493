# SPDX-License-Identifier: Apache-2.0
"""Every call, from a client that knows only the schema."""
import errno
import subprocess
import sys
import time

from client import frame
from harness import TASK, TEXT, DaemonTest, until
from leftmost_pb2 import NODE_LOCAL, Knob, Notice, Request


class Protocol(DaemonTest):
    def setUp(self):
        super().setUp()
        self.start()
        self.set_knobs({"sched.spread": 0})

    def tearDown(self):
        self.call(verify={})

    def app(self, app):
        return self.call(list_apps={"app": app, "explain": True}).apps[0]

    def used(self, node):
        return list(self.call(get_node={"node": node}).node.used)

    def notice(self, kind):
        def look():
            self.call(update={})
            return [n for n in self.call(poll={}).notices if n.type == kind]

        return until(look)[0]

    def test_the_example_runs_and_tidies_up(self):
        self.set_knobs({"sched.spread": 1})
        command = [sys.executable, "tools/examples/python/client.py", self.socket]
        lines = subprocess.run(command, check=True, **TEXT).stdout.splitlines()
        self.assertCountEqual(
            lines[1:], [f"a container on {h} NODE_LOCAL" for h in ("elm", "oak", "oak")]
        )
        self.assertEqual(self.call(get_stats={}).stats.nodes, 0)

    def test_a_newer_client_is_told_so_and_may_go_on(self):
        self.refused(errno.EPROTONOSUPPORT, hello={"protocol": 2})
        client = self.connect()
        client.socket.sendall(b"\0\0\0\3\xe2\x12\0")  # field 300, an empty message
        self.assertRaisesRegex(OSError, "does not know this call", client.receive)
        self.assertFalse(client.call(hello={}).welcome.control_only)

    def test_a_grant_carries_its_request(self):
        gpu = self.call(define_resource={"name": "yarn.io/gpu"}).ids[0]
        self.assertEqual(gpu, 2)
        self.add_node(1, capacity=[4096, 4, 1])
        self.call(add_app={"app": 2**64 - 1})
        self.ask(
            2**64 - 1, 2, size=[1024, 1, 1], priority=7, allocation_id=-1, master=True
        )
        (grant,) = self.beat(1, 1)
        self.assertEqual(
            (grant.app, grant.priority, grant.allocation_id, grant.master, grant.size),
            (2**64 - 1, 7, -1, True, [1024, 1, 1]),
        )

    def test_strict_locality_and_blacklists(self):
        self.add_node(1, rack="/r")
        self.add_node(2, rack="/r")
        host, rack = self.call(name_places={"hosts": ["h2"], "racks": ["/r"]}).ids
        self.call(add_app={"app": 1})
        self.ask(1, 0, places=[0, rack, host], counts=[1] * 3, strict=[1, 1, 0])
        self.call(blacklist={"app": 1, "places": [host]})
        self.assertEqual(self.beat(1, 2), [])
        self.call(blacklist={"app": 1})
        grants = [(grant.node, grant.locality) for grant in self.beat(1, 2)]
        self.assertEqual(grants, [(2, NODE_LOCAL)])

    def test_attributes_and_tags_choose_the_nodes(self):
        for node, disk in (1, "ssd"), (2, "ssd"), (3, "hdd"):
            self.add_node(node)
            attributes = [{"name": "disk", "value": disk}]
            self.call(set_attributes={"node": node, "attributes": attributes})
        self.call(add_app={"app": 1})
        ssd = {"name": "disk", "values": ["nvme", "ssd"]}
        apart = {"tag": "db", "most": 0}
        self.ask(1, 3, tags=["db"], attribute_rules=[ssd], tag_rules=[apart])
        grants = self.beat(3, 1, 2, 3, 1, 2)
        self.assertCountEqual([grant.node for grant in grants], [1, 2])
        self.assertEqual(self.app(1).reason, "constraint")
        self.ask(1, 0)

        self.call(set_tags={"container": grants[0].container, "tags": ["cache"]})
        self.call(add_app={"app": 2})
        self.ask(2, 2, tag_rules=[{"tag": "cache", "least": 1, "any_app": True}])
        self.assertEqual([g.node for g in self.beat(3, 2, 1)], [grants[0].node] * 2)
        self.ask(2, 1, attribute_rules=[{**ssd, "none_of": True}])
        self.assertEqual([grant.node for grant in self.beat(1, 2, 3)], [3])
        self.refused(errno.ENOENT, set_attributes={"node": 4})
        self.refused(errno.ENOENT, set_tags={"container": 1})

    def test_release_linger_and_take_back(self):
        self.add_node(1)
        self.add_app(1, 2)
        first, second = (grant.container for grant in self.beat(1))
        self.call(release={"container": first, "linger": True})
        self.assertEqual((self.app(1).containers, self.used(1)), (1, [2048, 2]))
        self.call(release={"container": first})
        self.call(take_back={"container": second})
        self.assertEqual((self.app(1).pending, self.used(1)), (1, [0, 0]))
        text = self.refused(errno.ENOENT, release={"container": first})
        self.assertEqual(text, "no such container")

    def test_nodes_drain_grow_and_leave(self):
        self.add_node(1, slots=1)
        self.add_app(1, 9)
        self.call(drain_node={"node": 1, "draining": True})
        self.assertEqual(self.beat(1), [])
        self.call(drain_node={"node": 1, "draining": False})
        self.call(resize_node={"node": 1, "capacity": [3072, 3]})
        self.assertEqual(len(self.beat(1)), 3)
        self.refused(errno.EEXIST, add_node={"node": 1, "host": "again"})
        self.call(remove_node={"node": 1})
        self.assertEqual(self.app(1).containers, 0)
        self.refused(errno.ENOENT, heartbeat={"node": 1})
        self.refused(errno.ENOENT, get_node={"node": 1})

    def test_applications_are_held_moved_and_removed(self):
        self.add_node(1)
        self.add_app(1, 1, held=True, user="ann", name="sort", priority=1)
        self.assertEqual((self.beat(1), self.app(1).reason), ([], "held"))
        self.call(hold_app={"app": 1, "held": False})
        self.call(set_priority={"app": 1, "priority": 3})
        self.assertEqual(len(self.beat(1)), 1)
        self.call(move_app={"app": 1, "queue": "a.b"})
        app = self.app(1)
        self.assertEqual((app.queue, app.user, app.priority), ("root.a.b", "ann", 3))
        self.refused(errno.EISDIR, add_app={"app": 2, "queue": "a"})
        self.call(remove_app={"app": 1})
        self.assertEqual(self.used(1), [0, 0])

    def test_running_containers_are_recovered(self):
        self.call(add_app={"app": 1, "recovered": True})
        self.add_node(1, running=[{"container": 5, "app": 1, "size": TASK}])
        master = {"container": 6, "app": 1, "size": [2048, 1], "master": True}
        self.call(recover={"node": 1, "running": [master]})
        self.refused(errno.EEXIST, recover={"node": 1, "running": [master]})
        self.assertEqual(self.used(1), [3072, 2])
        (queue,) = self.call(list_queues={"name": "root.default"}).queues
        self.assertEqual(queue.masters, [2048, 1])

    def test_a_configuration_applies_whole_or_not_at_all(self):
        self.add_node(1, slots=8)
        queue = {"name": "a", "weight": 3, "policy": "fifo", "min": [1024, 1]}
        queue |= {"max": {"part": [0.5, 0.5]}, "max_running_apps": 5}
        self.call(
            configure={
                "queues": [queue],
                "defaults": {"max_containers": 6},
                "users": [{"user": "ann", "max_running_apps": 0}],
                "knobs": [{"name": "locality.node_delay_ms", "value": "7"}],
                "max_container": [2048, 2],
            }
        )
        self.refused(errno.EINVAL, configure={"queues": [{"name": "a", "policy": "x"}]})
        self.add_app(1, 8, queue="a")
        self.add_app(2, 8, queue="b", user="ann")
        self.assertEqual([grant.app for grant in self.beat(1)], [1] * 4)
        root, a, b = self.call(list_queues={}).queues
        self.assertEqual((a.weight, a.policy, a.max_running_apps), (3, "fifo", 5))
        self.assertEqual((a.min, a.max[0], b.max_containers), (TASK, 4096, 6))
        (knob,) = self.call(get_knob={"name": "locality.node_delay_ms"}).knobs
        self.assertEqual((knob.value, knob.layer), ("7", Knob.CONFIG))
        self.assertRaisesRegex(OSError, "2048", self.ask, 1, 1, size=[4096, 1])

    def test_malformed_lists_are_refused(self):
        self.add_node(1)
        self.add_app(1, 0)
        long = [1] * 9
        running = [{"container": 1, "app": 1, "size": long}]
        for call in (
            {"ask": {"app": 1, "wants": [{"size": TASK, "places": [0]}]}},
            {"ask": {"app": 1, "wants": [{"size": long}]}},
            {"add_node": {"node": 2, "host": "h", "capacity": long}},
            {"add_node": {"node": 2, "host": "h" * 300}},
            {"resize_node": {"node": 1, "capacity": long}},
            {"recover": {"node": 1, "running": running}},
            {"resize": {"container": 1, "size": long}},
            {"configure": {"increment": long}},
            {"configure": {"queues": [{"name": "a", "max": {"part": long}}]}},
        ):
            with self.subTest(call):
                self.refused(errno.EINVAL, **call)

    def test_refused_names_are_not_kept(self):
        racks = [f"/r{i}" for i in range(70000)]
        self.refused(errno.ENOSPC, name_places={"hosts": ["a"], "racks": racks})
        self.refused(errno.EINVAL, name_places={"hosts": ["b"], "racks": ["/b", ""]})
        stray = [{"container": 1, "app": 9, "size": TASK}]
        node = {"node": 1, "host": "c", "rack": "/c", "running": stray}
        self.refused(errno.ENOENT, add_node=node)
        self.add_node(1, rack="/new")
        self.call(name_places={"racks": racks[:65535]})
        self.refused(errno.ENOSPC, name_places={"racks": ["/one-more"]})

    def test_a_reservation_is_reported(self):
        self.set_knobs({"reserve.min_mb": 2048})
        self.add_node(1)
        self.add_app(1, 1)
        self.beat(1)
        self.call(add_app={"app": 2})
        self.ask(2, 1, size=[4096, 1], priority=4)
        self.call(update={})
        kept = self.call(heartbeat={"node": 1}).reservation
        self.assertEqual((kept.app, kept.priority, kept.size), (2, 4, [4096, 1]))

    def starve(self, count):
        """Application 2 is owed so many of the containers of application 1."""
        queues = [{"name": "vip", "min": [1024 * count, count], "min_timeout_ms": 0}]
        self.call(configure={"queues": queues})
        self.set_knobs({"preempt.enabled": 1, "sched.update_interval_ms": 0})
        self.add_node(1, max(count + 1, 4))
        self.add_app(1, max(count + 1, 4))
        self.beat(1)
        self.add_app(2, count, queue="vip")

    def test_preemption_warns_and_then_kills(self):
        self.starve(1)
        self.set_knobs({"preempt.grace_ms": 50})
        warning, kill = self.notice(Notice.WARN), self.notice(Notice.KILL)
        self.assertEqual((kill.app, kill.container), (1, warning.container))
        for notice in warning, kill:
            self.assertEqual((notice.beneficiary, notice.cause), (2, Notice.MINIMUM))
        self.assertTrue(self.daemon.said(f"killing container {kill.container} of 1 "))
        self.call(release={"container": kill.container})
        self.assertEqual([grant.app for grant in self.beat(1)], [2])

    def test_a_timed_out_gang_is_announced_until_it_is_removed(self):
        self.add_node(1)
        self.set_knobs({"gang.timeout_ms": 1, "gang.timeout_fails": 1})
        self.add_app(1, 1, gang_size=2)
        until(lambda: self.call(update={}) and self.app(1).reason == "gang_refused")
        for _ in range(2):
            client = self.connect()
            (notice,) = client.call(poll={}).notices
            self.assertEqual((notice.type, notice.app), (Notice.GANG_TIMED_OUT, 1))
            self.hang_up(client)
        self.call(remove_app={"app": 1})
        self.assertEqual(list(self.call(poll={}).notices), [])

    def test_an_ask_is_granted_at_once_only_if_it_says_so(self):
        self.add_node(1)
        self.beat(1)
        self.call(add_app={"app": 1})
        ask = {"app": 1, "wants": [{"size": TASK, "places": [0], "counts": [3]}]}
        self.assertEqual(list(self.call(ask=ask).grants), [])
        # An update pass may hold the lock, and then nothing is granted.
        grants = until(lambda: self.call(ask=ask | {"grant_now": True}).grants)
        self.assertEqual([grant.node for grant in grants], [1, 1, 1])
        self.assertEqual(self.beat(1), [])

    def kills(self, call):
        return [n.container for n in call(poll={}).notices if n.type == Notice.KILL]

    def hang_up(self, client):
        before = self.call(get_stats={}).stats.clients
        client.close()
        until(lambda: self.call(get_stats={}).stats.clients < before)

    def test_a_kill_outlasts_its_connection_until_it_is_obeyed(self):
        self.starve(3)
        self.set_knobs({"preempt.grace_ms": 0})
        until(lambda: self.call(update={}) and self.app(2).share == [3072, 3])
        for _ in range(5):
            time.sleep(0.002)
            self.call(update={})
        deaf = self.connect()
        deaf.socket.sendall(frame(Request(poll={})))
        deaf.socket.recv(1)
        self.assertEqual(self.kills(self.call), [])
        self.hang_up(deaf)

        second = self.connect()
        kills = self.kills(second.call)
        self.assertEqual((len(set(kills)), self.kills(second.call)), (3, []))
        self.call(release={"container": kills[0]})
        self.hang_up(second)

        third = self.connect()
        self.assertCountEqual(self.kills(third.call), kills[1:])
        self.hang_up(third)
        self.call(remove_app={"app": 1})
        self.assertEqual(self.kills(self.call), [])

    def test_of_many_kills_only_those_not_obeyed_go_again(self):
        self.starve(300)
        self.set_knobs({"preempt.grace_ms": 0})
        first, kills = self.connect(), []

        def all_told():
            self.call(update={})
            kills.extend(self.kills(first.call))
            return len(kills) == 300

        until(all_told)
        for container in kills[::2]:
            self.call(release={"container": container})
        self.hang_up(first)
        again = []
        while more := self.kills(self.call):
            again += more
        self.assertCountEqual(again, kills[1::2])

    def test_a_gang_comes_whole_and_its_troubles_are_told(self):
        self.add_node(1)
        self.add_node(2)
        self.add_app(1, 5, gang_size=6, limit_ms=60000)
        self.assertEqual(self.beat(1, 2), [])
        self.assertEqual(self.app(1).reason, "gang_incomplete")
        self.ask(1, 6)
        gang = until(lambda: self.beat(1))
        self.assertEqual([grant.gang for grant in gang], [True] * 6)
        self.assertEqual({grant.node for grant in gang}, {1, 2})
        self.call(release={"container": gang[0].container})
        self.assertEqual(self.notice(Notice.GANG_BROKEN).container, gang[0].container)
        self.add_app(2, 9, gang_size=9)
        self.assertEqual(self.beat(1, 2), [])
        self.assertEqual(self.notice(Notice.GANG_REFUSED).app, 2)

    def test_a_task_shrinks_at_once_and_grows_on_a_heartbeat(self):
        self.add_node(1)
        self.call(add_app={"app": 1})
        self.ask(1, 1, size=[2048, 2], peak=[3072, 3])
        task = {"container": self.beat(1)[0].container}
        resized = self.call(resize={**task, "size": TASK}).resized
        self.assertEqual((resized.waits, resized.held), (False, TASK))
        resized = self.call(resize={**task, "size": [3072, 3], "pause": True}).resized
        self.assertEqual((resized.waits, resized.held), (True, [1024, 0]))
        (grant,) = self.beat(1)
        self.assertEqual((grant.grown, grant.size), (True, [3072, 3]))
        self.refused(errno.E2BIG, resize={**task, "size": [9000, 1]})
        self.refused(errno.ENOENT, resize={"container": 1, "size": TASK})

    def test_speeds_are_learnt_by_kind_and_plans_are_made(self):
        self.set_knobs({"queue.root.q.policy": "plan"})
        self.add_node(1)
        self.add_node(2)
        self.add_app(1, 40, queue="q", kind="render")
        running = until(lambda: self.beat(1, 2))
        for node, seconds in (1, 0.02), (2, 0.3):
            time.sleep(seconds)
            for grant in (grant for grant in running if grant.node == node):
                self.call(release={"container": grant.container, "finished": True})

        def planned():
            self.call(update={})
            return self.call(get_stats={}).stats.plans

        until(planned)
        speeds = {(s["kind"], s["host"]): s for s in self.json("status")["speeds"]}
        self.assertGreater(
            speeds["render", "h1"]["speed"], speeds["render", "h2"]["speed"]
        )
        self.assertIn("h2, render", self.leftmost("status"))
        self.assertEqual(len(self.call(list_speeds={"limit": 1}).speeds), 1)
