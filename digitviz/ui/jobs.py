"""Work that takes more than a moment: it starts on a click, waits its turn in the one queue, and shows progress."""

import secrets
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, TypeVar

import streamlit as st

from digitviz.ui import shelf
from digitviz.ui.screen import show

from digitviz.analysis.report import counted
from digitviz.analysis.units import measure_all
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.experiments import limits
from digitviz.experiments.jobs import Job, Queue
from digitviz.experiments.relatives import trainable
from digitviz.figures.markup import Html, notice
from digitviz.recipe import Recipe
from digitviz.run import Run
from digitviz.store import runs
from digitviz.training import trainer

Result = TypeVar("Result")
Kind = Literal["primary", "secondary"]
Live = Callable[[trainer.Progress], Html]

queue = Queue()


def visitor() -> str:
    return st.session_state.setdefault("visitor", secrets.token_hex(8))


def start(key: Hashable, work: Callable[[Job], Any]) -> None:
    st.session_state.job = queue.submit(key, visitor(), work)


def is_waiting(key: Hashable) -> bool:
    return "job" in st.session_state and st.session_state.job.key == key


def _stop() -> None:
    if job := st.session_state.pop("job", None):
        queue.leave(job, visitor())


def _pace(job: Job) -> float:
    """Seconds between looks at a job: the more there are who look, the less often each does."""
    place = queue.place(job, visitor())
    crowd = 2 * place + len(job.visitors)
    return 0.25 if crowd < 3 else 1 if crowd < 10 else 4


def follow(key: Hashable, live: Live | None = None) -> Any:
    """Show how the visitor's job with this key is doing. Returns its result once, when it has finished."""
    if not is_waiting(key):
        return None
    job: Job = st.session_state.job
    if job.finished:
        del st.session_state.job
        if job.error:
            show("failure", notice(job.error))
        return job.result
    pace = _pace(job)

    @st.fragment(run_every=pace)
    def progress() -> None:
        if job.finished or not is_waiting(key) or _pace(job) != pace:
            st.rerun()
        ahead, done = queue.place(job, visitor()), min(job.progress.done, 1.0)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.progress(done, f"Waiting: {counted(ahead, 'job')} ahead of yours" if ahead else f"Working: {done:.0%}")
            st.button("Stop", on_click=_stop)
        if live and job.progress.history:
            show("live", live(job.progress))

    progress()
    return None


def asked(label: str, key: Hashable, kind: Kind = "primary") -> bool:
    """Whether the button that starts a job was pressed. While the job is under way, there is no button."""
    place = st.empty()
    if is_waiting(key) and not st.session_state.job.error:
        return False
    if pressed := place.button(label, type=kind):
        place.empty()
    return pressed


def on_request(
    label: str, key: Hashable, work: Callable[[Callable[[float], None]], Result], kind: Kind = "primary"
) -> Result | None:
    """The result of some work if anybody has had it done, or else a button that does it. It is given `Job.tell`."""
    if queue.result(key) is None:
        if asked(label, key, kind):
            start(key, lambda job: queue.remember(key, work(job.tell)))
        follow(key)
    return queue.result(key)


def training(recipe: Recipe, data: Dataset) -> Hashable:
    """The key of the job that trains a recipe."""
    return recipe, data.fingerprint


def start_training(recipe: Recipe, data: Dataset) -> None:
    limits.admit([recipe], data)
    private = shelf.is_own(data.name)

    def work(job: Job) -> Run:
        run = trainer.train(recipe, data, job.watch)
        measure_all(run)
        with suppress(UserError):  # with a full disk, the visitor still gets it, in memory
            if not private:
                return runs.cache(run)
        return replace(run, name=runs.name_for(recipe, data))

    start(training(recipe, data), work)


def follow_training(recipe: Recipe, data: Dataset, live: Live | None = None) -> Run | None:
    if (run := follow(training(recipe, data), live)) is None:
        return None
    if shelf.find_trained(recipe, data) is None:
        shelf.keep(replace(run, data=data))
    return shelf.find_trained(recipe, data)


def trained(label: str, recipe: Recipe, data: Dataset) -> Run | None:
    """A recipe's run if it is shipped or cached, or else a button that trains it."""
    if run := shelf.find_trained(recipe, data):
        return run
    if asked(label, training(recipe, data)):
        start_training(recipe, data)
    return follow_training(recipe, data)


def unshuffled(run: Run) -> Run | None:
    """The run itself, or if it learned from shuffled images, its twin that did not."""
    if run.recipe.shuffle == "none":
        return run
    return trained("Train it on natural images", trainable(run).unshuffled, run.data)
