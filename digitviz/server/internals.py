"""What lets one server hold a hall. Every reach into Streamlit's insides is here."""

import copy
import ctypes
import gc
import platform
from functools import cache

import streamlit as st
from starlette.responses import FileResponse
from streamlit import config
from streamlit.elements.lib.layout_utils import LayoutConfig
from streamlit.elements.lib.utils import compute_and_register_element_id
from streamlit.navigation import page
from streamlit.proto.BidiComponent_pb2 import BidiComponent

MALLOC_OPTIONS = {"M_ARENA_MAX": (-8, 1), "M_MMAP_THRESHOLD": (-3, 4 << 20), "M_TRIM_THRESHOLD": (-1, 4 << 20)}


def before_imports() -> None:
    # Every click runs in a new thread. Left alone, glibc spreads the threads over many heaps, and each keeps tens of
    # megabytes that it no longer uses. It only listens while few of those heaps exist.
    if platform.libc_ver()[0] == "glibc":
        for option, value in MALLOC_OPTIONS.values():
            ctypes.CDLL(None).mallopt(option, value)
    FileResponse.chunk_size = 1 << 19  # every visitor fetches 3 MB of Streamlit's scripts, and each piece takes a turn


@cache
def after_imports() -> None:
    import torch

    torch.set_num_threads(1)  # visitors already work side by side
    gc.freeze()  # the libraries' objects are here to stay, so no collection need look at them again
    gc.set_threshold(700, 10, 100)  # a full collection stops everybody for a moment, so make them rare
    if config.get_option("server.fileWatcherType") == "none":  # nobody is editing, so the pages and themes stay
        found = cache(page._create_page)  # or every click would look for each page's file
        page._create_page = lambda *args, **named: copy.copy(found(*args, **named))
        config.get_options_for_section = cache(config.get_options_for_section)  # and search all settings for themes


def mount_stateless(name: str, js: str, key: str, data: bytes) -> None:
    """Mount a component that sends nothing back. `st.components.v2` would keep two widgets' state for each."""
    identity = compute_and_register_element_id("bidi_component", user_key=key, key_as_main_identity=True, dg=st._main)
    component = BidiComponent(id=identity, component_name=name, js_content=js, bytes=data)
    st._main._enqueue("bidi_component", component, layout_config=LayoutConfig(width="stretch", height="content"))
