# SPDX-License-Identifier: Apache-2.0
"""leftmostd's files and signals."""
import errno
import grp
import os
import resource
import signal
import socket
import subprocess
import unittest

from harness import BIN, TEXT, DaemonTest, until

ALLOCATIONS = """<allocations>
  <queue name="etl"><weight>%s</weight></queue>
  <queue name="staff"/>
  <queuePlacementPolicy>
    <rule name="specified" create="false"/>
    <rule name="primaryGroup" create="false"/>
    <rule name="reject"/>
  </queuePlacementPolicy>
</allocations>"""


class Files(DaemonTest):
    def setUp(self):
        super().setUp()
        self.allocations = self.write("fair-scheduler.xml", ALLOCATIONS % 2)
        self.sysctl = self.write("sysctl.conf", "sched.max_assign = 3\n")
        self.options = "--allocations", self.allocations, "--sysctl", self.sysctl

    def reload(self):
        before = self.daemon.said("reload")
        self.daemon.process.send_signal(signal.SIGHUP)
        until(lambda: self.daemon.said("reload") > before)
        names = "queue.root.etl.weight", "sched.max_assign", "sched.scan_depth"
        return [float(value) for value in self.leftmost("sysctl", "-n", *names).split()]

    def fails(self, status, *options):
        command = [BIN / "leftmostd", "--socket", self.socket, *options]
        result = subprocess.run(command, timeout=60, **TEXT)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr

    def test_placement_rules_choose_the_queue(self):
        self.start(*self.options)
        app = {"app": 1, "user": "ann", "queue": "nowhere", "groups": ["staff"]}
        self.assertEqual(self.call(add_app=app).queue, "root.staff")
        app = {"app": 2, "user": "bob", "queue": "root.gone"}
        self.refused(errno.EACCES, add_app=app)
        reply = self.call(add_app={**app, "recovered": True})
        self.assertEqual(reply.queue, "root.gone")

    def test_a_reload_takes_all_files_or_none_and_keeps_live_knobs(self):
        self.start(*self.options)
        self.set_knobs({"sched.scan_depth": 5})
        self.allocations.write_text(ALLOCATIONS % 4)
        self.sysctl.write_text("\nsched.max_assign = many\n")
        self.assertEqual(self.reload(), [2, 3, 5])
        self.assertTrue(self.daemon.said(f"nothing changed: {self.sysctl}:2: "))
        self.allocations.write_text("<allocations>")
        self.sysctl.write_text("sched.scan_depth = 6\n")
        self.assertEqual(self.reload(), [2, 3, 5])
        self.allocations.write_text(ALLOCATIONS % 4)
        self.assertEqual(self.reload(), [4, 0, 5])

    def test_an_edit_that_is_hidden_is_warned_of_once(self):
        self.start(*self.options)
        self.set_knobs({"queue.root.etl.weight": 9, "sched.max_assign": 8})
        self.reload()
        self.assertFalse(self.daemon.said("warning"))
        self.allocations.write_text(ALLOCATIONS % 4)
        self.sysctl.write_text("sched.max_assign = 5")
        self.reload()
        self.reload()
        self.assertEqual(
            self.daemon.said("weight to 4, but it stays 9, as set live"), 1
        )
        self.assertEqual(
            self.daemon.said("assign to 5, but it stays 8, as set live"), 1
        )
        live = self.leftmost("sysctl", "--live")
        self.assertIn("weight = 9  # hides 4, from the configuration\n", live)
        self.leftmost("sysctl", "--save")
        self.allocations.write_text(ALLOCATIONS % 1)
        self.reload()
        self.assertTrue(self.daemon.said("to 1, but it stays 9, as set in the sysctl"))

    def test_a_knob_for_no_queue_is_set_with_a_warning(self):
        self.sysctl.write_text("queue.stuff.weight = 2\nqueue.stuff.per_user = 1")
        self.start(*self.options)
        self.assertEqual(self.daemon.said("the nearest is root.staff"), 1)
        command = BIN / "leftmost", "sysctl", "--socket", self.socket, "-w"
        typo = subprocess.run([*command, "queue.root.elt.state=draining"], **TEXT)
        self.assertEqual(typo.returncode, 0)
        self.assertRegex(typo.stderr, "no queue root.elt.* nearest is root.etl\n")
        right = subprocess.run([*command, "queue.root.etl.state=draining"], **TEXT)
        self.assertEqual(right.stderr, "")

    def test_it_does_not_start_on_bad_input(self):
        self.sysctl.write_text("# fine\nsched.max_asign = 1\n")
        self.assertRegex(self.fails(1, *self.options), "conf:2: .*sched.max_assign")
        self.assertIn("no group 'n0ne'", self.fails(1, "--read-group", "n0ne"))
        self.assertIn("missing.xml", self.fails(1, "--site", "missing.xml"))
        for options in ["--mode", "9"], ["--max-clients", "0"], ["word"], ["--what"]:
            self.fails(2, *options)
        self.assertFalse(os.path.exists(self.socket))

    def test_one_daemon_to_a_socket_until_it_dies(self):
        self.start()
        first = self.call(hello={}).welcome.instance
        self.assertIn("another server", self.fails(1))
        self.daemon.stop(signal.SIGKILL)
        self.start("--mode", "660")
        self.assertEqual(os.stat(self.socket).st_mode & 0o777, 0o660)
        self.assertNotEqual(self.call(hello={}).welcome.instance, first)
        self.assertEqual(self.daemon.stop(), 0)
        self.assertFalse(os.path.exists(self.socket))

    def test_a_reload_can_be_waited_for_and_its_failure_shows(self):
        self.start(*self.options)
        self.sysctl.write_text("sched.max_assign = many\n")
        self.assertIn("sysctl.conf:1: ", self.fails(1, "--reload", *self.options))
        self.assertIn("RELOAD FAILED", self.leftmost("status"))
        self.assertIn("sysctl.conf:1: ", self.json("status")["reload_error"])
        self.assertIn("_reload_failed 1\n", self.leftmost("status", "--prometheus"))
        self.sysctl.write_text("sched.max_assign = 4\n")
        self.fails(0, "--reload")
        self.assertEqual(self.leftmost("sysctl", "-n", "sched.max_assign"), "4\n")
        self.assertIn("_reload_failed 0\n", self.leftmost("status", "--prometheus"))

    def test_the_service_manager_hears_when_it_is_ready(self):
        manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.addCleanup(manager.close)
        manager.settimeout(60)
        manager.bind(str(self.folder / "notify"))
        env = {**os.environ, "NOTIFY_SOCKET": manager.getsockname()}
        self.start(*self.options, env=env)
        self.assertEqual(manager.recv(999), b"READY=1\nSTATUS=listening")
        self.sysctl.write_text("nonsense")
        self.reload()
        self.assertRegex(manager.recv(999), b"^READY=1\nSTATUS=reload failed.*conf:1")
        self.daemon.stop()
        self.assertRegex(manager.recv(999), b"^STOPPING=1\n")

    @unittest.skipIf("san" in BIN.parent.name, "a sanitizer reserves terabytes")
    def test_it_starts_reloads_and_saves_in_6_gb_of_address_space(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9,) * 2)

        site = self.write("yarn-site.xml", "<configuration/>")
        self.start(*self.options, "--site", site, preexec_fn=limit)
        self.assertEqual(self.reload()[:2], [2, 3])
        self.leftmost("sysctl", "-w", "sched.spread=0", "--save")

    def test_there_is_nothing_to_switch_to(self):
        self.start()
        self.assertIn("queue.root.state=stopped", self.leftmost("off", status=1))
        self.assertIn("is on", self.leftmost("on"))


