# SPDX-License-Identifier: Apache-2.0
"""What a test cluster is made of, and the Hadoop settings that follow."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from .process import LOOPBACK, free_port

Settings = dict[str, object]

BUILD = Path(os.environ["LEFTMOST_BUILD"])
VERSIONS = os.environ["HADOOP_VERSIONS"].split()
FIRST_VERSION = os.environ["HADOOP_FIRST"]
KDC_VERSION = os.environ["KDC_VERSION"]
ADAPTER_JAR = BUILD / "leftmost-yarn.jar"
EXAMPLES_JAR = BUILD / "leftmost-yarn-examples.jar"
TESTS_JAR = BUILD / "cluster/tests.jar"

USER = "alice"
PRINCIPAL = f"{USER}/localhost"
REALM = "EXAMPLE.COM"  # MiniKdc's
SLOT_MB = 1024
LEFTMOST = "LeftmostScheduler"
STOCK = "FairScheduler"
LEFTMOST_CAPACITY = "LeftmostCapacityScheduler"
STOCK_CAPACITY = "CapacityScheduler"

SERVER = "org.apache.hadoop.yarn.server"
RM = "yarn.resourcemanager"
NM = "yarn.nodemanager"

LOG4J = """\
log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d %p %c{1}: %m%n
"""


@dataclass(frozen=True)
class Spec:
    """Consecutive tests with equal specs share a cluster."""

    hadoop: str = VERSIONS[-1]
    scheduler: str = LEFTMOST
    nodes: int = 1
    slots: int = 10  # on each node
    hdfs: bool = False  # with MapReduce's shuffle
    kerberos: bool = False  # for HDFS, the ResourceManager and clients
    recovery: bool = False
    failover: str = ""  # "manual" or "automatic": two ResourceManagers and ZooKeeper
    rm1_env: dict[str, str] = field(default_factory=dict)
    extra: Settings = field(default_factory=dict)  # these hide the harness's own

    def class_path(self) -> list[str]:
        listing = BUILD / "hadoop" / self.hadoop / "cluster.classpath"
        return listing.read_text().strip().split(":")

    def rm_ids(self) -> list[str]:
        return ["rm1", "rm2"] if self.failover else ["rm1"]


def address() -> str:
    return f"{LOOPBACK}:{free_port()}"


def write_properties(path: Path, settings: Settings) -> None:
    root = ElementTree.Element("configuration")
    for name, value in settings.items():
        entry = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(entry, "name").text = name
        ElementTree.SubElement(entry, "value").text = str(value)
    ElementTree.indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(root).write(path)


def write_conf(folder: Path, settings: Settings) -> None:
    """Each file gets every setting, since each overrides only its own defaults."""
    for part in ("core", "hdfs", "yarn", "mapred"):
        write_properties(folder / f"{part}-site.xml", settings)
    (folder / "log4j.properties").write_text(LOG4J)


def shared(spec: Spec, home: Path) -> Settings:
    """What daemons, clients and containers all read."""
    class_path = ",".join([str(home / "conf"), *spec.class_path()])
    settings: Settings = {
        "hadoop.tmp.dir": home / "data",
        "hadoop.user.group.static.mapping.overrides": f"{USER}=users;yarn=;dr.who=",
        "hadoop.http.staticuser.user": USER,
        "yarn.application.classpath": f"{class_path},{TESTS_JAR}",
        "mapreduce.application.classpath": class_path,
        f"{RM}.hostname": LOOPBACK,
        f"{RM}.bind-host": LOOPBACK,
        f"{RM}.connect.retry-interval.ms": 500,
        f"{RM}.nodemanagers.heartbeat-interval-ms": 250,
        "ipc.client.connect.max.retries": 1,
        "yarn.scheduler.fair.allocation.file": home / "fair-scheduler.xml",
        "yarn.scheduler.fair.assignmultiple": "true",
        "yarn.scheduler.fair.dynamic.max.assign": "false",
        "yarn.scheduler.leftmost.audit-interval-ms": 500,
        "yarn.scheduler.leftmost.sysctl-file": home / "sysctl.conf",
        f"{RM}.nodes.exclude-path": home / "excluded",
        "yarn.cluster.max-application-priority": 10,
    }
    for rm_id in spec.rm_ids():
        suffix = f".{rm_id}" if spec.failover else ""
        for service in ("", "scheduler.", "resource-tracker.", "admin.", "webapp."):
            settings[f"{RM}.{service}address{suffix}"] = address()
    if spec.hdfs:
        settings |= _hdfs() | _mapreduce()
    if spec.kerberos:
        settings |= _kerberos(home)
    if spec.scheduler.endswith(STOCK_CAPACITY):
        settings["yarn.node-labels.enabled"] = "true"
        settings["yarn.node-labels.fs-store.root-dir"] = (home / "labels").as_uri()
    if spec.recovery or spec.failover:
        settings |= _recovery()
    if spec.failover:
        settings |= _failover(spec)
    return settings | spec.extra


def scheduler_class(scheduler: str) -> str:
    package = "capacity" if scheduler.endswith(STOCK_CAPACITY) else "fair"
    return f"{SERVER}.resourcemanager.scheduler.{package}.{scheduler}"


def resource_manager(rm_id: str, scheduler: str, socket: Path, home: Path) -> Settings:
    return {
        f"{RM}.ha.id": rm_id,
        f"{RM}.scheduler.class": scheduler_class(scheduler),
        "yarn.scheduler.leftmost.socket": socket,
        "yarn.scheduler.leftmost.state-dir": home / "state",  # as on a host of its own
    }


def capacities(a: int) -> Settings:
    """root.prod.a has that percentage of root.prod, and root.prod.b the label gpu."""
    queues: Settings = {
        "maximum-am-resource-percent": 1,
        "root.queues": "prod,dev",
        "root.dev.capacity": 20,
        "root.prod.capacity": 80,
        "root.prod.queues": "a,b",
    }
    for leaf, percent in (("a", a), ("b", 100 - a)):
        queues[f"root.prod.{leaf}.capacity"] = percent
        queues[f"root.prod.{leaf}.user-limit-factor"] = 10
    for queue in ("root", "root.prod", "root.prod.b"):
        queues[f"{queue}.accessible-node-labels.gpu.capacity"] = 100
    return {f"yarn.scheduler.capacity.{name}": value for name, value in queues.items()}


def node_manager(spec: Spec, home: Path) -> Settings:
    return {
        f"{NM}.hostname": LOOPBACK,
        f"{NM}.bind-host": LOOPBACK,
        f"{NM}.address": address(),
        f"{NM}.localizer.address": address(),
        f"{NM}.webapp.address": address(),
        "mapreduce.shuffle.port": free_port(),
        f"{NM}.local-dirs": home / "local",
        f"{NM}.log-dirs": home / "containers",
        f"{NM}.resource.memory-mb": spec.slots * SLOT_MB,
        f"{NM}.resource.cpu-vcores": spec.slots,
        f"{NM}.vmem-check-enabled": "false",
        f"{NM}.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
        f"{NM}.env-whitelist": "JAVA_HOME,JAVA_TOOL_OPTIONS,HADOOP_USER_NAME,PATH",
    }


def _hdfs() -> Settings:
    return {
        "fs.defaultFS": f"hdfs://{address()}",
        "dfs.namenode.http-address": address(),
        "dfs.datanode.address": address(),
        "dfs.datanode.ipc.address": address(),
        "dfs.datanode.http.address": address(),
        "dfs.datanode.hostname": LOOPBACK,
        "dfs.replication": 1,
        "yarn.scheduler.leftmost.sysctl-file": "hdfs:///leftmost/sysctl.conf",
    }


def keytab(home: Path) -> Path:
    return home / "kdc/all.keytab"


def _kerberos(home: Path) -> Settings:
    settings: Settings = {
        "hadoop.security.authentication": "kerberos",
        "dfs.block.access.token.enable": "true",
        "ignore.secure.ports.for.testing": "true",
    }
    for principal, keytab_file in (
        ("dfs.namenode.kerberos.principal", "dfs.namenode.keytab.file"),
        ("dfs.datanode.kerberos.principal", "dfs.datanode.keytab.file"),
        (f"{RM}.principal", f"{RM}.keytab"),
    ):
        settings |= {principal: f"{PRINCIPAL}@{REALM}", keytab_file: keytab(home)}
    return settings


def _mapreduce() -> Settings:
    return {
        f"{NM}.aux-services": "mapreduce_shuffle",
        "mapreduce.framework.name": "yarn",
        "yarn.app.mapreduce.am.resource.mb": SLOT_MB,
        "yarn.app.mapreduce.am.command-opts": "-Xmx256m",
        "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": 250,
        "mapred.child.java.opts": "-Xmx128m",
        "mapreduce.task.io.sort.mb": 8,
        # Then any task that runs twice is one whose container was lost.
        "mapreduce.map.speculative": "false",
        "mapreduce.reduce.speculative": "false",
        "mapreduce.job.reduce.slowstart.completedmaps": 1,
        "mapreduce.client.completion.pollinterval": 250,
    }


def _recovery() -> Settings:
    store = f"{SERVER}.resourcemanager.recovery.LeveldbRMStateStore"
    return {
        f"{RM}.recovery.enabled": "true",
        f"{RM}.store.class": store,
        f"{RM}.work-preserving-recovery.scheduling-wait-ms": 2000,
    }


def _failover(spec: Spec) -> Settings:
    automatic = "true" if spec.failover == "automatic" else "false"
    return {
        f"{RM}.zk-address": address(),
        f"{RM}.store.class": f"{SERVER}.resourcemanager.recovery.ZKRMStateStore",
        f"{RM}.cluster-id": "test",
        f"{RM}.ha.enabled": "true",
        f"{RM}.ha.rm-ids": ",".join(spec.rm_ids()),
        f"{RM}.ha.automatic-failover.enabled": automatic,
        "yarn.client.failover-sleep-base-ms": 250,
        "yarn.client.failover-sleep-max-ms": 500,
    }
