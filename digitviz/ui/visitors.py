"""What is a visitor's own on the server: uploads, runs trained on them, and a job.

It belongs to their browser, not to a connection, so it outlasts a reload and a sleeping phone. It is never on disk.
"""

import time
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from digitviz.ui import browser

from digitviz.cache import weigh
from digitviz.errors import UserError
from digitviz.run import Run
from digitviz.store.folders import CACHED, OWN_DATA

MOST_BYTES = 200 << 20  # for all visitors together
MOST_RUNS = 6  # for each visitor
KEPT = 3 * 3600  # seconds after a visitor's last look
KEPT_WHEN_FULL = 15 * 60


@dataclass(eq=False)
class Visitor:
    token: str
    things: dict[str, Any] = field(default_factory=dict)  # by name; replaced whole, so any thread may read it
    seen: float = field(default_factory=time.monotonic)

    def keep(self, name: str, thing: Any) -> None:
        """Hold something in place of the last of that name. None takes it out."""
        with _lock:
            things = {key: value for key, value in {**self.things, name: thing}.items() if value is not None}
            for oldest in [key for key in things if key.startswith(CACHED)][:-MOST_RUNS]:
                del things[oldest]
            if _weight(things) > _weight(self.things):
                _make_room(_weight(things) - _weight(self.things))
            self.things = things
            _visitors[self.token] = self


_visitors: dict[str, Visitor] = {}
_lock = Lock()


def current() -> Visitor:
    token = browser.request().visitor[:64]
    visitor = _visitors.get(token) if token else None
    if visitor is None:
        return Visitor(token)
    visitor.seen = time.monotonic()
    return visitor


def own(name: str) -> Any:
    """The current visitor's thing of this name, or None."""
    return current().things.get(name)


def _weight(things: dict[str, Any]) -> int:
    """A run keeps the upload that it learned from, even when the visitor has brought another."""
    uploads = {thing.data for thing in things.values() if isinstance(thing, Run) and thing.data.name == OWN_DATA}
    return weigh(things) + weigh(list(uploads - {things.get(OWN_DATA)}))


def _make_room(needed: int) -> None:
    used = sum(_weight(visitor.things) for visitor in _visitors.values())
    for visitor in sorted(_visitors.values(), key=lambda visitor: visitor.seen):
        if time.monotonic() - visitor.seen > (KEPT_WHEN_FULL if used + needed > MOST_BYTES else KEPT):
            used -= _weight(_visitors.pop(visitor.token).things)
    if used + needed > MOST_BYTES:
        raise UserError(
            f"Visitors' own files have filled the server's limit of {MOST_BYTES >> 20} MB. Try again later. "
            "The commands digitviz add-network and digitviz add-data have no limit."
        )