class Access(DaemonTest):
    STRANGER, GROUP = 61001, 61002

    def connect_as(self, groups):
        """The server goes by who connected, so the test need not stay them."""
        before = os.getgroups()
        os.setgroups(groups)
        os.seteuid(self.STRANGER)
        try:
            return self.connect()
        finally:
            os.seteuid(0)
            os.setgroups(before)

    @unittest.skipIf(os.geteuid(), "only root can be another user")
    def test_a_group_may_read_and_not_write(self):
        self.folder.chmod(0o755)
        self.start("--read-group", str(self.GROUP))
        self.assertRaises(PermissionError, self.connect_as, [])
        self.set_knobs({"sched.spread": 0})
        self.call = self.connect_as([self.GROUP]).call
        self.assertEqual(
            self.call(get_knob={"name": "sched.spread"}).knobs[0].value, "0"
        )
        self.assertEqual(len(self.call(list_queues={}).queues), 1)
        for call in (
            {"set_knobs": {"settings": [{"name": "sched.spread", "value": "1"}]}},
            {"save_knobs": {}},
            {"set_enabled": {"enabled": False}},
            {"reload": {}},
            {"poll": {}},
            {"add_app": {"app": 1}},
        ):
            self.assertIn("may only read", self.refused(errno.EPERM, **call))

    def test_the_socket_goes_to_the_group(self):
        self.start("--read-group", grp.getgrgid(os.getegid()).gr_name)
        self.assertEqual(os.stat(self.socket).st_mode & 0o777, 0o660)
        self.set_knobs({"sched.spread": 0})

    def test_the_commands_find_either_usual_socket(self):
        script = """
            mount -t tmpfs none /run && mkdir /run/hadoop-yarn && echo private || exit
            leftmost status
            for option in --socket=/run/hadoop-yarn/leftmost.sock --quiet; do
                leftmostd $option &
                until leftmost status >/dev/null 2>&1; do sleep 0.01; done
                leftmost sysctl sched.spread
                kill $! && wait
            done"""
        command = "timeout", "60", "unshare", "-rm", "sh", "-c", script
        result = subprocess.run(command, env={"PATH": f"{BIN}:/usr/bin:/bin"}, **TEXT)
        if "private" not in result.stdout:
            self.skipTest("there is no mount namespace in which to have a /run")
        self.assertIn("no scheduler listens on /run/leftmost/", result.stderr)
        self.assertIn("only while it is active", result.stderr)
        self.assertEqual(result.stdout.count("sched.spread = 1"), 2)
