"""What training on the room gained, and what it cost."""

from digitviz.analysis.wording import counted, percent
from digitviz.cache import drawn
from digitviz.classroom.tuning import Change, Tuning
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.charts import Bar, bars, signed
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, card, lead, note, notice, side_by_side, strong, tag

TITLE = "Train on the room"
COLUMNS = ("images", "total", "right before", "right after", "change", "95% low", "95% high")


def question(shortage: str, controls: Html) -> Figure:
    words = (
        "If a copy of the network learns from half of the students, will it read the other half better? At what cost?"
    )
    return card("tuning", TITLE, lead(words), shortage and notice(shortage), controls)


@drawn
def result(found: Tuning, controls: Html) -> Figure:
    others = f"The other {found.students_held_out:,} students' {counted(found.room.after.total, 'drawing')}"
    tests = f"Its own {counted(found.test.after.total, 'test image')} ({found.data})"
    changes = {others: found.room, tests: found.test}
    numbers = [
        (name, each.after.total, each.before.correct, each.after.correct, each.size, *each.interval)
        for name, each in changes.items()
    ]
    return card(
        "tuning",
        TITLE,
        lead(
            f"A copy of {found.title} learned from {counted(found.drawings_trained_on, 'drawing')} "
            f"by {found.students_trained_on:,} students{'' if found.centred else ', without centring'}."
        ),
        side_by_side(_change(name, change) for name, change in changes.items()),
        note("One person's drawings are alike, so the room's interval counts students, not drawings."),
        controls,
        about=found.title,
        rows=[COLUMNS, *numbers],
    )


def _change(name: str, change: Change) -> Html:
    low, high = map(_points, change.interval)
    scores = [
        Bar("Before", change.before.share, percent(change.before.share), palette.MUTED),
        Bar("After", change.after.share, percent(change.after.share)),
    ]
    interval = change.differing > 0 and tag("small", f"(95% interval {low} to {high})")
    return tag(
        "div.stat",
        tag("span", name),
        strong(_points(change.size)),
        tag("span", "points ", interval),
        bars(scores, most=1),
        lead(change.verdict),
    )


def _points(share: float) -> str:
    return signed(100 * share, ".2f" if 0 < abs(share) < 0.001 else ".1f")
