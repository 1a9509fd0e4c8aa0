"""Settings for the whole process, so that one server can hold a hall."""

import ctypes
import gc
import platform
from functools import cache

from starlette.responses import FileResponse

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
