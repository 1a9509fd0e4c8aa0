"""Settings of the whole process. Only digitviz's own programs apply them: a notebook's process is its owner's."""

import ctypes
import gc
import os
import platform
from functools import cache

MALLOC_OPTIONS = {"M_ARENA_MAX": (-8, 1), "M_MMAP_THRESHOLD": (-3, 4 << 20), "M_TRIM_THRESHOLD": (-1, 4 << 20)}


def make_reproducible() -> None:
    """Have matrix products round alike with any number of threads. MKL only listens before its first product."""
    os.environ.setdefault("MKL_CBWR", "AUTO,STRICT")


def share_one_heap() -> None:
    """Every click runs in a new thread, and glibc would spread them over heaps that each keep tens of megabytes.

    It only listens while few of those heaps exist, so this must come before torch is imported.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, value in MALLOC_OPTIONS.values():
            ctypes.CDLL(None).mallopt(option, value)


@cache
def tune_for_visitors() -> None:
    """Once the libraries are imported."""
    import torch

    torch.set_num_threads(1)  # visitors already work side by side
    gc.freeze()  # the libraries' objects are here to stay, so no collection need look at them again
    gc.set_threshold(700, 10, 100)  # a full collection stops everybody for a moment, so make them rare
