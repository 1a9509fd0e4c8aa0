"""The one queue for everything that a browser asks to have trained. A single thread works through it in order."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

from digitviz.analysis import responses
from digitviz.errors import UserError
from digitviz.training.trainer import Progress

MOST_WAITING = 400
TIMEOUT = 600  # seconds after which a job that nobody asks about is dropped
PAUSE = 0.003  # seconds that a job sleeps after each of its steps, while a page is being drawn

_pages: list[None] = []  # one entry for each


@contextmanager
def jobs_slowed() -> Iterator[None]:
    """Python runs one thread at a time, and knows no priorities. Jobs slow down while anybody is in this block."""
    _pages.append(None)
    try:
        yield
    finally:
        _pages.pop()


def pages_being_drawn() -> int:
    return len(_pages)


class _Abandoned(Exception):
    """Everybody who wanted a job has stopped it or left."""


@dataclass(eq=False)
class Job:
    key: Hashable  # equal keys mean equal work
    visitors: dict[str, float] = field(default_factory=dict)  # who wants it, and when they last asked
    progress: Progress = field(default_factory=Progress)
    finished: bool = False
    error: str = ""

    def watch(self, progress: Progress) -> None:
        """The work calls this, or `tell`, as it goes. That is also where it is stopped."""
        self.progress = progress
        if _pages:
            time.sleep(PAUSE)
        if time.monotonic() - max(self.visitors.copy().values(), default=-TIMEOUT) >= TIMEOUT:
            raise _Abandoned

    def tell(self, done: float) -> None:
        self.watch(Progress(done))


class Queue:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._waiting: dict[Hashable, Job] = {}  # in order; the first is running
        self._turns: SimpleQueue[tuple[Job, Callable[[Job], Any]]] = SimpleQueue()
        threading.Thread(target=self._work, name="training", daemon=True).start()  # so that Ctrl+C waits for no job

    def submit(self, key: Hashable, visitor: str, work: Callable[[Job], Any]) -> Job:
        """Ask for some work, or join those who already did. A visitor waits for one job at a time."""
        with self._lock:
            for other in list(self._waiting.values()):
                if other.key != key:
                    self.leave(other, visitor)
            if key in self._waiting:
                self._waiting[key].visitors[visitor] = time.monotonic()
                return self._waiting[key]
            if len(self._waiting) >= MOST_WAITING:
                raise UserError(
                    f"The queue is at its limit of {MOST_WAITING} jobs. Try again soon, or use digitviz train."
                )
            job = self._waiting[key] = Job(key, {visitor: time.monotonic()})
            self._turns.put((job, work))
            return job

    def place(self, job: Job, visitor: str) -> int:
        """How many jobs are ahead of this one. Asking shows that the visitor is still there."""
        with self._lock:
            if self._waiting.get(job.key) is not job:
                return 0
            job.visitors[visitor] = time.monotonic()
            return list(self._waiting).index(job.key)

    def leave(self, job: Job, visitor: str) -> None:
        """The job stops once nobody else wants it."""
        with self._lock:
            if job.visitors.pop(visitor, None) and not job.visitors and self._waiting.get(job.key) is job:
                del self._waiting[job.key]

    def _work(self) -> None:
        responses.own_sweeps.here = True  # or a job would hold up the thread that sweeps for the pages
        while True:
            self._run(*self._turns.get())

    def _run(self, job: Job, work: Callable[[Job], Any]) -> None:
        try:
            job.tell(0)
            work(job)
        except _Abandoned:
            job.error = f"It was stopped, since nobody had looked at it for {TIMEOUT // 60} minutes."
        except UserError as error:
            job.error = str(error)
        except Exception:
            logging.getLogger(__name__).exception("A job failed")
            job.error = "The job failed unexpectedly. The server's log has the details."
        with self._lock:
            job.finished = True
            if self._waiting.get(job.key) is job:
                del self._waiting[job.key]
