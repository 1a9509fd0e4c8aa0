"""The Overview's figures."""

from digitviz.analysis import report
from digitviz.analysis.curves import learning_curves
from digitviz.analysis.mistakes import compare
from digitviz.analysis.responses import score
from digitviz.analysis.wording import percent
from digitviz.cache import drawn
from digitviz.figures import curves, gallery
from digitviz.figures.toolkit.charts import signed
from digitviz.figures.toolkit.markup import Html, card, join, lead, note, side_by_side, stat, strong, table, tag
from digitviz.run import Run, split_sizes


@drawn
def introduction(run: Run) -> Html:
    return lead(
        "digitviz opens up trained networks: every weight, unit and mistake is here to click. This one is ",
        f"{report.describe_network(run)}, and reads ",
        strong(percent(score(run).share)),
        " of the test images. Pick an image and follow it through.",
    )


@drawn
def samples(run: Run) -> Html:
    return tag("div.strip", gallery.test_images(run, gallery.samples(run.data)))


@drawn
def learning(run: Run, linear: Run | None) -> Html:
    if not run.history:
        return note(f"This network was trained elsewhere, so it has no learning curves. {run.origin}")
    return join(curves.learning(learning_curves(run, linear)))


@drawn
def facts(run: Run, linear: Run | None) -> Html:
    result, model, (height, width) = score(run), run.model, run.model.shape
    stats = [
        stat(percent(result.share), f"{result.correct:,} of {result.total:,} right, {result.uncertainty}"),
        stat(f"{result.wrong:,}", "wrong on the test images"),
        stat(f"{model.size:,}", "parameters"),
    ]
    if linear and linear.cache_key != run.cache_key:
        gap = compare(run, linear).difference
        text = f"points against the linear network, paired standard error {100 * gap.error:.2f}"
        stats.insert(2, stat(signed(100 * gap.mean), text))
    layers = [
        (layer.name, layer.kind, layer.units, sum(values.numel() for values in model.chain[layer.start].parameters()))
        for layer in model.layers.values()
    ]
    header, splits = ("Layer", "Kind", "Units", "Parameters"), split_sizes(run.data, run.recipe)
    return join(
        tag("div.stats", stats),
        side_by_side(
            card(
                "Layers",
                table(
                    header,
                    [("input", f"{height}×{width} pixels", "", ""), *((*row[:3], f"{row[3]:,}") for row in layers)],
                ),
                rows=[header, *layers],
            ),
            card(
                f"Data: {run.data.name}",
                table(("Split", "Images"), [(split, f"{size:,}") for split, size in splits.items()]),
                note(f"{run.data.about} {report.describe_arrangement(run.recipe)}"),
                rows=[("split", "images"), *splits.items()],
            ),
        ),
    )


@drawn
def write_up(run: Run, linear: Run | None) -> Html:
    parts = [(tag("dt", heading), tag("dd", text)) for heading, text in report.sections(run, linear).items()]
    return card("The one-page report", tag("dl", parts))
