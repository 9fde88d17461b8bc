"""A load test: thirty clients on one server, with and without another client that fits a large upload.

Each client implements Bokeh's websocket protocol, and renders nothing.
"""

import asyncio
import gzip
import json
import random
import re
import time
from base64 import b64encode
from collections.abc import Iterator
from statistics import median, quantiles
from typing import Any, Self

from app_latency import list_processes, run_server
from timing import print_header, print_row
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

from explainer.datasets.synthetic import make_churn
from explainer.lessons.registry import get_lessons

STUDENT_COUNT = 30
PERIOD_SECONDS = 35
TIMEOUT_SECONDS = 300
CHUNK_BYTE_COUNT = 2**21
PRIVATE_COLUMN_NAME = "a column that only one visitor has"


def iter_bokeh_models(node: Any) -> Iterator[dict[str, Any]]:
    """Yield the serialized models in a JSON value, recursively."""
    if isinstance(node, dict):
        if node.get("type") == "object":
            yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from iter_bokeh_models(child)


class Client:
    def __init__(self, socket: Any) -> None:
        self.socket = socket
        self.models: list[dict[str, Any]] = []
        self.has_received_private_data = False

    @classmethod
    async def open_session(cls, url: str) -> Self:
        """Return once the lesson and its controls have arrived."""
        response = await AsyncHTTPClient(max_clients=99).fetch(url, request_timeout=TIMEOUT_SECONDS)
        token = re.search(r'"token":\s*"([^"]+)"', response.body.decode())[1]
        socket_url = url.replace("http", "ws").partition("?")[0] + "/ws"
        client = cls(
            await websocket_connect(socket_url, subprotocols=["bokeh", token], max_message_size=2**27)
        )
        await client.receive_message()
        client.send_message("PULL-DOC-REQ", {})
        _, buffers = await client.receive_message()
        client.send_event("document_ready", [])
        if not any(buffers):  # the initial document has no timeline yet
            await client.wait_for_timeline()
        while not client.find_components("Slider"):  # the controls follow the timeline
            await client.receive_message()
        return client

    def find_components(self, class_name: str) -> list[dict[str, Any]]:
        return [model for model in self.models if model.get("attributes", {}).get("class_name") == class_name]

    def send_message(self, message_type: str, content: dict[str, Any]) -> None:
        for part in ({"msgid": "1", "msgtype": message_type}, {}, content):
            self.socket.write_message(json.dumps(part))

    def send_event(self, name: str, entries: list[Any]) -> None:
        data = {"type": "event", "name": name, "values": {"type": "map", "entries": entries}}
        event = {"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": data}
        self.send_message("PATCH-DOC", {"events": [event]})

    def send_to_component(self, class_name: str, data: Any, label: str | None = None) -> None:
        """Emulate `model.send_msg(data)` in the first component of a class, or in the one with `label`."""
        models = self.find_components(class_name)
        if label is not None:
            models = [model for model in models if f'"{label}"' in json.dumps(model)]
        if isinstance(data, dict):
            data = {"type": "map", "entries": list(data.items())}
        self.send_event("data_event", [["model", {"id": models[0]["id"]}], ["data", data]])

    async def receive_message(self) -> tuple[str, list[bytes]]:
        """Return the next message's JSON content and binary buffers."""
        header_text, _, content = [await self.socket.read_message() for _ in range(3)]
        header = json.loads(header_text)
        buffers = []
        for _ in range(header.get("num_buffers", 0)):
            await self.socket.read_message()  # the buffer's own header
            buffers.append(await self.socket.read_message())
        if header["msgtype"] == "ERROR" or "log has the reason" in content:
            raise RuntimeError(content[:500])
        if PRIVATE_COLUMN_NAME in content or any(
            PRIVATE_COLUMN_NAME.encode() in buffer for buffer in buffers
        ):
            self.has_received_private_data = True
        self.models += iter_bokeh_models(json.loads(content))
        return content, buffers

    async def wait_for_timeline(self) -> None:
        """Wait for `query`, which changes with every refit, even one that gives the same timeline."""
        content = ""
        while not re.search(r'"attr": ?"query"', content):
            content, _ = await self.receive_message()


