"""The Overview's figures."""

from digitviz.analysis.gallery import Gallery
from digitviz.analysis.report import Facts
from digitviz.analysis.wording import percent
from digitviz.cache import drawn
from digitviz.figures import gallery
from digitviz.figures.toolkit.charts import signed
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, card, hint, lead, note, stat, strong, table, tag


@drawn
def introduction(found: Facts, samples: Gallery) -> Html:
    return lead(
        f"This one is {found.description}, and reads ",
        strong(percent(found.score.share)),
        " of the test images. ",
        hint("Pick one to follow."),
    ) + tag("div.strip", gallery.test_images(samples))


@drawn
def headlines(found: Facts) -> Html:
    result, gap = found.score, found.gap
    against = "points against the linear network, paired standard error"
    return tag(
        "div.stats",
        stat(percent(result.share), f"{result.correct:,} of {result.total:,} right, {result.uncertainty}"),
        stat(f"{result.wrong:,}", "wrong on the test images"),
        gap and stat(signed(100 * gap.mean), f"{against} {100 * gap.error:.2f}"),
        stat(f"{found.parameters:,}", "parameters"),
    )


@drawn
def layers(found: Facts) -> Figure:
    header, (height, width) = ("Layer", "Kind", "Units", "Parameters"), found.shape
    rows = [(name, kind, units, f"{parameters:,}") for name, kind, units, parameters in found.layers]
    shown = table(header, [("input", f"{height}×{width} pixels", "", ""), *rows])
    others = found.parameters - sum(parameters for *_, parameters in found.layers)
    rest = others > 0 and note(f"The other {others:,} parameters lie between these layers, and are not shown.")
    return card("layers", "Layers", shown, rest, about=found.network, rows=[header, *found.layers])


@drawn
def data(found: Facts) -> Figure:
    shown = table(("Split", "Images"), [(split, f"{size:,}") for split, size in found.splits.items()])
    return card(
        "data", f"Data: {found.data}", shown, note(found.about_data), rows=[("split", "images"), *found.splits.items()]
    )


@drawn
def report(found: Facts) -> Figure:
    parts = [(tag("dt", heading), tag("dd", text)) for heading, text in found.report.items()]
    return card("report", "The one-page report", tag("dl", parts), about=found.network)
