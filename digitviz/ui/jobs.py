"""Work that takes more than a moment: it starts on a click, waits its turn in the one queue, and shows progress."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from digitviz.ui import answers, browser, catalog, controls, visitors
from digitviz.ui.browser import show

from digitviz import cache
from digitviz.analysis.units import measure_all
from digitviz.analysis.wording import counted
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.figures.toolkit.markup import Html, action, answering, do, link, notice, tag
from digitviz.recipe import Recipe
from digitviz.relatives import recipe_title, trainable
from digitviz.run import Run
from digitviz.server import limits
from digitviz.server.queue import Job, Queue
from digitviz.store import runs
from digitviz.store.folders import OWN_DATA
from digitviz.training import trainer

queue = Queue()


@dataclass(frozen=True)
class Work:
    action: str  # that starts it
    title: str
    key: Hashable  # equal keys mean equal work
    do: Callable[[Job], object]  # it puts its result where the page will look for it


@dataclass
class _Wait:
    """A visitor's wait for their job."""

    job: Job
    title: str
    page: str  # on which it was started
    query: dict[str, str]
    watched: bool = True  # whether that page was the last to show its progress
    over: bool = False  # whether it had finished before this run began, so that its result is sure to be found
    shown: bool = False  # in this run


def _wait() -> _Wait | None:
    return visitors.own("job")


def is_waiting() -> bool:
    return bool((wait := _wait()) and not wait.over)


def start(work: Work) -> None:
    visitor, earlier = visitors.current(), _wait()
    if earlier and not earlier.over and earlier.job.key != work.key:
        browser.say(f"You can have one job at a time, so this one was stopped: {earlier.title}.")
    visitor.keep(
        "job", _Wait(queue.submit(work.key, visitor.token, work.do), work.title, browser.page(), browser.query())
    )


def _stop(_: str) -> None:
    if (wait := _wait()) and not wait.over:
        queue.leave(wait.job, visitors.current().token)
        visitors.current().keep("job", None)
        browser.say(f"Stopped at {wait.job.progress.done:.0%}, and nothing was kept: {wait.title}.")


def before_page() -> None:
    if wait := _wait():
        wait.over, wait.shown = wait.job.finished, False
    browser.on("stop", _stop)
    browser.on("dismiss", lambda _: visitors.current().keep("job", None))


def after_page() -> None:
    """A job that the page has not shown goes at the foot of the screen, and stays there with word of how it ended."""
    if not (wait := _wait()):
        return
    if not wait.over:
        wait.watched = wait.shown
        show("job", not wait.shown and tag("div.elsewhere", _progress(wait)))
    elif (wait.page, wait.query) == (browser.page(), browser.query()):
        wait.watched = True
    elif not wait.watched:
        words = tag("label", f"{wait.title}: {'it failed' if wait.job.error else 'finished'}.")
        way_back = link("action.main", wait.page, wait.query, "Show it")
        show("job", tag("div.elsewhere", tag("div.job", words, way_back, action("Close", do("dismiss")))))


def _progress(wait: _Wait) -> Html:
    job, ahead = wait.job, queue.place(wait.job, visitors.current().token)
    crowd, done = 2 * ahead + len(job.visitors), min(job.progress.done, 1.0)
    browser.look_again(0.25 if crowd < 3 else 1 if crowd < 10 else 4)  # the more who look, the less often each does
    words = f"Waiting, with {counted(ahead, 'job')} ahead of yours" if ahead else f"{done:.0%}"
    bar = tag("label", f"{wait.title}: {words}", tag("progress", value=f"{done:.3f}"))
    return tag("div.job", bar, action("Stop", do("stop")))


def follow(work: Work, live: Callable[[trainer.Progress], Html] | None = None) -> bool:
    """Show how the work is going, or why it failed, if it is the visitor's. Says whether it is still under way."""
    wait = _wait()
    if wait is None or wait.job.key != work.key:
        return False
    if not wait.over:
        wait.shown, progress = True, wait.job.progress
        show(
            f"job {work.action}", answering(work.action, _progress(wait), live and progress.history and live(progress))
        )
    elif wait.job.error:
        show(f"job {work.action}", answering(work.action, notice(wait.job.error)))
    return not wait.over


def collect(work: Work) -> bool:
    """Whether the visitor's work has just succeeded. It says so once."""
    if (wait := _wait()) and wait.job.key == work.key and wait.over and not wait.job.error:
        visitors.current().keep("job", None)
        return True
    return False


def offer(label: str, work: Work, main: bool = True) -> None:
    """A button that starts some work, and under it the progress."""
    if main:
        answers.give(job=(label, work.action))
    with controls.row(f"start {work.action}") as row:
        row.button(label, work.action, lambda: start(work), main)
    follow(work)


def on_request[Result](
    label: str, action: str, find: Callable[..., Result], *args: Any, main: bool = True
) -> Result | None:
    """`find(*args, tell)` if anybody has had it done, or else a button that does it. `tell` takes the share done."""
    key = cache.key_of(find, *args)
    if (found := cache.finished.get(key)) is None:
        offer(label, Work(action, label, key, lambda job: cache.finished.put(key, find(*args, job.tell))), main)
    return found


def training(recipe: Recipe, data: Dataset) -> Work:
    """Refuses a recipe that is past the limits."""
    limits.admit([recipe], data)
    name, owner = runs.name_for(recipe, data), visitors.current() if data.name == OWN_DATA else None

    def train(job: Job) -> None:
        run = trainer.train(recipe, data, job.watch).renamed(name)
        measure_all(run)
        if owner:
            return owner.keep(name, run)
        try:
            runs.cache(run)
        except UserError:  # with a full disk, the hall still gets it, from memory
            cache.loaded.put(name, run)
        return None

    return Work("train", f"Training {recipe_title(recipe)}", (name, owner and owner.token), train)


def trained(label: str, recipe: Recipe, data: Dataset) -> Run | None:
    """A recipe's run if it is shipped or cached, or else a button that trains it."""
    if (run := catalog.find_trained(recipe, data)) is None:
        offer(label, training(recipe, data))
    return run


def unshuffled(run: Run) -> Run | None:
    """The run itself, or if it learned from shuffled images, its twin that did not."""
    if run.recipe.shuffle == "none":
        return run
    return trained("Train it on natural images", trainable(run).unshuffled, run.data)
