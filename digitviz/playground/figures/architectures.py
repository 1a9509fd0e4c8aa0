"""Linear, MLP and CNN side by side: on natural images, and retrained on changed ones."""

from digitviz.analysis.mistakes import compare
from digitviz.analysis.responses import score
from digitviz.analysis.wording import percent
from digitviz.cache import drawn
from digitviz.figures.toolkit.charts import Bar, bars, signed
from digitviz.figures.toolkit.markup import Html, card, join, lead, link, note, strong, tag
from digitviz.figures.toolkit.palette import ACCENT, SECOND
from digitviz.figures.strips import first_layer, samples
from digitviz.run import Run

NAMES = {"linear": "Linear", "mlp": "MLP", "cnn": "CNN"}

Pairs = list[tuple[Run, Run]]  # for each architecture: the usual network, and the retrained one


def summary(opening: str, pairs: Pairs) -> Html:
    def cost(usual: Run, retrained: Run) -> Html:
        return strong(
            f"{NAMES[usual.recipe.architecture]} {signed(100 * compare(retrained, usual).difference.mean, '.1f')}"
        )

    costs = Html(", ").join(cost(*pair) for pair in pairs)
    scope = note("This view is of the shipped MNIST networks, whichever network is chosen above.")
    return lead(f"{opening} After retraining, the change in points is: ", costs, ".") + scope


def scores(pairs: Pairs, before: str, after: str) -> Html:
    most = max(score(run).wrong for pair in pairs for run in pair)

    def bar(run: Run, name: str, colour: str) -> Bar:
        result = score(run)
        text = join(
            strong(f"{result.wrong:,}"), tag("small.long", f"{percent(result.share)} ± {100 * result.error:.1f} right")
        )
        return Bar(link("inline", "", {"net": run.name}, name), result.wrong, text, colour)

    def group(usual: Run, retrained: Run) -> Html:
        rows = [bar(usual, before, ACCENT), bar(retrained, after, SECOND)]
        verdict = compare(usual, retrained).difference.verdict(before, after)
        return tag("div.roomy", tag("h4", NAMES[usual.recipe.architecture]), bars(rows, most), note(verdict))

    numbers = [(run.name, score(run).correct, score(run).total) for pair in pairs for run in pair]
    title = f"Mistakes in {len(pairs[0][0].test):,} test images"
    return card(title, [group(*pair) for pair in pairs], rows=[("network", "right", "out of"), *numbers])


@drawn
def shuffled(usual: Run, retrained: Run) -> Html:
    return card(
        "What the CNN gets, and the filters that it learns",
        samples(usual, usual.recipe, "Natural"),
        first_layer(usual, "Its filters: each sees a small patch of neighbours"),
        samples(retrained, retrained.recipe, "Shuffled"),
        first_layer(retrained, "Its filters: a patch now holds unrelated pixels"),
    )


@drawn
def framed(centred: Run, linear: Run, mlp: Run) -> Html:
    return card(
        "Digits anywhere in a frame",
        samples(mlp, mlp.recipe, "Some frames"),
        first_layer(centred, "Linear, on centred digits: a template for each"),
        first_layer(linear, "Linear, on frames: a template cannot follow, and blurs"),
        first_layer(mlp, "MLP, on frames: strokes, in several places"),
    )
