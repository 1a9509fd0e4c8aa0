"""Disturbed images: one of them, the whole test set, and the map of all shifts."""

import numpy as np

from digitviz.analysis.reading import explain
from digitviz.analysis.responses import score
from digitviz.analysis.statistics import Score
from digitviz.analysis.wording import percent
from digitviz.cache import drawn
from digitviz.figures import reading
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.charts import Bar, bars, class_name, headline, signed
from digitviz.figures.gallery import captioned
from digitviz.figures.toolkit.markup import Html, button, card, join, lead, note, strong, tag
from digitviz.figures.toolkit.pixels import picture
from digitviz.playground.shift import OFFSETS, Disturbance, disturbed_image, offset_map, right_by_class
from digitviz.relatives import title
from digitviz.run import Run


def _in_words(how: Disturbance) -> str:
    changes = {
        f"moved {abs(how.dx)} {'right' if how.dx > 0 else 'left'}": how.dx,
        f"moved {abs(how.dy)} {'down' if how.dy > 0 else 'up'}": how.dy,
        f"turned {abs(how.degrees)}° {'clockwise' if how.degrees > 0 else 'anticlockwise'}": how.degrees,
        f"given noise of {how.noise:g}": how.noise,
    }
    return " and ".join(words for words, amount in changes.items() if amount) or "left as it is"


@drawn
def summary(run: Run, how: Disturbance) -> Html:
    after = Score(int(right_by_class(run, how).sum()), len(run.test))
    before = how != Disturbance() and f", against {score(run).correct:,} before"
    return lead(f"With every test image {_in_words(how)}, it reads ", headline(after), before, ".")


@drawn
def one_image(run: Run, index: int, how: Disturbance) -> Html:
    label, classes = int(run.test.labels[index]), run.data.classes
    before, after = (explain(run, disturbed_image(run, index, way), label) for way in (Disturbance(), how))
    images = [
        captioned(picture(each.image, name), f"{name}: ", class_name(classes, each.answer))
        for name, each in (("before", before), ("after", after))
    ]
    return card(
        join(f"Test image {index}, written as ", class_name(classes, label)),
        tag("div.moved", tag("div", images), reading.probabilities(run, after, with_scores=False)),
        rows=[("class", "before", "after"), *zip(classes, before.probabilities, after.probabilities, strict=True)],
    )


@drawn
def by_class(run: Run, how: Disturbance) -> Html:
    classes = run.data.classes
    before, after = (right_by_class(run, way).tolist() for way in (Disturbance(), how))
    totals = np.bincount(run.test.labels, minlength=len(classes)).tolist()
    rows = [
        Bar(
            class_name(classes, label),
            now / max(total, 1),
            join(tag("small", f"{was:,} → "), strong(f"{now:,}"), tag("small", f" of {total:,}")),
            palette.class_colour(label),
        )
        for label, (was, now, total) in enumerate(zip(before, after, totals, strict=True))
    ]
    numbers = [("class", "right before", "right after", "out of"), *zip(classes, before, after, totals, strict=True)]
    return card("The whole test set, class by class", bars(rows, most=1), rows=numbers)


@drawn
def offsets(run: Run, dx: int, dy: int, index: int) -> Html:
    """The map of every shift, with the chosen one's result beside it, since the page's own may be far above."""
    counts = offset_map(run).sum(2).tolist()

    def cell(across: int, down: int, count: int) -> Html:
        share = count / len(run.test)
        name = f"dx {across}, dy {down}: {count:,} right"
        classes = "offset.chosen" if (across, down) == (dx, dy) else "offset"
        return button(
            classes,
            {"dx": across, "dy": down},
            name,
            percent(share, 0).removesuffix("%"),
            aria_label=name,
            style=f"--depth:{share**2:.2f}",
        )

    names = {step: signed(step, "d") for step in OFFSETS}
    body = [
        (tag("span.side", names[down]), [cell(across, down, count) for across, count in zip(OFFSETS, row, strict=True)])
        for down, row in zip(OFFSETS, counts, strict=True)
    ]
    top = [tag("span"), [tag("span.top", name) for name in names.values()]]
    how = Disturbance(dx, dy)
    moved = explain(run, disturbed_image(run, index, how))
    chosen = tag(
        "div.last",
        captioned(picture(moved.image, f"Test image {index}, moved"), class_name(run.data.classes, moved.answer)),
        tag(
            "p",
            _in_words(how).capitalize(),
            tag("br"),
            strong(f"{right_by_class(run, how).sum():,} of {len(run.test):,}"),
        ),
    )
    return card(
        title(run),
        chosen,
        tag("div.matrix", top, body, style=f"--across:{len(OFFSETS)}", role="group", aria_label="Shifts"),
        note("Per cent right, for dx across and dy down."),
        rows=[("dy \\ dx", *OFFSETS), *((down, *row) for down, row in zip(OFFSETS, counts, strict=True))],
    )
