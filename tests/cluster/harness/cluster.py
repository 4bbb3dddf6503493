# SPDX-License-Identifier: Apache-2.0
"""A running cluster, and the commands that its users type."""

import itertools
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any, Sequence

from . import site
from .daemons import BEAN, Daemon, NodeManager, ResourceManager
from .process import LOOPBACK, Process, free_port, wait_for

JAVA_HOME = Path(
    os.environ.get("JAVA_HOME") or Path(shutil.which("java")).resolve().parents[1]
)
# For every JVM, containers too: they are short-lived and share few cores.
JAVA_OPTIONS = (
    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xms32m"
    " -Djava.net.preferIPv4Stack=true --add-opens=java.base/java.lang=ALL-UNNAMED"
)
YARN_COMMANDS = {
    "application": ["ApplicationCLI", "application"],
    "queue": ["QueueCLI"],
    "rmadmin": ["RMAdminCLI"],
    "routeradmin": ["RouterCLI"],
}
UNFINISHED = "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"


class Cluster:
    """Its settings, data and logs are all under `home`."""

    def __init__(self, spec: site.Spec, home: Path):
        self.spec = spec
        self.home = home
        self.settings = site.shared(spec, home)
        self.rms: dict[str, ResourceManager] = {}
        self.nodes: list[NodeManager] = []
        self.reusable = True
        self.provoked_error = ""  # a part of the one that the log may hold
        self.node_env: dict[str, str] = {}
        self._login: dict[str, str] = {}
        self._processes: list[Process] = []
        self._serial = itertools.count(1)
        # A socket's path is limited to about 100 bytes, which `home` may exceed.
        self._sockets = Path(tempfile.mkdtemp(prefix="leftmost-"))

    def start(self) -> None:
        site.write_conf(self.home / "conf", self.settings)
        self.write_allocations()
        self.write_capacities()
        (self.home / "excluded").touch()
        if self.spec.kerberos:
            self._start_kdc()
        if self.spec.hdfs:
            self._start_hdfs()
        if self.spec.failover:
            self._start_zookeeper(self.settings[f"{site.RM}.zk-address"])
        for name in self.spec.rm_ids():
            self.start_rm(name, self.spec.scheduler)
        for index in range(self.spec.nodes):
            self._start_node(f"nm{index + 1}")
        if self.spec.failover:
            for rm in self.rms.values():
                wait_for(rm.name, rm.ha_state)
        if self.spec.failover == "manual":
            self.yarn("rmadmin", "-transitionToActive", "rm1")
        self.wait_until_ready()

    def stop(self) -> None:
        for process in reversed(self._processes):
            process.kill()
        shutil.rmtree(self._sockets, ignore_errors=True)

    def start_rm(self, name: str, scheduler: str) -> None:
        socket = self._sockets / name
        port = free_port()
        remote = "-Dcom.sun.management.jmxremote"
        options = [f"{remote}.{key}=false" for key in ("ssl", "authenticate")]
        options += [f"{remote}.port={port}", f"{remote}.host={LOOPBACK}"]
        options += [f"-Djava.rmi.server.hostname={LOOPBACK}"]
        process = self.java(
            name,
            [*options, f"{site.SERVER}.resourcemanager.ResourceManager"],
            own=site.resource_manager(name, scheduler, socket, self.home / name),
            jars=[site.ADAPTER_JAR, self.home / "queues"],
            env=self.spec.rm1_env if name == "rm1" else None,
        )
        suffix = f".{name}" if self.spec.failover else ""
        self.rms[name] = ResourceManager(
            process,
            self.settings[f"{site.RM}.webapp.address{suffix}"],
            name,
            f"{LOOPBACK}:{port}",
            socket if scheduler.startswith("Leftmost") else None,
        )

    def wait_until_ready(self) -> None:
        """Finds the active ResourceManager, which is `rm` from then on."""

        def active() -> ResourceManager | None:
            running = (rm for rm in self.rms.values() if not rm.process.stopped)
            return next((rm for rm in running if rm.ha_state() == "ACTIVE"), None)

        def registered() -> bool:
            for node in self.nodes:
                node.process.check_alive()
            return self.rm.metrics()["activeNodes"] == len(self.nodes)

        self.rm = wait_for("active ResourceManager", active)
        wait_for("NodeManagers", registered)

    def _start_node(self, name: str) -> None:
        own = site.node_manager(self.spec, self.home / name)
        main = f"{site.SERVER}.nodemanager.NodeManager"
        own[f"{site.NM}.env-whitelist"] += "".join(f",{key}" for key in self.node_env)
        process = self.java(name, [main], own=own, env=self.node_env)
        self.nodes.append(NodeManager(process, own[f"{site.NM}.webapp.address"]))

    def _start_kdc(self) -> None:
        """From then on every process logs in, from one keytab."""
        folder = self.home / "kdc"
        folder.mkdir()
        (folder / "kdc.properties").write_text(f"kdc.bind.address={LOOPBACK}\n")
        keytab = site.keytab(self.home)
        listing = site.BUILD / "hadoop" / site.KDC_VERSION / "kdc.classpath"
        jars = listing.read_text().strip()
        command = [JAVA_HOME / "bin/java", "-cp", jars]
        command += ["org.apache.hadoop.minikdc.MiniKdc", folder]
        command += [folder / "kdc.properties", keytab, site.PRINCIPAL]
        kdc = self.spawn("kdc", command)
        wait_for("KDC", lambda: kdc.check_alive() or "Running" in kdc.out.read_text())
        realm = f"-Djava.security.krb5.conf={folder}/krb5.conf"
        self._login = {
            "JAVA_TOOL_OPTIONS": f"{JAVA_OPTIONS} {realm}",
            "KRB5PRINCIPAL": f"{site.PRINCIPAL}@{site.REALM}",
            "KRB5KEYTAB": str(keytab),
        }

    def _start_hdfs(self) -> None:
        server = "org.apache.hadoop.hdfs.server"
        self.java("format", [f"{server}.namenode.NameNode", "-format"]).finish()
        self.namenode = self.java("namenode", [f"{server}.namenode.NameNode"])
        namenode = Daemon(self.namenode, self.settings["dfs.namenode.http-address"])
        datanode = self.java("datanode", [f"{server}.datanode.DataNode"])

        def has_room() -> bool:
            datanode.check_alive()
            state = namenode.bean("Hadoop:service=NameNode,name=FSNamesystemState")
            return state.get("CapacityRemaining", 0) > 0

        wait_for("DataNode", has_room)

    def _start_zookeeper(self, address: str) -> None:
        port = address.split(":")[1]
        conf = self.home / "conf/zoo.cfg"
        conf.write_text(
            f"clientPortAddress={LOOPBACK}\nclientPort={port}\n"
            f"dataDir={self.home}/data/zookeeper\nadmin.enableServer=false\n"
            "preAllocSize=1024\n"
        )
        self.java(
            "zookeeper", ["org.apache.zookeeper.server.ZooKeeperServerMain", conf]
        )

    def spawn(
        self, name: str, command: Sequence[object], env: dict[str, str] | None = None
    ) -> Process:
        """Logs are numbered in order of starting."""
        common = {
            "PATH": os.environ["PATH"],
            "JAVA_HOME": str(JAVA_HOME),
            "JAVA_TOOL_OPTIONS": JAVA_OPTIONS,
            "HADOOP_USER_NAME": site.USER,
        }
        log = self.home / f"{next(self._serial):03}-{name}"
        self._processes.append(
            Process(command, log, common | self._login | (env or {}))
        )
        return self._processes[-1]

    def java(
        self,
        name: str,
        arguments: Sequence[object],
        own: site.Settings | None = None,
        jars: Sequence[Path] = (),
        env: dict[str, str] | None = None,
    ) -> Process:
        conf = self.home / "conf"
        if own:
            conf = self.home / name / "conf"
            site.write_conf(conf, self.settings | own)
        class_path = ":".join(map(str, [conf, *self.spec.class_path(), *jars]))
        return self.spawn(
            name,
            [JAVA_HOME / "bin/java", "-Xmx384m", *arguments],
            {"CLASSPATH": class_path} | (env or {}),
        )

    def yarn(self, command: str, *arguments: str) -> str:
        """Runs what Hadoop's "yarn" script would, which is not in any jar."""
        tool, *fixed = YARN_COMMANDS[command]
        main = f"org.apache.hadoop.yarn.client.cli.{tool}"
        return self.java(command, [main, *fixed, *arguments]).finish()

    def jmx(self, *arguments: str) -> str:
        command = ["leftmost.tests.Jmx", self.rm.jmx, BEAN, *arguments]
        return self.java("jmx", command, jars=[site.TESTS_JAR]).finish()

    def leftmost(self, command: str, *arguments: object) -> Process:
        program = site.BUILD / "bin/leftmost"
        socket = ["--socket", self.rm.socket]
        return self.spawn(command, [program, command, *socket, *arguments])

    def sysctl(self, *assignments: str) -> None:
        self.reusable = False  # a live knob lasts until a restart
        self.leftmost("sysctl", "-w", *assignments).finish()

    def knob(self, name: str) -> str:
        return self.leftmost("sysctl", "-n", name).finish().strip()

    def wait_for_log(self, pattern: str) -> None:
        log = self.rm.process.err
        wait_for(f"{pattern!r} in {log}", lambda: re.search(pattern, log.read_text()))

    def write_allocations(self, a: str = "", b: str = "", rest: str = "") -> None:
        """The arguments are XML: the inside of each of two queues, and what follows."""
        draft = self.home / "fair-scheduler.new"
        draft.write_text(
            "<allocations>\n"
            "  <queueMaxAMShareDefault>-1</queueMaxAMShareDefault>\n"
            f'  <queue name="a">{a}</queue>\n'
            f'  <queue name="b">{b}</queue>\n'
            f"{rest}</allocations>\n"
        )
        draft.replace(self.home / "fair-scheduler.xml")

    def write_capacities(self, a: int = 50) -> None:
        path = self.home / "queues/capacity-scheduler.xml"
        site.write_properties(path, site.capacities(a))

    def reload(self, a: str = "", b: str = "", rest: str = "") -> None:
        self.write_allocations(a, b, rest)
        self.yarn("rmadmin", "-refreshQueues")

    def try_submit(
        self, master: str, *arguments: object, queue: str = "a", tags: str = ""
    ) -> Process:
        command = ["leftmost.examples.Submit", f"-Dqueue={queue}", f"-Dtags={tags}"]
        command += [site.EXAMPLES_JAR.as_uri(), f"leftmost.examples.{master}"]
        return self.java("submit", [*command, *arguments], jars=[site.EXAMPLES_JAR])

    def submit(self, master: str, *arguments: object, **options: str) -> str:
        """Returns the application's id."""
        return self.try_submit(master, *arguments, **options).finish().strip()

    def wait_for_containers(self, app: str, count: int) -> None:
        """Until it runs that many on the nodes, with its master."""
        wait_for(
            f"{count} containers of {app}", lambda: len(self.running(app)) == count
        )

    def running(self, app: str) -> dict[str, int]:
        """What the NodeManagers run for it: megabytes by container id."""
        number = app.removeprefix("application")
        return {
            container: megabytes
            for node in self.nodes
            for container, megabytes in node.containers().items()
            if f"{number}_" in container
        }

    def wait_for_success(self, app: str) -> dict[str, Any]:
        wait_for(f"end of {app}", lambda: self.rm.app(app)["finishedTime"])
        report = self.rm.app(app)
        assert report["finalStatus"] == "SUCCEEDED", report["diagnostics"]
        return report

    def check_logs(self) -> None:
        """A rebuild or fallback is logged as an error, which outlives its counter."""
        for log in self.home.glob("*-rm?.err"):
            lines = log.read_text(errors="replace").splitlines()
            errors = [line for line in lines if " ERROR LeftmostScheduler: " in line]
            if self.provoked_error:
                errors = [line for line in errors if self.provoked_error not in line]
            assert not errors, f"{log}: {errors[0]}"

    def kill_app(self, app: str) -> None:
        self.rm.rest(f"apps/{app}/state", put={"state": "KILLED"})

    def empty(self) -> None:
        """Kills every application, and sees all the room come back."""

        def idle() -> bool:
            metrics = self.rm.metrics()
            held = ("allocatedMB", "reservedMB", "containersPending")
            free = self.spec.nodes * self.spec.slots * site.SLOT_MB
            return metrics["availableMB"] == free and not any(map(metrics.get, held))

        for app in self.rm.apps(UNFINISHED):
            self.kill_app(app["id"])
        wait_for("idle cluster", idle)
