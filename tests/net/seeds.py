# SPDX-License-Identifier: Apache-2.0
"""Writes the frame fuzzer's first inputs into a folder: seeds.py FOLDER"""
import sys
from pathlib import Path

from client import frame
from leftmost_pb2 import Request

WANT = {"size": [1024, 1], "places": [0, 1, 2], "counts": [3, 2, 2]}
RUNNING = {"container": 7, "app": 1, "size": [1024, 1], "peak": [2048, 2]}
QUEUE = {"name": "a", "min": [2048, 2], "max": {"part": [0.9]}, "min_timeout_ms": 0}
START = [
    {"name_places": {"hosts": ["h"], "racks": ["/r"]}},
    {"add_app": {"app": 1, "queue": "b", "user": "u", "kind": "k"}},
    {"add_node": {"node": 1, "host": "h", "rack": "/r", "capacity": [4096, 4]}},
    {"recover": {"node": 1, "running": [RUNNING]}},
    {"ask": {"app": 1, "wants": [WANT]}},
]
BEAT = [{"update": {}}, {"heartbeat": {"node": 1}}, {"poll": {}}]
SEEDS = {
    "queries": [
        {"hello": {"protocol": 1}},
        {"ping": {}},
        {"get_stats": {}},
        {"list_queues": {}},
        {"list_apps": {"explain": True}},
        {"get_node": {"node": 1}},
        {"list_speeds": {"limit": 1}},
        {"get_knob": {"name": "sched.max_assign"}},
        {"list_knobs": {}},
    ],
    "containers": [
        {"resize": {"container": 7, "size": [2048, 2], "pause": True}},
        *BEAT,
        {"release": {"container": 7, "linger": True}},
        {"take_back": {"container": 7}},
    ],
    "nodes": [
        {"define_resource": {"name": "gpu"}},
        {"resize_node": {"node": 1, "capacity": [8192, 8, 1]}},
        *BEAT,
        {"drain_node": {"node": 1, "draining": True}},
        {"remove_node": {"node": 1}},
    ],
    "apps": [
        {"hold_app": {"app": 1, "held": False}},
        {"set_priority": {"app": 1, "priority": 2}},
        {"blacklist": {"app": 1, "places": [3]}},
        {"move_app": {"app": 1, "queue": "c.d"}},
        *BEAT,
        {"remove_app": {"app": 1}},
    ],
    "gang": [
        {"add_app": {"app": 2, "gang_size": 3, "limit_ms": 9000}},
        {"ask": {"app": 2, "wants": [WANT]}},
    ],
    "preemption": [
        *BEAT,
        {"configure": {"queues": [QUEUE], "users": [{"max_running_apps": 2}]}},
        {"set_knobs": {"settings": [{"name": "preempt.enabled", "value": "1"}]}},
        {"add_app": {"app": 2, "queue": "a"}},
        {"ask": {"app": 2, "wants": [WANT]}},
        *BEAT * 3,
    ],
}

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for name, calls in SEEDS.items():
    frames = (frame(Request(**call)) for call in START + calls + BEAT)
    (folder / name).write_bytes(b"".join(frames))
