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

from digitviz.keys import dependencies

Widget = tuple[str, Any, str]  # its kind, its message, and the fragment that it is in
_INTENT = re.compile('data-set="(?!do%3A|focus=)([^"]*)')


class Visitor:
    """Each action returns the seconds until the script had finished and any new images had been fetched."""

    def __init__(self, url: str, seed: int = 0) -> None:
        self.url, self.random = url, random.Random(seed)
        self.page, self.query, self._page_hash = "", "", ""
        self.errors: list[str] = []
        self.elements: dict[tuple[int, ...], Widget] = {}
        self.own: dict[str, Any] = {"visitor": f"visitor{seed}", "keys": [], "ink": {}}  # what a browser keeps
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
        """Go to a page. On arriving, a browser then says who it is, and the page is drawn once more."""
        self.page, self.query, self._states, self._page_hash = page, urlencode(query), {}, ""
        seconds = await self.rerun()
        return seconds + (await self.request() if self.answer.get("heard") == 0 else 0)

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
            case "delta" if kind := message.delta.new_element.WhichOneof("type"):
                self.elements[path] = kind, getattr(message.delta.new_element, kind), message.delta.fragment_id
                if kind == "exception":
                    self.errors.append(f"an exception at /{self.page}?{self.query}")
            case "navigation":
                self._page_hash = message.navigation.page_script_hash
            case "script_finished":
                return message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        return False

    @property
    def address(self) -> dict[str, str]:
        return dict(parse_qsl(self.query))

    def widgets(self, *kinds: str) -> list[Widget]:
        return [widget for widget in self.elements.values() if widget[0] in kinds]

    def figures(self) -> list[str]:
        return [each.bytes.decode() for _, each, _ in self.widgets("bidi_component") if "figure" in each.component_name]

    def shows(self, text: str) -> bool:
        return any(text in figure for figure in self.figures())

    @property
    def answer(self) -> dict[str, Any]:
        """What the last run said of itself: see digitviz/ui/browser.py."""
        said = [each.bytes for _, each, _ in self.widgets("bidi_component") if each.id.endswith("figure-answer")]
        return json.loads(html.unescape(said[0].decode().split('"')[1])) if said else {}

    async def request(self, **action: str) -> float:
        """Send what the browser keeps, and perhaps an action."""
        (page,) = (each for _, each, _ in self.widgets("bidi_component") if each.component_name == "digitviz_page")
        sent = {"number": self.answer["heard"] + 1, "session": self.answer["session"], **self.own, **action}
        self._states = {page.id: WidgetState(id=page.id, json_value=json.dumps({"request": sent}))}
        seconds = await self.rerun()
        if go := self.answer["reply"].get("go"):
            self.own["keys"].append(go.pop("key"))
            self.query = urlencode({**go, "view": "present"} if "room" in go else go)
            seconds += await self.rerun()
        return seconds

    async def set(self, changes: dict[str, str]) -> float:
        """Change the address, as web/address.js does."""
        changed = {key for key, value in changes.items() if value != self.address.get(key, "")}
        kept = {key: value for key, value in self.address.items() if changed.isdisjoint(dependencies(key))}
        self.query = urlencode({key: value for key, value in (kept | changes).items() if value})
        return await self.look()

    async def look(self) -> float:
        seconds = await self.rerun()
        if amended := self.answer.get("amend"):
            self.query = urlencode({key: value for key, value in (self.address | amended).items() if value})
            seconds += await self.rerun()
        return seconds

    async def choose(self, widget: Widget) -> float:
        """Any option of one of Streamlit's own menus, which the peer has."""
        _, menu, fragment = widget
        self._states[menu.id] = WidgetState(id=menu.id, string_value=self.random.choice(menu.options))
        return await self.rerun(fragment)

    def controls(self) -> list[tuple[str, list[str]]]:
        """Each menu's, slider's and switch's key and values, leaving out the folded ones."""
        page = re.sub("<details.*?</details>", "", "".join(self.figures()))
        menus = re.findall('<select[^>]*data-key="(\\w+)"(.*?)</select>', page)
        sliders = re.findall('data-key="(\\w+)"[^>]*data-options="([^"]*)"', page)
        switches = re.findall('role="switch" data-key="(\\w+)" data-value="(.)"', page)
        return [
            *((key, re.findall('<option value="([^"]*)"', options)) for key, options in menus),
            *((key, json.loads(html.unescape(options))) for key, options in sliders),
            *((key, ["0" if value == "1" else "1"]) for key, value in switches),
        ]

    def clickable(self) -> list[str]:
        return [figure for figure in self.figures() if _INTENT.search(figure)]

    async def click(self, figure: str) -> float:
        """Click anything in a figure. Adding to a list is taken for starting one."""
        if "data-lasso" in figure:
            return await self.set({"pick": f"{self.random.randrange(1000)},{self.random.randrange(1000)}", "point": ""})
        intent = parse_qsl(html.unescape(self.random.choice(_INTENT.findall(figure))), keep_blank_values=True)
        return await self.set({key.rpartition(":")[2]: value for key, value in intent})

    def canvas(self) -> str | None:
        return next((found[1] for figure in self.figures() if (found := re.search('data-ink="([^"]*)', figure))), None)

    def draw(self) -> None:
        """Put a new stroke of a hundred points on the canvas: a 7, never twice the same."""
        corners = [
            complex(x + self.random.gauss(0, 15), y + self.random.gauss(0, 15))
            for x, y in ((70, 55), (210, 55), (125, 235))
        ]
        points = [start + (end - start) * step / 50 for start, end in pairwise(corners) for step in range(50)]
        self.own["ink"] = {self.canvas(): [[(round(point.real), round(point.imag)) for point in points]]}
