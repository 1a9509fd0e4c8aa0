"""Values from the address. Only the browser writes it, so a slide, a reload and Back all give the same view."""

from collections.abc import Callable, Collection

from digitviz.ui import browser

from digitviz.keys import KEYS
from digitviz.recipe import spell

LONGEST = 2000  # characters in one value


def text(key: str) -> str:
    assert key in KEYS, f"declare {key} in digitviz/keys.py"
    return browser.query().get(key, "")[:LONGEST]


def read[Value, Default](key: str, parse: Callable[[str], Value], default: Default) -> Value | Default:
    """A value that `parse` refuses gives the default, and is taken out. If a link brought it, a message says so."""
    if not text(key):
        return default
    try:
        return parse(text(key))
    except (ValueError, LookupError):
        browser.amend({key: ""})
        return default


def one_of[Value, Default](key: str, options: Collection[Value], default: Default) -> Value | Default:
    return read(key, lambda text: {spell(option): option for option in options}[text], default)


def several_of(key: str, options: Collection[str]) -> list[str]:
    return read(key, lambda text: [{option: option for option in options}[part] for part in text.split(",")], [])


def index[Default](key: str, count: int, default: Default) -> int | Default:
    """A whole number from 0 up to, but not including, `count`."""
    return read(key, lambda text: range(count).index(int(text)), default)


def indices(key: str, count: int) -> tuple[int, ...]:
    """Some such numbers, with commas between, in order and each once."""
    return tuple(sorted(set(read(key, lambda text: _whole_numbers(text, count), ()))))


def pairs(key: str, count: int) -> tuple[tuple[int, int], ...]:
    """Such numbers, two at a time."""

    def parse(text: str) -> tuple[tuple[int, int], ...]:
        numbers = _whole_numbers(text, count)
        return tuple(zip(numbers[::2], numbers[1::2], strict=True))

    return read(key, parse, ())


def pair(key: str, count: int) -> tuple[int, int] | None:
    return next(iter(pairs(key, count)), None)


def _whole_numbers(text: str, count: int) -> tuple[int, ...]:
    return tuple(range(count).index(int(part)) for part in text.split(","))
