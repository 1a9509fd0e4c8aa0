"""Remember results in memory, within a fixed number of bytes, for every visitor at once."""

import sys
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from threading import Condition
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached

Function = TypeVar("Function", bound=Callable[..., Any])

ENTRY_BYTES = 500  # for its key and its place in the cache


def weigh(value: object) -> int:
    """Roughly the bytes that a result holds."""
    if isinstance(value, str | bytes):
        return sys.getsizeof(value)
    if isinstance(value, tuple | list):
        return 64 + sum(map(weigh, value))
    if isinstance(value, dict):
        return weigh(list(value.values()))
    if is_dataclass(value):
        return weigh(vars(value))
    return 64 + getattr(value, "nbytes", 0)


def pool(megabytes: int) -> Callable[[Function], Function]:
    """A caching decorator. Its functions share one budget, and callers who ask the same thing share one computation.

    A run or data set is known by its `fingerprint`, so the cache keeps neither alive.
    """
    budget = megabytes << 20
    # A result larger than the whole budget still gets a place, or every caller would compute it again.
    cache: LRUCache[Hashable, Any] = LRUCache(budget, lambda result: min(ENTRY_BYTES + weigh(result), budget // 2))
    waiting = Condition()

    def remember(function: Function) -> Function:
        def key(*args: Hashable, **named: Hashable) -> Hashable:
            return function, *named, *(getattr(arg, "fingerprint", arg) for arg in (*args, *named.values()))

        return cast(Function, cached(cache, key=key, condition=waiting)(function))

    return remember


# Two pools, so that a stream of cheap figures cannot push out the slow measurements behind them.
measured = pool(megabytes=52)
drawn = pool(megabytes=16)
