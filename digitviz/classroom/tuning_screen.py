"""The presenter's button that trains on the room, and the card with what came of it."""

from digitviz.ui import browser, jobs
from digitviz.ui.browser import show

from digitviz import cache
from digitviz.classroom import tuning, tuning_figures
from digitviz.classroom.scoring import Drawings
from digitviz.errors import UserError
from digitviz.figures.toolkit.markup import action, do, note, tag
from digitviz.run import Run
from digitviz.server import limits
from digitviz.server.queue import Job
from digitviz.store.rooms import Room


def section(room: Room, run: Run, drawings: Drawings) -> None:
    # The key leaves out the drawings, so that the job and its result outlast the arrival of more.
    key = cache.key_of(tuning.tune, room.key, run, drawings.centred)
    found, shortage = cache.finished.get(key), tuning.shortage(drawings)

    def tune(job: Job) -> None:
        cache.finished.put(key, tuning.tune(run, drawings, job.tell))

    def start(_: str) -> None:
        if shortage:
            raise UserError(shortage)
        limits.admit_tuning(run, len(drawings.items))
        jobs.start(work)

    work = jobs.Work("tune", "Training on the room", key, tune)
    browser.on(work.action, start)
    label = "Train on the room again" if found else "Train on the room"
    button = action(label, do(work.action), main=True, disabled="" if shortage else None)
    news = found and note(tuning.since(found, drawings), " ", shortage)
    controls = tag("div.actions", button, news)
    show("tuning", tuning_figures.result(found, controls) if found else tuning_figures.question(shortage, controls))
    jobs.follow(work)
