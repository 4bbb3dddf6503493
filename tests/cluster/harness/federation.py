"""Two sub-clusters behind Hadoop's Router."""

import os
from pathlib import Path

from . import site
from .cluster import Cluster
from .daemons import ResourceManager
from .process import LOOPBACK, wait_for
from .site import NM, RM, SERVER, Settings, Spec, address

VERSION = os.environ["ROUTER_VERSION"]
ROUTER = "yarn.router"
NAMES = "east", "west"
POLICIES = f"{SERVER}.federation.policies.manager"


def _everywhere(zookeeper: str) -> Settings:
    store = f"{SERVER}.federation.store.impl.ZookeeperFederationStateStore"
    return {
        "yarn.federation.enabled": "true",
        "yarn.federation.state-store.class": store,
        "hadoop.zk.address": zookeeper,
        "yarn.federation.policy-manager": f"{POLICIES}.UniformBroadcastPolicyManager",
        # Hadoop's defaults take half an hour to notice a dead sub-cluster.
        "yarn.federation.cache-ttl.secs": 0,
        "yarn.federation.state-store.heartbeat-interval-secs": 1,
        "yarn.federation.state-store.heartbeat.initial-delay": "0s",
        f"{ROUTER}.subcluster.cleaner.interval.time": "1s",
        f"{ROUTER}.subcluster.heartbeat.expiration.time": "30s",
    }


def _router() -> Settings:
    router = f"{SERVER}.router"
    pipelines = {
        "clientrm": f"{router}.clientrm.FederationClientInterceptor",
        "rmadmin": f"{router}.rmadmin.FederationRMAdminInterceptor",
        "webapp": f"{router}.webapp.FederationInterceptorREST",
    }
    settings: Settings = {f"{ROUTER}.bind-host": LOOPBACK}
    for service, pipeline in pipelines.items():
        settings[f"{ROUTER}.{service}.address"] = address()
        settings[f"{ROUTER}.{service}.interceptor-class.pipeline"] = pipeline
    return settings


def _sub_cluster(name: str, proxy: str) -> Settings:
    pipeline = f"{SERVER}.nodemanager.amrmproxy.FederationInterceptor"
    alone = "org.apache.hadoop.yarn.client.DefaultNoHARMFailoverProxyProvider"
    return {
        "yarn.client.failover-proxy-provider": alone,
        # A master that cannot take leave of a dead sub-cluster waits for both.
        # The second is also all the time that a master has to start.
        f"{RM}.connect.max-wait.ms": 30_000,
        "yarn.am.liveness-monitor.expiry-interval-ms": 200_000,
        "yarn.nm.liveness-monitor.expiry-interval-ms": 190_000,  # it must be shorter
        f"{RM}.cluster-id": name,
        f"{RM}.epoch": 1000 * (1 + NAMES.index(name)),
        f"{NM}.amrmproxy.enabled": "true",
        f"{NM}.amrmproxy.address": proxy,
        f"{NM}.amrmproxy.interceptor-class.pipeline": pipeline,
        f"{NM}.aux-services": "mapreduce_shuffle",
    }


class Federation(Cluster):
    """To its users, one cluster: `rm` is the Router, and `nodes` are all that live."""

    def __init__(self, slots: int, home: Path):
        super().__init__(Spec(hadoop=VERSION, slots=slots, hdfs=True), home)
        self._zookeeper = address()
        common = _everywhere(self._zookeeper)
        self._router = common | _router()
        self.settings |= {
            f"{RM}.address": self._router[f"{ROUTER}.clientrm.address"],
            f"{RM}.admin.address": self._router[f"{ROUTER}.rmadmin.address"],
            # A master calls its own node's proxy. Here each has another port.
            f"{RM}.scheduler.address": "${env.AMRM_PROXY}",
            # Nobody reports the tasks of a dead sub-cluster, so they must time out.
            "mapreduce.task.timeout": 60_000,
            "mapreduce.task.progress-report.interval": 1000,
            "mapreduce.task.timeout.check-interval-ms": 1000,
            "yarn.client.nodemanager-connect.max-wait-ms": 2000,
            "yarn.client.nodemanager-connect.retry-interval-ms": 500,
        }
        self.parts: dict[str, Cluster] = {}
        for name in NAMES:
            part = Cluster(Spec(hadoop=VERSION, slots=slots), home / name)
            proxy = address()
            part.settings |= common | _sub_cluster(name, proxy)
            part.settings["fs.defaultFS"] = self.settings["fs.defaultFS"]
            part.node_env["AMRM_PROXY"] = proxy
            self.parts[name] = part

    def start(self) -> None:
        site.write_conf(self.home / "conf", self.settings)
        self._start_zookeeper(self._zookeeper)
        self._start_hdfs()
        for part in self.parts.values():
            part.start()
            self.nodes += part.nodes
        jars = (site.BUILD / "cluster/router.classpath").read_text().strip().split(":")
        process = self.java(
            "router",
            [f"{SERVER}.router.Router"],
            own=self._router,
            jars=list(map(Path, jars)),
        )
        web = self._router[f"{ROUTER}.webapp.address"]
        self.rm = ResourceManager(process, web, "router", "", None)
        wait_for("Router", lambda: self.rm.metrics()["activeNodes"] == len(self.nodes))

    def stop(self) -> None:
        for part in self.parts.values():
            part.stop()
        super().stop()

    def keep_at_home(self, queue: str) -> None:
        """Each of its jobs then runs within one sub-cluster."""
        even = ",".join(f"{name}:{1 / len(NAMES)}" for name in NAMES)
        settings = "enabled=true", "failover.enabled=false"
        settings += (f"policy-manager={POLICIES}.WeightedHomePolicyManager",)
        options = [f"-Dyarn.federation.{setting}" for setting in settings]
        policy = f"{queue};{even};{even};1.0"
        self.yarn("routeradmin", *options, "-policy", "--save", policy)

    def home_and_away(self, app: str) -> list[Cluster]:
        """Home runs the master. The other sub-cluster has the job as unmanaged."""
        return sorted(
            self.parts.values(),
            key=lambda part: part.rm.app(app)["unmanagedApplication"],
        )

    def kill(self, part: Cluster) -> None:
        """kill -9 of its ResourceManager, its NodeManager and their containers."""
        part.rm.check_books()
        part.check_logs()
        part.stop()
        del self.parts[part.home.name]
        self.nodes = [node for node in self.nodes if node not in part.nodes]
        self.wait_for_log(f"Deregister SubCluster {part.home.name} in state")
