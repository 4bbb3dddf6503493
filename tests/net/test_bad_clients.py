# SPDX-License-Identifier: Apache-2.0
"""A client that misbehaves costs only itself, in bounded memory."""
import contextlib
import random
import select

from client import HEADER, frame
from harness import BIN, DaemonTest, resident_mb, until
from leftmost_pb2 import Request

MIB = 1 << 20
# A sanitizer holds on to memory that has been freed.
PLAIN_BUILD = BIN.parent.name not in ("asan", "tsan", "fuzz")


def is_hung_up(client):
    watch = select.poll()
    watch.register(client.socket, 0)
    return bool(watch.poll(0))


class BadClients(DaemonTest):
    def setUp(self):
        super().setUp()
        self.start("--max-clients", "64")
        self.add_node(1)
        self.beat(1)
        self.start_mb = resident_mb(self.daemon.process.pid)

    def tearDown(self):
        self.add_app(1, 1)
        self.assertEqual(len(self.beat(1)), 1)
        self.assertEqual(self.json("status")["containers"], 1)

    def grew_less_than(self, mb):
        if PLAIN_BUILD:
            self.assertLess(resident_mb(self.daemon.process.pid) - self.start_mb, mb)

    def send(self, data):
        client = self.connect()
        with contextlib.suppress(ConnectionError):
            client.socket.sendall(data)
        return client

    def test_a_bad_frame_is_named_and_ends_the_connection(self):
        empty_wants = b"\x12\0" * MIB
        ask = b"\x22\x82\x80\x80\x01\x08\x01" + empty_wants
        for data, cause in (
            (b"GET / HTTP/1.1\r\n\r\n", "longer than 4 MiB"),
            (HEADER.pack(4 * MIB + 1), "longer than 4 MiB"),
            (HEADER.pack(0), "not a valid"),
            (HEADER.pack(3) + b"\xff\xff\xff", "not a valid"),
            (HEADER.pack(2) + b"\x1a\0", "not a valid"),  # a heartbeat of no node
            (HEADER.pack(len(ask)) + ask, "unpacks to over 64 MiB"),
        ):
            with self.subTest(cause):
                client = self.send(frame(Request(ping={})) + data)
                client.receive()
                self.assertRaisesRegex(OSError, cause, client.receive)
                until(lambda: is_hung_up(client))
        self.assertEqual(self.json("status")["dropped_clients"], 6)
        self.grew_less_than(100)

    def test_random_bytes_do_not_flood_the_log(self):
        rng = random.Random(1)
        for size in range(1, 300):
            self.send(HEADER.pack(size) + rng.randbytes(size)).close()
        self.assertLess(self.daemon.said("dropped a client"), 50)
        self.grew_less_than(10)

    def test_a_frame_may_come_a_byte_at_a_time(self):
        client = self.connect()
        for byte in frame(Request(get_node={"node": 1})):
            client.socket.send(bytes([byte]))
            self.call(ping={})
        self.assertEqual(client.receive().node.capacity, [4096, 4])

    def test_half_sent_frames_share_a_budget(self):
        half = HEADER.pack(4 * MIB) + bytes(4 * MIB - 1)
        clients = [self.send(half) for _ in range(60)]
        until(lambda: sum(map(is_hung_up, clients)) >= 60 - 128 // 4)
        self.grew_less_than(200)

    def test_a_client_that_never_reads_is_not_read_from(self):
        client = self.connect()
        client.socket.settimeout(0.3)
        with self.assertRaises(TimeoutError):
            client.socket.sendall(frame(Request(list_knobs={})) * MIB)
        self.grew_less_than(10)

    def test_too_many_connections_cost_the_process_that_made_them(self):
        clients = [self.connect() for _ in range(200)]
        self.assertRaisesRegex(OSError, "too many connections", clients[-1].receive)
        self.assertEqual(self.json("status")["clients"], 64)
        self.assertEqual(sum(map(is_hung_up, clients)), 200 - 62)
        self.grew_less_than(10)
