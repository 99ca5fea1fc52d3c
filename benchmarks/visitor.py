"""A visitor without a browser: Streamlit's protocol over a websocket on 127.0.0.1."""

import asyncio
import json
import random
import time
from dataclasses import dataclass
from typing import Any

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

# Only the uploaded file holds this name, so no one else may ever receive it.
SECRET = "private_column"


@dataclass
class Response:
    milliseconds: float = 0.0
    first_figure: float | None = None
    size: int = 0


class Visitor:
    socket: ClientConnection

    def __init__(self, port: int) -> None:
        self.host = f"127.0.0.1:{port}"
        self.page = self.query = self.session = ""
        self.elements: list[tuple[str, Any]] = []
        self.states: dict[str, WidgetState] = {}
        self.cached: dict[str, ForwardMsg] = {}
        self.exceptions: list[str] = []
        self.saw_secret = False

    async def __aenter__(self) -> Visitor:
        self.socket = await connect(
            f"ws://{self.host}/_stcore/stream", max_size=None, proxy=None, ping_interval=None
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.socket.close()

    async def _receive(self) -> tuple[ForwardMsg, int]:
        data = await self.socket.recv(decode=False)
        self.saw_secret |= SECRET.encode() in data
        message = ForwardMsg.FromString(data)
        if message.metadata.cacheable:
            self.cached[message.hash] = message
        return self.cached.get(message.ref_hash, message), len(data)

    async def run(self) -> Response:
        """Ask for the page as it is now set, and wait for the end of its script."""
        request, response, start = BackMsg(), Response(), time.perf_counter()
        state = request.rerun_script
        state.page_name, state.query_string = self.page, self.query
        state.widget_states.widgets.extend(self.states.values())
        state.cached_message_hashes.extend(self.cached)
        await self.socket.send(request.SerializeToString())
        while True:
            message, size = await self._receive()
            response.size += size
            response.milliseconds = 1000 * (time.perf_counter() - start)
            if message.HasField("new_session"):
                self.session, self.elements = message.new_session.initialize.session_id, []
            elif message.HasField("page_info_changed"):
                self.query = message.page_info_changed.query_string
            elif kind := message.delta.new_element.WhichOneof("type"):
                element = getattr(message.delta.new_element, kind)
                self.elements.append((kind, element))
                if kind == "exception":
                    self.exceptions.append(f"/{self.page}?{self.query}")
                if kind == "plotly_chart" or getattr(element, "component_name", "") == "live_views":
                    response.first_figure = response.first_figure or response.milliseconds
            elif message.HasField("script_finished") and message.script_finished != (
                ForwardMsg.FINISHED_EARLY_FOR_RERUN
            ):
                return response

    async def open(self, page: str, query: str = "") -> Response:
        self.page, self.query, self.states = page, query, {}
        return await self.run()

    async def change(self, rng: random.Random) -> Response:
        """Move a slider or a number by up to three steps from its default, or let go of λ elsewhere."""
        choices = []
        for kind, element in self.elements:
            steps = rng.choice([-3, -2, -1, 1, 2, 3])
            if kind == "number_input" or (kind == "slider" and not element.options):
                default = element.default if kind == "number_input" else element.default[0]
                value = min(max(default + steps * element.step, element.min), element.max)
                field: Any = (
                    {"double_array_value": {"data": [value]}} if kind == "slider" else {"double_value": value}
                )
                choices.append(WidgetState(id=element.id, **field))
            elif getattr(element, "component_name", "") == "live_control":
                values = {name: at * 1.2**steps for name, at in json.loads(element.bytes)["values"].items()}
                released = {"released": {"values": values, "stamp": 1000 * time.time()}}
                choices.append(WidgetState(id=element.id, json_value=json.dumps(released)))
        if choices:
            chosen = rng.choice(choices)
            self.states[chosen.id] = chosen
        return await self.run()

    async def upload(self, content: bytes) -> Response:
        """Give a CSV file to the page's first uploader. The time includes sending it."""
        request, start = BackMsg(), time.perf_counter()
        request.file_urls_request.request_id, request.file_urls_request.session_id = "file", self.session
        request.file_urls_request.file_names.append("large.csv")
        await self.socket.send(request.SerializeToString())
        while not (message := (await self._receive())[0]).HasField("file_urls_response"):
            pass
        urls = message.file_urls_response.file_urls[0]

        def put() -> None:
            with requests.Session() as http:
                http.trust_env = False
                token = http.get(f"http://{self.host}/_stcore/health").cookies["_streamlit_xsrf"] or ""
                address, files = f"http://{self.host}{urls.upload_url}", {"file": ("large.csv", content)}
                http.put(address, files=files, headers={"X-Xsrftoken": token}, timeout=60).raise_for_status()

        await asyncio.to_thread(put)
        state = WidgetState(id=next(each.id for kind, each in self.elements if kind == "file_uploader"))
        state.file_uploader_state_value.uploaded_file_info.add(
            name="large.csv", size=len(content), file_id=urls.file_id, file_urls=urls
        )
        self.states[state.id] = state
        response = await self.run()
        response.milliseconds = 1000 * (time.perf_counter() - start)
        return response
