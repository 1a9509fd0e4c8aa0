"""Every reach into Streamlit's insides. Check each when Streamlit is upgraded."""

import copy
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import PurePath
from typing import Any

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.staticfiles import StaticFiles
from streamlit import config
from streamlit.elements.lib.layout_utils import LayoutConfig
from streamlit.elements.lib.utils import compute_and_register_element_id
from streamlit.navigation import page
from streamlit.proto.BidiComponent_pb2 import BidiComponent
from streamlit.runtime.scriptrunner import get_script_run_ctx


@cache
def speed_up() -> None:
    send_files_in_large_pieces()
    if config.get_option("server.fileWatcherType") == "none":  # nobody is editing, so the pages and themes stay
        remember_pages_and_themes()


def send_files_in_large_pieces() -> None:
    """Every visitor fetches 3 MB of scripts, and each piece takes a turn. A download under way must keep its size."""
    begin = FileResponse.__init__

    def with_large_pieces(response: FileResponse, *args: Any, **named: Any) -> None:
        begin(response, *args, **named)
        response.chunk_size = 1 << 19

    FileResponse.__init__ = with_large_pieces  # type: ignore[assignment, method-assign]


@cache
def serve_beside_streamlits_files(folder: str, find: Callable[[str], tuple[bytes, str] | None]) -> None:
    """`find` gives a name's gzipped content and type. Streamlit adds any URL prefix, and has it cached for a year."""
    usual = StaticFiles.get_response

    async def get_response(files: StaticFiles, path: str, scope: Any) -> Response:
        if PurePath(path).parent != PurePath(folder):
            return await usual(files, path, scope)
        if (found := await run_in_threadpool(find, PurePath(path).name)) is None:
            raise HTTPException(410)  # Streamlit would answer a 404 with its own page
        return Response(found[0], media_type=found[1], headers={"Content-Encoding": "gzip"})

    StaticFiles.get_response = get_response  # type: ignore[assignment, method-assign]


@cache
def answer_posts(folder: str, answer: Callable[[str, bytes], str], most_bytes: int) -> None:
    """`answer` takes the name in this folder that a browser posts to, and what it posts. It gives plain text."""
    usual = StaticFiles.__call__

    async def call(files: StaticFiles, scope: Any, receive: Any, send: Any) -> None:
        path = PurePath(files.get_path(scope))
        if scope.get("method") != "POST" or path.parent != PurePath(folder):
            return await usual(files, scope, receive, send)
        body = bytearray()
        with suppress(ClientDisconnect):
            async for piece in Request(scope, receive).stream():
                body += piece
                if len(body) > most_bytes:
                    return await Response(status_code=413)(scope, receive, send)
            await PlainTextResponse(await run_in_threadpool(answer, path.name, bytes(body)))(scope, receive, send)
        return None

    StaticFiles.__call__ = call  # type: ignore[assignment, method-assign]


def remember_pages_and_themes() -> None:
    """Or every click would look for each page's file, and search all the settings for each theme."""
    found = cache(page._create_page)
    page._create_page = lambda *args, **named: copy.copy(found(*args, **named))
    config.get_options_for_section = cache(config.get_options_for_section)


def mount_stateless(name: str, js: str, key: str, data: bytes) -> None:
    """Mount a component that sends nothing back. `st.components.v2` would keep two widgets' state for each."""
    identity = compute_and_register_element_id("bidi_component", user_key=key, key_as_main_identity=True, dg=st._main)
    component = BidiComponent(id=identity, component_name=name, js_content=js, bytes=data)
    st._main._enqueue("bidi_component", component, layout_config=LayoutConfig(width="stretch", height="content"))


def release_upload(file_id: str) -> None:
    """Streamlit would hold an uploaded file until its visitor leaves."""
    context: Any = get_script_run_ctx()
    context.uploaded_file_mgr.remove_file(context.session_id, file_id)
