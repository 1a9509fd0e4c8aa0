"""The one-page write-up of a run: question, data, method, result, limits."""

import math
import re

from digitviz.analysis.gradients import diagnosis
from digitviz.analysis.mistakes import compare, confusion
from digitviz.analysis.responses import score
from digitviz.analysis.statistics import Difference, Score
from digitviz.analysis.wording import counted
from digitviz.cache import Record, recorded
from digitviz.examples import split_sizes
from digitviz.recipe import IMPORTED, Recipe
from digitviz.relatives import title
from digitviz.run import Run

OPTIMISERS = {"sgd": "plain SGD", "momentum": "SGD with momentum", "adam": "Adam"}
SHUFFLES = {
    "pixels": "one fixed shuffle of all its pixels",
    "share": "one fixed shuffle of a share of its pixels",
    "rows": "one fixed shuffle of its rows",
    "blocks": "one fixed shuffle of its blocks",
    "each": "a shuffle of its own",
}


def describe_network(run: Run) -> str:
    """Such as "a 64-32-10 multilayer perceptron", or "a network of recurrent and dense layers"."""
    model, structure = run.model, run.model.structure
    kinds = [layer.kind for layer in model.layers.values()]
    filters = [str(layer.units) for layer in model.layers.values() if layer.kind == "conv"]
    sizes = "-".join(str(layer.units) for layer in model.layers.values() if layer.kind == "dense")
    if structure.is_chain and {*kinds} <= {"conv", "dense"} and len(kinds) <= 8:
        if filters:
            dense = f", then dense {sizes}" if sizes else ""
            return f"a convolutional network ({' then '.join(filters)} filters{dense})"
        if model.field and (model.hidden or structure.ends_linearly):
            return f"a {math.prod(model.field)}-{sizes} {'multilayer perceptron' if model.hidden else 'linear network'}"
    residual = any(point.endswith(".skip") for point in structure.points)
    *others, last = dict.fromkeys("convolutional" if kind == "conv" else kind for kind in kinds if kind != "other")
    listed = f"{', '.join(others)} and {last}" if others else last
    return f"a network of {listed} layers{' with skip connections' if residual else ''}"


def describe_arrangement(recipe: Recipe) -> str:
    frame = recipe.frame
    framed = f"Each image lies at a random place in a blank {frame}×{frame} frame." if frame else ""
    shuffled = f"Each image gets {SHUFFLES[recipe.shuffle]}." if recipe.shuffle in SHUFFLES else ""
    return f"{framed} {shuffled}".strip()


def _describe_settings(recipe: Recipe) -> str:
    sentences = {
        "label_noise": f"{100 * recipe.label_noise:g}% of the training labels were drawn again at random. ",
        "augment": f"Training images moved at random by up to {counted(recipe.augment, 'pixel')} each way. ",
        "dropout": f"Dropout of {recipe.dropout:g} followed each hidden activation. ",
        "init_scale": f"The initial weights and biases were multiplied by {recipe.init_scale:g}. ",
    }
    return "".join(words for name, words in sentences.items() if name in recipe.changes_from(Recipe()))


def describe_training(run: Run) -> str:
    recipe = run.recipe
    if recipe.architecture == IMPORTED:
        return run.origin
    if recipe.architecture == "linear":
        solved = f"It is multinomial logistic regression with C = {recipe.c:g}, solved to its optimum by L-BFGS."
        return f"{solved} {_describe_settings(recipe)}".strip()
    rate = f"a one-cycle rate peaking at {recipe.rate:g}" if recipe.schedule == "one-cycle" else f"rate {recipe.rate:g}"
    decay = f", weight decay {recipe.weight_decay:g}" if recipe.weight_decay else ""
    reason = "for its lowest validation loss" if run.watched == "validation" else "as the last; no score chose it"
    return (
        f"It has {recipe.activation} units and was trained on cross-entropy by {OPTIMISERS[recipe.optimiser]} at {rate}"
        f"{decay}, in batches of {recipe.batch_size}, for {counted(recipe.epochs, 'epoch')} from seed {recipe.seed}. "
        f"{_describe_settings(recipe)}The training loss began at {run.history[0].train_loss:.2f}. "
        f"Epoch {run.kept} was kept, {reason}."
    )


def validation_correct(run: Run) -> int | None:
    if run.watched != "validation" or not run.history:
        return None
    kept = next(row for row in run.history if row.number == run.kept)
    return round(kept.watched_accuracy * split_sizes(run.data, run.recipe)["validation"])


def _splits(run: Run) -> dict[str, int]:
    return {"test": len(run.test)} if run.data.one_set else split_sizes(run.data, run.recipe)


def sections(run: Run, linear: Run | None) -> dict[str, str]:
    """The report, as plain text by heading. `linear` is the linear network for the same images, if there is one."""
    data, sizes = run.data, _splits(run)
    against = linear is not None and linear.cache_key != run.cache_key
    result = f"On the test images it reads {score(run)} and makes {counted(score(run).wrong, 'mistake')}. "
    if (validated := validation_correct(run)) is not None:
        result += f"On the validation images it reads {validated:,} of {sizes['validation']:,}. "
    if linear and against:
        verdict = compare(run, linear).difference.verdict("this network", "the linear network")
        result += f"The linear network reads {score(linear)}. {verdict} "
    split = ", ".join(f"{size:,} for {'training' if name == 'train' else name}" for name, size in sizes.items())
    chance = (
        "It was trained elsewhere, so whether it has seen these test images is unknown."
        if run.recipe.architecture == IMPORTED
        else "The standard error covers only the choice of test images, not that of training images or settings."
    )
    return {
        "Question": f"How well does {describe_network(run)} read the {data.name} images"
        + (", and is it better than a linear one?" if against else "?"),
        "Data": f"{data.about} {len(data.classes)} classes, {data.shape[0]}×{data.shape[1]} pixels scaled from 0 to 1: "
        f"{split}. {describe_arrangement(run.recipe)}".strip(),
        "Method": f"The network has {run.model.size:,} parameters. {describe_training(run)}",
        "Result": " ".join([result + confusion(run).verdict(most=2), *diagnosis(run)]),
        "Limits": f"{data.caveat} {chance}".strip(),
    }


class Facts(Record):
    network: str  # its title
    description: str
    score: Score
    gap: Difference | None  # to the linear network
    parameters: int
    shape: tuple[int, int]
    layers: list[tuple[str, str, int, int]]  # name, kind, units, parameters
    data: str
    about_data: str
    splits: dict[str, int]
    report: dict[str, str]


@recorded
def facts(run: Run, linear: Run | None = None) -> Facts:
    model = run.model
    return Facts(
        title(run),
        describe_network(run),
        score(run),
        compare(run, linear).difference if linear and linear.cache_key != run.cache_key else None,
        model.size,
        model.shape,
        [(layer.name, layer.kind, layer.units, layer.parameters) for layer in model.layers.values()],
        run.data.name,
        f"{run.data.about} {describe_arrangement(run.recipe)}",
        _splits(run),
        sections(run, linear),
    )


def markdown(run: Run, linear: Run | None) -> str:
    def literal(text: str) -> str:
        """Names from users must not turn into links or markup."""
        return re.sub(r"([\\`*_\[\]<>&$~|#@]|:(?=\S))", r"\\\1", " ".join(text.split()))

    parts = [f"## {heading}\n\n{literal(text)}\n" for heading, text in sections(run, linear).items()]
    return "\n".join([f"# {literal(run.name)}\n", *parts])
