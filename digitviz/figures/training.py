"""A run as it trains and once it is trained, the checks before it, and the grid of settings."""

from typing import Any

from digitviz.analysis import checks, units
from digitviz.analysis.grid import Grid
from digitviz.analysis.curves import Curves
from digitviz.analysis.responses import score
from digitviz.analysis.wording import counted, percent
from digitviz.cache import drawn
from digitviz.datasets import Dataset, to_floats
from digitviz.figures import curves, gallery, overview
from digitviz.figures.toolkit.charts import headline
from digitviz.figures.toolkit.markup import (
    Html,
    action,
    answering,
    button,
    card,
    do,
    join,
    lead,
    link,
    note,
    side_by_side,
    strong,
    table,
    tag,
)
from digitviz.figures.toolkit.pixels import Scale, picture
from digitviz.figures.strips import SHOWN, first_layer
from digitviz.recipe import DEFAULT, MEANINGS, Recipe, spell
from digitviz.relatives import command, title
from digitviz.run import Run, watched_split
from digitviz.training import questions
from digitviz.training.trainer import Progress

GRID_QUESTION = lead(
    "Which width and rate are best? Try half and twice this width, and a third and a tenth of this rate."
)


def _question(words: str, changes: dict[str, Any]) -> Html:
    settings = dict.fromkeys(MEANINGS, "") | {name: spell(value) for name, value in changes.items()}
    return action(words, {**do("train"), "start": DEFAULT, **settings})


QUESTIONS = lead("Or ask, of the 8×8 network:") + tag(
    "div.actions", [_question(*each) for each in questions.QUESTIONS.items()]
)


def untrained(recipe: Recipe) -> Html:
    return join(
        lead("Press Train to watch this recipe learn."), note("On the command line: ", tag("code", command(recipe)))
    )


def live(recipe: Recipe, data: Dataset, progress: Progress) -> Html:
    history, model = list(progress.history), progress.model
    assert model is not None  # it is there before any history is
    weights = units.as_images(model.weight(model.first.name)[:SHOWN].nan_to_num(0, 0, 0), model)
    scale = Scale.for_weights(weights)
    solved = recipe.architecture == "linear"
    found = Curves(tuple(history), watched_split(data, recipe), solved, max(history[-1].number, 8) if solved else recipe.epochs)
    pictures = gallery.tiles(map(scale.picture, weights), "Weights", "row")
    return join(
        curves.learning(found), card("The first weights", pictures, scale.legend())
    )


@drawn
def result(run: Run, start: Run) -> Html:
    dead = sum(len(units.activity(run, layer.name).dead) for layer in run.model.hidden)
    comparable = run.cache_key != start.cache_key and run.data.fingerprint == start.data.fingerprint
    ways = [
        comparable
        and link("action.main", "Mistakes", {"net": run.name, "versus": start.name}, f"Compare with {title(start)}"),
        link("action", "Units", {"net": run.name}, "Open its units"),
    ]
    return answering(
        "train",
        lead(
            "This recipe reads ",
            headline(score(run)),
            bool(run.model.hidden) and f", with {counted(dead, f'{run.model.first.activation.idle} unit')}",
            ".",
        ),
        tag("div.actions", ways),
        overview.learning(run, None),
        card("The first layer", first_layer(run, "Its largest weights")),
        note("On the command line: ", tag("code", command(run.recipe))),
    )


def checked(found: checks.Checks) -> Html:
    start = "as it should" if found.starts_well else "which is too far off: the network starts with opinions"
    steps, batch = counted(len(found.losses), "step"), f"one batch of {checks.BATCH}"
    if found.diverged:
        reach = "past a million" if found.ran_away else f"to {max(found.losses):,.0f}"
        fitting = f"On {batch} it diverges: the steps overshoot, and the loss climbs {reach}. Try a far lower rate."
    elif found.fitted:
        fitting = f"In {steps} it gets {batch} to a loss of {found.losses[-1]:.3f} and reads all of it: it can learn."
    else:
        fitting = (
            f"In {steps} it gets {batch} to a loss of {found.losses[-1]:.3f} and does not read all of it, which it "
            "should: try another rate, or more units."
        )
    starting = f"The loss starts at {found.start:.2f}, against ln(classes) = {found.expected:.2f}, {start}."
    lines = {starting: found.starts_well, fitting: found.fitted}
    results = [tag("p", strong("✓ " if passed else "✗ "), words) for words, passed in lines.items()]
    return answering("checks", card("Two checks before training", results))


def grid(found: Grid) -> Html:
    best, choice = found.best, found.choice
    if best is None or choice is None:
        return lead("Every run diverged. Start from a lower rate.")

    def cell(recipe: Recipe) -> Html:
        if (result := found.scores[recipe]) is None:
            return join("diverged")
        text = strong(f"{result.correct:,}"), tag("small", f" {percent(result.share)}"), recipe == choice and " ✓"
        # The rest of the recipe is in the address already.
        intent = {
            "view": "",
            "widths": spell(recipe.widths),
            "rate": recipe.rate,
            "validation": recipe.validation or "",
        }
        return button("cell.chosen" if recipe == choice else "cell", intent, "Open this recipe", text)

    rows = {
        recipe.widths: [other for other in found.scores if other.widths == recipe.widths] for recipe in found.scores
    }
    header = ["Widths", *(f"Rate {recipe.rate:g}" for recipe in next(iter(rows.values())))]
    numbers = [
        (spell(recipe.widths), recipe.rate, result and result.correct) for recipe, result in found.scores.items()
    ]
    return answering(
        "grid",
        lead(
            f"The best reads {best} of the validation images. The smallest network within one standard error of it "
            "has ",
            strong(f"width {spell(choice.widths)} and rate {choice.rate:g}"),
            ".",
        ),
        card(
            "Validation images right",
            table(header, [(spell(widths), *map(cell, recipes)) for widths, recipes in rows.items()]),
            note("The test images took no part. Click a cell for its recipe."),
            rows=[("widths", "rate", "right"), *numbers],
        ),
    )


def added_network(run: Run) -> Html:
    way = link("action.main", "", {"net": run.name}, "Open it")
    return join(lead(f"{run.name} reads ", headline(score(run)), "."), note(run.origin), tag("div.actions", way))


@drawn
def added_data(data: Dataset, network: str) -> Html:
    indices = gallery.samples(data)
    images = zip(to_floats(data.pixels("test")[indices], data.peak), data.labels["test"][indices].tolist(), strict=True)
    shown = [gallery.captioned(picture(image), data.classes[label]) for image, label in images]
    way = link("action.main", "Train", {"net": network, "data": data.name}, "Train a network on it")
    return side_by_side(
        card(
            "How it was understood",
            tag("p", data.about),
            gallery.tiles(shown, "Samples", "medium"),
            tag("div.actions", way),
        )
    )
