"""The architectures side by side: on natural images, and retrained on changed ones."""

from digitviz.analysis.statistics import Score
from digitviz.analysis.strips import ImageStrip, UnitStrip
from digitviz.analysis.wording import percent
from digitviz.figures import strips
from digitviz.figures.toolkit.charts import Bar, bars, signed
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import Html, card, join, lead, link, note, strong, tag
from digitviz.figures.toolkit.palette import ACCENT, SECOND
from digitviz.playground.architectures import Twins


def summary(found: list[Twins], opening: str) -> Html:
    costs = [strong(f"{pair.architecture} {signed(-100 * pair.difference.mean, '.1f')}") for pair in found]
    scope = note("This view is of the shipped MNIST networks, whichever network is chosen above.")
    return lead(f"{opening} After retraining, the change in points is: ", Html(", ").join(costs), ".") + scope


def scores(found: list[Twins], before: str, after: str) -> Figure:
    every = {network: score for pair in found for network, score in pair.scores.items()}
    most = max(score.wrong for score in every.values())

    def bar(network: str, score: Score, name: str, colour: str) -> Bar:
        right = tag("small.long", f"{percent(score.share)} ± {100 * score.error:.1f} right")
        return Bar(
            link("inline", "", {"net": network}, name),
            score.wrong,
            join(strong(f"{score.wrong:,}"), " ", right),
            colour,
        )

    def group(pair: Twins) -> Html:
        usual, retrained = pair.scores.items()
        both = bars([bar(*usual, before, ACCENT), bar(*retrained, after, SECOND)], most)
        return tag("div.roomy", tag("h4", pair.architecture), both, note(pair.difference.verdict(before, after)))

    rows = [(network, score.correct, score.total) for network, score in every.items()]
    title = f"Mistakes in {next(iter(every.values())).total:,} test images"
    return card(
        "scores", title, map(group, found), about=", ".join(every), rows=[("network", "right", "out of"), *rows]
    )


def filters(natural: ImageStrip, usual: UnitStrip, shuffled: ImageStrip, retrained: UnitStrip) -> Figure:
    return card(
        "filters",
        "What the CNN gets, and the filters that it learns",
        strips.images(natural, "Natural"),
        strips.units(usual, "Its filters: each sees a small patch of neighbours"),
        strips.images(shuffled, "Shuffled"),
        strips.units(retrained, "Its filters: a patch now holds unrelated pixels"),
        about=f"{usual.network}, {retrained.network}",
    )


def templates(frames: ImageStrip, centred: UnitStrip, linear: UnitStrip, mlp: UnitStrip) -> Figure:
    return card(
        "templates",
        "Digits anywhere in a frame",
        strips.images(frames, "Some frames"),
        strips.units(centred, "Linear, on centred digits: a template for each"),
        strips.units(linear, "Linear, on frames: a template cannot follow, and blurs"),
        strips.units(mlp, "MLP, on frames: strokes, in several places"),
        about=f"{centred.network}, {linear.network}, {mlp.network}",
    )
