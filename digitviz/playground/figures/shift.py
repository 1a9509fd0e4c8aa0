"""Disturbed images: one of them, the whole test set, and the map of all shifts."""

from digitviz.analysis.wording import percent
from digitviz.cache import drawn
from digitviz.figures import reading
from digitviz.figures.gallery import captioned
from digitviz.figures.toolkit import palette
from digitviz.figures.toolkit.charts import Bar, bars, class_name, headline, signed
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, button, card, join, lead, note, strong, tag
from digitviz.figures.toolkit.pixels import picture
from digitviz.playground.shift import OFFSETS, Disturbance, DisturbedImage, DisturbedTest, ShiftMap


@drawn
def summary(found: DisturbedTest) -> Html:
    before = found.how != Disturbance() and f", against {sum(found.before):,} before"
    return lead(f"With every test image {found.how}, it reads ", headline(found.score), before, ".")


@drawn
def one_image(found: DisturbedImage) -> Figure:
    before, after, classes = found.before, found.after, found.before.subject.classes
    images = [
        captioned(picture(each.image, name), f"{name}: ", class_name(classes, each.answer))
        for name, each in (("before", before), ("after", after))
    ]
    return card(
        "shifted-image",
        join(f"Test image {found.index}, written as ", class_name(classes, found.label)),
        tag("div.moved", tag("div.two", images), reading.probabilities(after)),
        about=f"{before.subject.title}, {found.how}",
        rows=[("class", "before", "after"), *zip(classes, before.probabilities, after.probabilities, strict=True)],
    )


@drawn
def by_class(found: DisturbedTest) -> Figure:
    classes, about = found.subject.classes, f"{found.subject.title}, {found.how}"
    rows = list(zip(classes, found.before, found.after, found.totals, strict=True))
    shown = [
        Bar(
            class_name(classes, label),
            after / max(total, 1),
            join(tag("small", f"{before:,} → "), strong(f"{after:,}"), tag("small", f" of {total:,}")),
            palette.class_colour(label),
        )
        for label, (_, before, after, total) in enumerate(rows)
    ]
    header = ("class", "right before", "right after", "out of")
    return card(
        "shifted-classes", "The whole test set, class by class", bars(shown, most=1), about=about, rows=[header, *rows]
    )


@drawn
def offsets(found: ShiftMap) -> Figure:
    """The map of every shift, with the chosen one's result beside it, since the page's own may be far above."""

    def cell(dx: int, dy: int) -> Html:
        score = found.score(dx, dy)
        name, text = f"dx {dx}, dy {dy}: {score.correct:,} right", percent(score.share, 0).removesuffix("%")
        kind = "offset.chosen" if Disturbance(dx, dy) == found.how else "offset"
        return button(kind, {"dx": dx, "dy": dy}, name, text, aria_label=name, style=f"--depth:{score.share**2:.2f}")

    top = [tag("span"), [tag("span.top", signed(dx, "d")) for dx in OFFSETS]]
    body = [(tag("span.side", signed(dy, "d")), [cell(dx, dy) for dx in OFFSETS]) for dy in OFFSETS]
    chosen = found.score(found.how.dx, found.how.dy)
    answer = class_name(found.subject.classes, found.answer)
    image = captioned(picture(found.image, f"Test image {found.index}, moved"), answer)
    words = tag("p", str(found.how).capitalize(), tag("br"), strong(f"{chosen.correct:,} of {chosen.total:,}"))
    return card(
        "shift-map",
        found.subject.full_title,
        tag("div.last.hint", image, words),
        tag("div.matrix", top, body, style=f"--across:{len(OFFSETS)}", role="group", aria_label="Shifts"),
        note("Per cent right, for dx across and dy down."),
        about="every shift of the test images",
        rows=[("dy \\ dx", *OFFSETS), *((dy, *row) for dy, row in zip(OFFSETS, found.counts.tolist(), strict=True))],
    )
