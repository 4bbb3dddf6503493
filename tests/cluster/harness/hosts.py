# SPDX-License-Identifier: Apache-2.0
"""A pair of ResourceManagers that an operator runs from a shell, each on a "host"."""

import contextlib
import os
import re
import signal
from pathlib import Path
from xml.etree import ElementTree

from . import site
from .cluster import Cluster
from .daemons import ResourceManager
from .process import Process

SCRIPTS = Path(__file__).resolve().parents[1] / "bin"
CONF = "etc/hadoop/conf"
# The usual folders of a machine with Hadoop.
FOLDERS = "opt/hadoop/share/hadoop/yarn/lib", "var/log/hadoop-yarn", "etc/tmpfiles.d"
# Whoever started the NameNode is HDFS's superuser.
HADOOP_USERS = {"yarn": "yarn", "hdfs": site.USER, "root": "root"}


class Host:
    """A folder that stands for a machine's root. To a daemon it is a Process."""

    def __init__(self, cluster: Cluster, root: Path):
        self.cluster = cluster
        self.root = root
        self.name = root.name
        self.err = root / "var/log/hadoop-yarn/hadoop-yarn-resourcemanager.log"
        self.web = cluster.settings[f"{site.RM}.webapp.address.{self.name}"]
        self._pid_file = root / "opt/hadoop/resourcemanager.pid"

    def localize(self, text: str) -> str:
        """Gives a machine's paths, port and account their values here."""
        text = re.sub(r"(?<![\w:/])/(?=(etc|opt|run|usr|var)/)", f"{self.root}/", text)
        text = re.sub(r"\b(rm\d):/", rf"{self.root.parent}/\1/", text)
        text = text.replace("-o yarn", f"-o {os.geteuid()}")
        return text.replace("localhost:8088", self.web)

    def shell(
        self, script: str, user: str = "yarn", cwd: Path | None = None
    ) -> Process:
        """Any command that fails ends the script."""
        env = {
            "PATH": f"{self.root}/usr/local/bin:{SCRIPTS}:{os.environ['PATH']}",
            "DESTDIR": str(self.root),
            "LEFTMOST_SOCKET": self.localize("/run/hadoop-yarn/leftmost.sock"),
            "HADOOP_HOME": self.localize("/opt/hadoop"),
            "HADOOP_CONF_DIR": str(self.root / CONF),
            "HADOOP_LOG_DIR": str(self.err.parent),
            "HADOOP_CLASSPATH": ":".join(self.cluster.spec.class_path()),
            "HADOOP_USER_NAME": HADOOP_USERS[user],
        }
        script = f'cd "$0"\n{self.localize(script)}'
        command = ["bash", "-exc", script, cwd or self.root]
        return self.cluster.spawn(f"on-{self.name}", command, env)

    def set_properties(self, xml: str) -> None:
        """Adds these <property> elements to yarn-site.xml, or replaces them there."""
        path = self.root / CONF / "yarn-site.xml"
        old = ElementTree.parse(path).getroot()
        new = ElementTree.fromstring(f"<new>{self.localize(xml)}</new>")
        merged = {p.findtext("name"): p.findtext("value") for p in (*old, *new)}
        site.write_properties(path, merged)

    @property
    def pid(self) -> int:
        return int(self._pid_file.read_text())

    @property
    def stopped(self) -> bool:
        return not self._pid_file.exists()

    def check_alive(self) -> None:
        assert Path(f"/proc/{self.pid}").exists(), f"it has ended; see {self.err}"

    def kill(self) -> None:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)


class StockPair(Cluster):
    """It has none of leftmost's files or properties until an operator adds them."""

    def __init__(self, spec: site.Spec, home: Path, queues: dict[str, str]):
        """`queues` has the text of each file of queues, by its name."""
        super().__init__(spec, home)
        self.queues = queues
        self.hosts: dict[str, Host] = {}
        for name in list(self.settings):
            if name.startswith(("yarn.scheduler.", "yarn.node-labels.")):
                del self.settings[name]

    def start_rm(self, name: str, scheduler: str) -> None:
        for folder in FOLDERS:
            (self.home / name / folder).mkdir(parents=True)
        root = self._sockets / name  # short enough to hold a socket
        root.symlink_to(self.home / name)
        own = self.settings | {f"{site.RM}.ha.id": name, "hadoop.tmp.dir": root / "tmp"}
        site.write_conf(root / CONF, own)
        own[f"{site.RM}.scheduler.class"] = site.scheduler_class(scheduler)
        site.write_properties(root / CONF / "yarn-site.xml", own)
        for file, text in self.queues.items():
            (root / CONF / file).write_text(text)
        self.hosts[name] = host = Host(self, root)
        self.rms[name] = ResourceManager(host, host.web, name, "", None)
        host.shell("yarn --daemon start resourcemanager").finish()

    def stop(self) -> None:
        for host in self.hosts.values():
            host.kill()
        super().stop()
