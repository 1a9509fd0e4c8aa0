"""A run as it trains and once it is trained, the checks before it, and the grid of settings."""

from itertools import groupby
from typing import Any

from digitviz.analysis.checks import Checks
from digitviz.analysis.curves import Together
from digitviz.analysis.grid import Grid
from digitviz.analysis.statistics import Score
from digitviz.analysis.training import Preview, Result, SoFar
from digitviz.analysis.wording import counted, percent
from digitviz.cache import drawn
from digitviz.figures import curves, gallery, gradients, strips
from digitviz.figures.toolkit import markup
from digitviz.figures.toolkit.charts import headline
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import (
    Html,
    action,
    answering,
    awaiting,
    button,
    card,
    hint,
    join,
    lead,
    link,
    note,
    side_by_side,
    strong,
    tag,
)
from digitviz.figures.toolkit.pixels import Scale, picture
from digitviz.recipe import DEFAULT, MEANINGS, Recipe, spell

GRID_QUESTION = lead(
    "Which width and rate are best? Try half and twice this width, and a third and a tenth of this rate."
)
QUESTIONS: dict[str, dict[str, Any]] = {  # each changes the default recipe
    "Can a rate kill units?": {"rate": 2.0},
    "And a rate far too small?": {"rate": 0.003},
    "Are two units enough?": {"widths": (2,)},
    "Can four sigmoid layers learn?": {"widths": (32, 32, 32, 32), "activation": "sigmoid"},
    "Does weight decay tidy the weights?": {"weight_decay": 0.01},
}


@drawn
def questions() -> Html:
    def ask(words: str, changes: dict[str, Any]) -> Html:
        settings = dict.fromkeys(MEANINGS, "") | {name: spell(value) for name, value in changes.items()}
        return action(words, {**markup.do("train"), "start": DEFAULT, **settings})

    return lead("Or ask, of the 8×8 network:") + tag("div.actions", [ask(*each) for each in QUESTIONS.items()])


def untrained(command: str) -> Html:
    return awaiting("Press Train to watch this recipe learn.") + note("On the command line: ", tag("code", command))


def shortened(epochs: int, usual: int) -> Html | None:
    words = f"To fit the browser's limit, each trains for {counted(epochs, 'epoch')} instead of {usual}."
    return note(words) if epochs < usual else None


def live(found: SoFar) -> Html:
    if found.weights is None:
        return join(curves.learning(found.curves))
    scale = Scale.for_weights(found.weights)
    pictures = gallery.tiles(map(scale.picture, found.weights), "Weights", "row")
    weights = card("first-layer", "The first weights", pictures, scale.legend(), about=found.curves.network)
    return join(curves.learning(found.curves), weights)


@drawn
def result(found: Result, others: Together | None) -> Html:
    """With other runs, its curves are drawn among theirs. If it failed to learn, its steps come before them."""
    steps = found.gradients and side_by_side(gradients.sizes(found.gradients), gradients.losses(found.gradients))
    learning = curves.together(others, found.network) if others else curves.learning(found.curves)
    first = card(
        "first-layer",
        "The first layer",
        strips.units(found.first_layer, "Its largest weights"),
        about=found.curves.network,
    )
    comparisons = [
        link("action.main", "Mistakes", {"net": found.network, "versus": other}, f"Compare with {title}")
        for other, title in found.versus.items()
    ]
    return answering(
        "train",
        lead("This recipe reads ", headline(found.score), found.idle and f", with {found.idle}", "."),
        gradients.diagnosis(found.diagnosis),
        tag("div.actions", comparisons, link("action", "Units", {"net": found.network}, "Open its units")),
        [steps, learning] if found.diagnosis else [learning, steps],
        first,
        found.gradients and gradients.spreads(found.gradients),
        note("On the command line: ", tag("code", found.command)),
    )


def checked(found: Checks) -> Html:
    lines = {found.start_verdict: found.starts_well, found.fit_verdict: found.fitted}
    results = [tag("p", strong("✓ " if passed else "✗ "), words) for words, passed in lines.items()]
    return answering("checks", card("checks", "Two checks before training", results, about=found.recipe))


@drawn
def grid(found: Grid) -> Html:
    best, choice = found.best, found.choice
    if best is None or choice is None:
        return lead("Every run diverged. Start from a lower rate.")

    def cell(recipe: Recipe) -> Html:
        if (result := found.scores[recipe]) is None:
            return join("diverged")
        text = strong(f"{result.correct:,}"), tag("small", f" {percent(result.share)}"), recipe == choice and " ✓"
        changes = {
            found.setting: spell(found.widths(recipe)),
            "rate": recipe.rate,
            "epochs": recipe.epochs,
            "validation": recipe.validation or "",
        }
        intent = {"view": "", **changes}  # the rest of the recipe is in the address already
        return button("cell.chosen" if recipe == choice else "cell", intent, "Open this recipe", text)

    rows = {widths: list(recipes) for widths, recipes in groupby(found.scores, found.widths)}
    header = [found.setting.capitalize(), *(f"Rate {recipe.rate:g}" for recipe in rows[found.widths(choice)])]
    numbers = [(spell(found.widths(each)), each.rate, score and score.correct) for each, score in found.scores.items()]
    return answering(
        "grid",
        lead(
            f"The best reads {best} of the validation images. The smallest network within one standard error of it "
            "has ",
            strong(f"width {spell(found.widths(choice))} and rate {choice.rate:g}"),
            ".",
        ),
        card(
            "grid",
            "Validation images right",
            markup.table(header, [(spell(widths), *map(cell, recipes)) for widths, recipes in rows.items()]),
            note("The test images took no part. ", hint("Click a cell for its recipe.")),
            about=found.title,
            rows=[(found.setting, "rate", "right"), *numbers],
        ),
    )


def added_network(name: str, score: Score, origin: str) -> Html:
    way = link("action.main", "", {"net": name}, "Open it")
    return join(lead(f"{name} reads ", headline(score), "."), lead(origin), tag("div.actions", way))


@drawn
def added_data(found: Preview, network: str) -> Figure:
    shown = [gallery.captioned(picture(image), name) for image, name in zip(found.images, found.names, strict=True)]
    way = link("action.main", "Train", {"net": network, "data": found.data}, "Train a network on it")
    samples = gallery.tiles(shown, "Samples", "medium")
    return card("preview", "How it was understood", tag("p", found.about), samples, tag("div.actions", way))
