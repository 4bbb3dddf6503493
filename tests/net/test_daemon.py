# SPDX-License-Identifier: Apache-2.0
"""leftmostd's files and signals."""
import errno
import os
import signal
import subprocess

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

    def test_it_does_not_start_on_bad_input(self):
        self.sysctl.write_text("# fine\nsched.max_asign = 1\n")
        self.assertRegex(self.fails(1, *self.options), "conf:2: .*sched.max_assign")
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