async def simulate_student(
    base_url: str, student_index: int, period_index: int, deadline: float
) -> list[float]:
    """Repeatedly open a lesson and change its seed three times. Return each request's latency in seconds.

    Each period has the same lessons and pauses with new seeds, so that only the upload differs.
    """
    rng = random.Random(student_index)
    latencies = []
    while True:
        await asyncio.sleep(rng.uniform(1, 9))
        start_time = time.monotonic()
        if start_time >= deadline:
            return latencies
        client = await Client.open_session(f"{base_url}/serve?lesson={rng.choice(list(get_lessons()))}")
        latencies.append(time.monotonic() - start_time)
        for seed in rng.sample(range(1, 100), 3):
            await asyncio.sleep(rng.uniform(3, 9))
            start_time = time.monotonic()
            if start_time < deadline:
                client.send_to_component("Slider", {"value": 100 * period_index + seed}, "Random state")
                await client.wait_for_timeline()
                latencies.append(time.monotonic() - start_time)
        client.socket.close()
        if client.has_received_private_data:
            raise RuntimeError("A client received another client's upload.")


async def simulate_uploader(base_url: str, content: bytes, deadline: float) -> None:
    client = await Client.open_session(f"{base_url}/serve?lesson=boosting")
    client.send_to_component("FileUpload", {"name": "big.csv", "size": len(content)})
    for offset in range(0, len(content), CHUNK_BYTE_COUNT):
        encoded_chunk = b64encode(gzip.compress(content[offset : offset + CHUNK_BYTE_COUNT], 1)).decode()
        client.send_to_component("FileUpload", {"chunk": {"type": "bytes", "data": encoded_chunk}})
    await client.wait_for_timeline()
    while time.monotonic() < deadline:
        for lesson_key in ("bootstrap", "boosting"):
            client.send_to_component("LessonMenu", lesson_key)
            await client.wait_for_timeline()
    client.socket.close()
    if not client.has_received_private_data:
        raise RuntimeError("The uploading client never received a lesson on its upload.")


async def simulate_period(base_url: str, period_index: int, upload: bytes | None) -> list[float]:
    """Return the latencies of the students' requests, in seconds."""
    deadline = time.monotonic() + PERIOD_SECONDS
    async with asyncio.timeout(TIMEOUT_SECONDS), asyncio.TaskGroup() as group:
        students = [
            group.create_task(simulate_student(base_url, student_index, period_index, deadline))
            for student_index in range(STUDENT_COUNT)
        ]
        if upload:
            group.create_task(simulate_uploader(base_url, upload, deadline))
    return [latency for student in students for latency in student.result()]


def measure_classroom() -> None:
    frame = make_churn(200_000).rename(columns={"contract": PRIVATE_COLUMN_NAME})
    upload = frame.to_csv(index=False).encode()
    warm_periods = [("By themselves", None), ("Beside a 200,000-row upload", upload)]
    periods = [("From a cold start", None), *warm_periods, *warm_periods]
    print_header(
        f"{STUDENT_COUNT} visitors across all lessons, for {PERIOD_SECONDS} seconds a row",
        "Period",
        "Requests",
        "Median wait (ms)",
        "95th percentile (ms)",
        "Server memory after (MB)",
    )
    with run_server("--unused-session-lifetime=5000", "--check-unused-sessions=1000") as (
        base_url,
        server_pid,
    ):
        for period_index, (label, content) in enumerate(periods):
            latencies = asyncio.run(simulate_period(base_url, period_index, content))
            time.sleep(8)  # until the sessions expire
            memory_bytes = sum(process.memory_full_info().pss for process in list_processes(server_pid))
            print_row(
                label,
                str(len(latencies)),
                f"{median(latencies) * 1e3:.0f}",
                f"{quantiles(latencies, n=20)[-1] * 1e3:.0f}",
                f"{memory_bytes / 1e6:.0f}",
            )
