# SPDX-License-Identifier: Apache-2.0
"""The alerts and the dashboard, in a real Prometheus: "make test-monitoring"."""
import json
import os
import re
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path

from harness import BIN, TEXT, DaemonTest, until

ALERTS = Path("tools/monitoring/alerts.yml").resolve()
DASHBOARD = json.loads(Path("tools/monitoring/dashboard.json").read_text())
MANUAL = Path("Documentation/reference/monitoring.md").read_text()
ODD_QUEUE = 'root.<b>"a\\b'

# For each alert, series on which it must fire, and what they are when all is well.
MEMORY = '{queue="root.a", resource="memory-mb"}'
BUCKET = 'leftmost_heartbeat_seconds_bucket{le="%s"}'
TROUBLES = {
    "Absent": {"leftmost_enabled": ("_x120", "1x120")},
    "MetricsStale": {
        'node_textfile_mtime_seconds{file="/a/leftmost.prom"}': ("0x120", "0+60x120")
    },
    "Off": {"leftmost_enabled": ("0x120", "1x120")},
    "ReloadFailed": {"leftmost_reload_failed": ("1x120", "0x120")},
    "QueueClosed": {'leftmost_queue_state{state="stopped"}': ("1x120", "0x120")},
    "Shortfall": {"leftmost_shortfall_ratio": ("0.3x120", "0.02x120")},
    "QueueUnderShare": {
        "leftmost_queue_used" + MEMORY: ("10x120", "90x120"),
        "leftmost_queue_share" + MEMORY: ("100x120", "100x120"),
    },
    "LongWait": {
        'leftmost_queue_longest_wait_seconds{queue="root.a"}': ("0+60x120", "9x120")
    },
    "ManyKills": {
        "leftmost_preempted_total": ("0+50x120", "0+1x120"),
        'leftmost_grants_total{locality="node"}': ("0+100x120", "0+100x120"),
    },
    "NodesResting": {"leftmost_resting_nodes": ("2x120", "0x120")},
    "SlowHeartbeats": {
        BUCKET % "0.001": ("0+90x120", "0+100x120"),
        BUCKET % "1": ("0+100x120", "0+100x120"),
        BUCKET % "+Inf": ("0+100x120", "0+100x120"),
    },
    "ClientsDropped": {"leftmost_dropped_clients_total": ("0+1x120", "3x120")},
}


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def rule_test(trouble):
    """All is well but for this trouble, if any, and so only its alert fires."""
    series = {n: v[1] for each in TROUBLES.values() for n, v in each.items()}
    series |= {name: v[0] for name, v in TROUBLES.get(trouble, {}).items()}
    firing = [{"labels": f'{{alertname="Leftmost{trouble}"}}', "value": 1}]
    check = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "110m",
        "exp_samples": firing if trouble else [],
    }
    return {
        "interval": "1m",
        "input_series": [{"series": n, "values": v} for n, v in series.items()],
        "promql_expr_test": [check],
    }


class Prometheus(DaemonTest):
    def promtool(self, *words, **more):
        done = subprocess.run(["promtool", *words], timeout=120, **TEXT, **more)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def spawn(self, *command):
        with (self.folder / "servers.log").open("a") as log:
            process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)

    def get(self, path, **query):
        url = f"http://{self.server}/api/v1/{path}?{urllib.parse.urlencode(query)}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url, timeout=30) as reply:
            return json.load(reply)["data"]

    def values(self, query):
        found = self.get("query", query=query)["result"]
        return [one["value"][1] for one in found if one["value"][1] != "NaN"]

    def export(self):
        """Runs the manual's line for cron."""
        line = re.search(r"\* yarn (cd \S+ && leftmost status --prom.*)", MANUAL)[1]
        path = f"{BIN}:{os.environ['PATH']}"
        subprocess.run(
            re.sub(r"cd \S+", f"cd {self.folder}", line, count=1),
            env={"PATH": path, "LEFTMOST_SOCKET": self.socket},
            shell=True,
            check=True,
            timeout=60,
        )

    def start_servers(self):
        exporter, self.server = free_address(), free_address()
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(ALERTS)],
            "scrape_configs": [
                {"job_name": "node", "static_configs": [{"targets": [exporter]}]}
            ],
        }
        self.spawn(
            "prometheus-node-exporter",
            f"--web.listen-address={exporter}",
            "--collector.disable-defaults",
            "--collector.textfile",
            f"--collector.textfile.directory={self.folder}",
        )
        self.spawn(
            "prometheus",
            f"--web.listen-address={self.server}",
            f"--config.file={self.write('prometheus.yml', json.dumps(config))}",
            f"--storage.tsdb.path={self.folder / 'data'}",
        )

    def has_seen_load(self):
        time.sleep(0.5)
        self.export()
        try:
            return self.values("rate(leftmost_heartbeat_seconds_count[5m]) > 0")
        except OSError:  # It is still starting.
            return False

    def test_each_alert_fires_for_its_trouble_and_no_other(self):
        self.promtool("check", "rules", ALERTS)
        names = re.findall(r"alert: Leftmost(\w+)", ALERTS.read_text())
        self.assertEqual(names, list(TROUBLES))
        tests = {
            "rule_files": [str(ALERTS)],
            "tests": [rule_test(trouble) for trouble in (None, *TROUBLES)],
        }
        self.promtool("test", "rules", self.write("tests.yml", json.dumps(tests)))

    def test_every_query_finds_the_metrics_of_a_loaded_daemon(self):
        self.start()
        self.start_servers()
        load = "load --nodes 50 --apps 20 --rate 200 --seconds 120 --socket".split()
        self.spawn(BIN / "leftmost", *load, self.socket)
        until(self.has_seen_load)
        self.add_app(1 << 40, 0, queue=ODD_QUEUE)
        self.set_knobs({f"queue.{ODD_QUEUE}.state": "draining"})
        self.export()
        metrics = (self.folder / "leftmost.prom").read_text()
        self.promtool("check", "metrics", input=metrics)
        closed = 'ALERTS{alertname="LeftmostQueueClosed"}'
        alerts = until(lambda: self.get("query", query=closed)["result"])
        self.assertEqual([alert["metric"]["queue"] for alert in alerts], [ODD_QUEUE])

        for rule in self.get("rules")["groups"][0]["rules"]:
            self.get("query", query=rule["query"])
            for series in re.findall(r"(?:leftmost|node)_\w+(?:{.*?})?", rule["query"]):
                self.assertTrue(self.values(series), f"{rule['name']}: {series}")

        chosen = {}
        for variable in DASHBOARD["templating"]["list"][1:]:
            metric, label = re.findall(r"\w+", variable["query"])[1:]
            self.assertTrue(self.get(f"label/{label}/values", **{"match[]": metric}))
            chosen[label] = variable.get("allValue", variable["current"]["value"])
        for panel in DASHBOARD["panels"]:
            for target in panel["targets"]:
                query = re.sub(r"\$(\w+)", lambda v: chosen[v[1]], target["expr"])
                self.assertTrue(self.values(query), f"{panel['title']}: {query}")
