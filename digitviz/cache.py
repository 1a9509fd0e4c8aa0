"""The one way to remember a result: in memory for every visitor at once, or beside a stored run.

A run or a data set is known by its `cache_key`, which covers all that is in it. So no cache keeps one alive, and no
changed copy gets the original's answers.
"""

import sys
from collections.abc import Callable, Hashable, MutableMapping
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from functools import cached_property, wraps
from threading import Condition
from typing import Any, cast, dataclass_transform

from cachetools import LRUCache

ENTRY_BYTES = 500  # for its key and its place in the cache


@dataclass_transform(frozen_default=True)
class Record:
    """What an analysis found. Each subclass is a frozen dataclass.

    A cache never reads a record's arrays. It knows a record by the cached call that made it, or else as unique.
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)

    @cached_property
    def cache_key(self) -> Hashable:
        return object()


def key_of(*parts: Hashable) -> tuple[Hashable, ...]:
    return tuple(getattr(part, "cache_key", part) for part in parts)


def weigh(value: object) -> int:
    """Roughly the bytes that a result holds."""
    if isinstance(value, str | bytes):
        return sys.getsizeof(value)
    if hasattr(value, "nbytes"):
        return 64 + value.nbytes
    if isinstance(value, tuple | list):
        return 64 + sum(map(weigh, value))
    if isinstance(value, dict):
        return weigh(list(value.values()))
    return weigh(vars(value)) if is_dataclass(value) else 64


def cached[Function: Callable[..., Any]](
    results: MutableMapping[Hashable, Any], key: Callable[..., Hashable] = key_of, lock: Condition | None = None
) -> Callable[[Function], Function]:
    """Keep a function's results. A caller who asks for one that is being computed waits for it."""
    turn = lock or Condition()

    def decorate(compute: Function) -> Function:
        under_way: set[Hashable] = set()

        @wraps(compute)
        def look_up(*args: Hashable, **named: Hashable) -> Any:
            wanted = key(*args, **named)
            with turn:
                turn.wait_for(lambda: wanted not in under_way)
                with suppress(KeyError):
                    return results[wanted]
                under_way.add(wanted)
            try:
                result = compute(*args, **named)
                with turn:
                    return results.setdefault(wanted, result)
            finally:
                with turn:
                    under_way.remove(wanted)
                    turn.notify_all()

        return cast(Function, look_up)

    return decorate


class Cache:
    """A decorator. Its functions share one budget, and callers who ask the same thing share one computation."""

    def __init__(self, megabytes: int) -> None:
        budget = megabytes << 20
        # A result larger than the whole budget still gets a place, or every caller would compute it again.
        self._results: LRUCache[Hashable, Any] = LRUCache(
            budget, lambda result: min(ENTRY_BYTES + weigh(result), budget // 2)
        )
        self._lock = Condition()

    def __call__[Function: Callable[..., Any]](self, function: Function) -> Function:
        def key(*args: Hashable, **named: Hashable) -> Hashable:
            return key_of(function, *named, *args, *named.values())

        @wraps(function)
        def compute(*args: Hashable, **named: Hashable) -> Any:
            result = function(*args, **named)
            if isinstance(result, Record):
                vars(result).setdefault("cache_key", key(*args, **named))
            return result

        return cast(Function, cached(self._results, key, self._lock)(compute))

    def get(self, key: Hashable) -> Any:
        """What was `put` under this key, or None."""
        with self._lock:
            return self._results.get(key)

    def put(self, key: Hashable, result: Any) -> None:
        with self._lock:
            self._results[key] = result

    def clear(self) -> None:
        with self._lock:
            self._results.clear()


# Separate budgets, so that a stream of cheap figures cannot push out the slow work behind them.
drawn = Cache(megabytes=16)  # figures
recorded = Cache(megabytes=8)  # records that are quick to make again
measured = Cache(megabytes=52)
loaded = Cache(megabytes=100)  # runs from the store
finished = Cache(megabytes=8)  # what jobs found


def stored[Function: Callable[..., Any]](version: int) -> Callable[[Function], Function]:
    """Keep a slow measurement, one array, in `run.measurements`, which the store saves beside the weights.

    Raise `version` whenever the function's answers change. A test compares the shipped ones with fresh ones.
    """

    def decorate(measure: Function) -> Function:
        shared = measured(measure)

        def name(run: Any, *args: Hashable) -> str:
            return "/".join(map(str, (measure.__name__, version, run.epoch, *args)))

        @wraps(measure)
        def look_up(run: Any, *args: Hashable) -> Any:
            if name(run, *args) not in run.measurements:
                run.measurements[name(run, *args)] = shared(run, *args)
            return run.measurements[name(run, *args)]

        vars(look_up)["stored_name"] = name
        return cast(Function, look_up)

    return decorate


def is_stored(measure: Any, run: Any, *args: Hashable) -> bool:
    """Whether `measure(run, *args)` would answer at once."""
    return measure.stored_name(run, *args) in run.measurements
