"""A visitor without a browser: it speaks Streamlit's websocket protocol, so that one machine can play a hall."""

import asyncio
import html
import json
import random
import re
import time
from collections.abc import Iterable
from http.client import HTTPConnection
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import connect

Widget = tuple[str, Any, str]  # its kind, its message, and the fragment that it is in


class Visitor:
    """Each action returns the seconds until the script had finished and any new images had been fetched."""

    def __init__(self, url: str, seed: int = 0) -> None:
        self.url, self.random = url, random.Random(seed)
        self.page, self.query, self._page_hash = "", "", ""
        self.errors: list[str] = []
        self.elements: dict[tuple[int, ...], Widget] = {}
        self.polls: dict[str, float] = {}  # seconds between looks, by fragment
        self._states: dict[str, WidgetState] = {}
        self._cache: dict[str, ForwardMsg] = {}
        self._fetched: set[str] = set()

    async def __aenter__(self) -> "Visitor":
        address = self.url.replace("http", "ws") + "/_stcore/stream"
        self._socket = await connect(
            address, subprotocols=["streamlit"], max_size=None, proxy=None, open_timeout=120, ping_interval=None
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._socket.close()

    async def fetch(self, paths: Iterable[str]) -> None:
        """Download files, each once, as a browser with a cache would."""

        def download(new: set[str]) -> None:
            connection = HTTPConnection(urlsplit(self.url).netloc)
            for path in new:
                connection.request("GET", path, headers={"Accept-Encoding": "gzip"})
                response = connection.getresponse()
                response.read()
                if response.status != 200:
                    self.errors.append(f"{response.status} for {path}")
            connection.close()

        if new := set(paths) - self._fetched:
            self._fetched |= new
            await asyncio.to_thread(download, new)

    async def open(self, page: str, **query: Any) -> float:
        self.page, self.query, self._states, self._page_hash = page, urlencode(query), {}, ""
        return await self.rerun()

    async def rerun(self, fragment: str = "", *once: WidgetState) -> float:
        message = BackMsg()
        state = message.rerun_script
        state.page_name, state.query_string, state.fragment_id = self.page, self.query, fragment
        state.page_script_hash = self._page_hash
        state.context_info.url = f"{self.url}/{self.page}"
        state.widget_states.widgets.extend([*self._states.values(), *once])
        state.cached_message_hashes.extend(self._cache)
        start = time.perf_counter()
        await self._socket.send(message.SerializeToString())
        while not self._take(ForwardMsg.FromString(await self._socket.recv())):
            pass
        await self.fetch(image.url for _, images, _ in self.widgets("imgs") for image in images.imgs)
        self._cache = dict(list(self._cache.items())[-30:])
        return time.perf_counter() - start

    def _take(self, message: ForwardMsg) -> bool:
        """Note one message, and say whether it is the last."""
        path = tuple(message.metadata.delta_path)
        if message.ref_hash or message.metadata.cacheable:
            digest = message.ref_hash or message.hash
            message = self._cache[digest] = self._cache.pop(digest, message)
        match message.WhichOneof("type"):
            case "new_session":
                again = message.metadata.run.fragment_ids
                self.elements = {at: each for at, each in self.elements.items() if again and each[2] not in again}
                self.polls = self.polls if again else {}
            case "delta" if kind := message.delta.new_element.WhichOneof("type"):
                self.elements[path] = kind, getattr(message.delta.new_element, kind), message.delta.fragment_id
                if kind == "bidi_component":  # a browser sends every component's state with every action
                    identity = message.delta.new_element.bidi_component.id
                    self._states.setdefault(identity, WidgetState(id=identity, json_value="{}"))
                if kind == "exception":
                    self.errors.append(f"an exception at /{self.page}?{self.query}")
            case "navigation":
                self._page_hash = message.navigation.page_script_hash
            case "page_info_changed":
                self.query = message.page_info_changed.query_string
            case "auto_rerun":
                self.polls[message.auto_rerun.fragment_id] = message.auto_rerun.interval
            case "stop_auto_rerun":
                self.polls = {
                    key: pause for key, pause in self.polls.items() if key not in message.stop_auto_rerun.fragment_ids
                }
            case "script_finished":
                return message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        return False

    @property
    def address(self) -> dict[str, str]:
        return dict(parse_qsl(self.query))

    def widgets(self, *kinds: str) -> list[Widget]:
        return [widget for widget in self.elements.values() if widget[0] in kinds]

    def shows(self, text: str) -> bool:
        return any(text.encode() in figure.bytes for _, figure, _ in self.widgets("bidi_component"))

    async def press(self, label: str) -> float:
        _, button, fragment = next(each for each in self.widgets("button") if each[1].label.startswith(label))
        return await self.rerun(fragment, WidgetState(id=button.id, trigger_value=True))

    async def change(self, widget: Widget, option: str | None = None) -> float:
        """Flip a toggle, or choose an option: at random unless it is given."""
        kind, control, fragment = widget
        state = WidgetState(id=control.id)
        if kind == "checkbox":
            state.bool_value = not (
                self._states[control.id].bool_value if control.id in self._states else control.value
            )
        elif kind == "selectbox":
            state.string_value = option or self.random.choice(control.options)
        else:
            chosen = self.random.choice(control.options)
            state.string_array_value.data.append(getattr(chosen, "content", chosen))
        self._states[control.id] = state
        return await self.rerun(fragment)

    def clickable(self) -> list[Widget]:
        return [
            each for each in self.widgets("bidi_component") if b'data-set="' in each[1].bytes and "figure" in each[1].id
        ]

    async def click(self, figure: Widget, changes: str = "") -> float:
        """Click something in a figure: at random unless it is given."""
        _, component, fragment = figure
        if not changes and b"data-trace" in component.bytes:
            changes = f"trace={self.random.randrange(1000)},{self.random.randrange(1000)}"
        changes = changes or html.unescape(
            self.random.choice(re.findall(b'data-set="([^"]*)', component.bytes)).decode()
        )
        event = json.dumps([{"event": "set", "value": changes}])
        return await self.rerun(
            fragment, WidgetState(id=f"$$STREAMLIT_INTERNAL_KEY_{component.id}__events", json_trigger_value=event)
        )

    def canvas(self) -> Widget | None:
        return next((each for each in self.widgets("bidi_component") if "canvas" in each[1].component_name), None)

    async def draw(self) -> float:
        """Put a new stroke of a hundred points on the canvas: a 7, never twice the same."""
        _, canvas, fragment = self.canvas()
        corners = [
            complex(x + self.random.gauss(0, 15), y + self.random.gauss(0, 15))
            for x, y in ((70, 55), (210, 55), (125, 235))
        ]
        points = [start + (end - start) * step / 50 for start, end in pairwise(corners) for step in range(50)]
        drawing = {"objects": [{"type": "Path", "path": [["Q", *[point.real, point.imag] * 2] for point in points]}]}
        self._states = {key: state for key, state in self._states.items() if "canvas" not in key}
        self._states[canvas.id] = WidgetState(
            id=canvas.id, json_value=json.dumps({"drawing": {"raw": drawing, "data": None}})
        )
        return await self.rerun(fragment)
