"""The two ways in: a model in memory, and a file."""

import math
import warnings
from pathlib import Path, PurePath
from typing import Any, BinaryIO

from torch import nn

from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.examples import Examples
from digitviz.importing.networks import bare, checks, exports, files, guessing, model_class, scikit
from digitviz.importing.networks import scaling as scalings
from digitviz.importing.networks.capture import capture
from digitviz.importing.networks.guessing import Guess
from digitviz.importing.networks.scaling import Scaling
from digitviz.networks import ACTIVATIONS, Network
from digitviz.networks.graph import Graph
from digitviz.recipe import IMPORTED, Recipe
from digitviz.run import Run


class DoubtfulGuess(UserError):
    """An import that may be wrong. Its `run` is for the user to accept or not."""

    def __init__(self, doubt: str, run: Run, of_layout: bool) -> None:
        super().__init__(doubt)
        self.run, self.of_layout = run, of_layout


def from_model(
    model: Any,
    data: Dataset,
    scaling: str | None = None,
    untrained: bool = False,
    *,
    given: Scaling | None = None,
    strict: bool = True,
    how: str = "Say which is true with scaling=.",
) -> Run:
    """A checked copy of a torch module or a fitted scikit-learn classifier. The original is left as it is.

    `given` is the scaling in which the user gave the images. Unless `strict`, a bad score is only warned of.
    `how` tells the user how to state another scaling.
    """
    if isinstance(model, Network) and scaling is None:
        scaling = "0-1"
    pixels, recipe = scalings.taken(scaling, data, given), Recipe(data=data.name, architecture=IMPORTED)
    these = checks.sample(data, recipe)
    network = _copy(model, pixels, these, data)
    guess = Guess(network.rescaled(pixels.scale, pixels.offset), str(pixels))
    best = guessing.scaling(network, [pixels, *scalings.to_try(None, data)], these, data.train_word)
    if best.doubt:  # there is nobody to ask, and it may only be an unsure network
        share, advice = guessing.share_read(best.network, these), f"{best.doubt} {how}"
        margin = max(0.05, 1.5 / math.sqrt(len(these)))  # on a handful of images, chance alone gives large gains
        better = share > guessing.share_read(guess.network, these) + margin
        if better and scaling is None and (strict or not guessing.is_low(share, these)):
            raise UserError(advice)
        if better or (scaling is None and given is None):
            warnings.warn(f"{advice} For now it is taken to be {pixels.name}.", stacklevel=4)
    compared = f"{min(checks.COMPARED, len(these))} {data.train_word} images"
    origin = f"Copied from the {type(model).__name__}, and checked against it on {compared}."
    way_out = "To add an untrained network, pass untrained=True." if strict else ""
    try:
        return _checked(guess, origin, recipe, data, untrained, way_out, strict)
    except DoubtfulGuess as doubt:
        warnings.warn(f"{doubt} Were its pixels prepared in a way that is not part of the model?", stacklevel=4)
        return doubt.run


def from_file(
    file: Path | BinaryIO,
    filename: str,
    data: Dataset,
    *,
    model: str | None = None,
    activation: str | None = None,
    scaling: str | None = None,
    untrained: bool = False,
    trusted: bool = False,
) -> Run:
    """The network in a file. Only the command line is `trusted`: it has no limits, opens .pt and runs a `model`."""
    if activation and activation not in ACTIVATIONS:
        raise UserError(f"activation must be one of {', '.join(ACTIVATIONS)}, not {activation!r}.")
    contents, origin = files.read(file, filename, trusted), f"Read from {PurePath(filename).name[-80:]}"
    way_out = f"To add an untrained network, {'pass --untrained' if trusted else 'switch on Untrained'}."
    if not isinstance(contents, bytes) and contents.description is not None and not model:
        recipe, network = exports.restore(contents.description, contents.arrays, data, trusted)
        origin += ", an export of digitviz, so nothing is assumed."
        return _checked(Guess(network), origin, recipe, data, untrained, way_out)
    pixels, recipe = scalings.to_try(scaling, data), Recipe(data=data.name, architecture=IMPORTED)
    these = checks.sample(data, recipe)
    if activation and (model or isinstance(contents, bytes)):
        raise UserError("An activation is only for bare weights: a class or an ONNX file has its own. Leave it out.")
    if isinstance(contents, bytes):
        from digitviz.importing.networks import onnx  # slow to import

        if model:
            raise UserError("An ONNX file holds the whole network, so leave out --model.")
        graph = onnx.read(contents, data.shape, trusted, data.classes)  # holds a browser's to the limits
        checks.runs(graph, these[: checks.COMPARED].images, data)
        guess = guessing.scaling(graph, pixels, these)
    elif model and trusted:
        module, doubts = model_class.load(model, contents.arrays)
        try:
            guess = guessing.scaling(_copy(module, pixels[0], these, data), pixels, these)
        except UserError as error:
            raise UserError("\n".join([str(error), *doubts])) from error
        guess = guess._replace(doubt="\n".join([*doubts, guess.doubt]).strip())
        origin += f" into {PurePath(model).name}, and checked against that on {checks.COMPARED} training images"
    else:
        checks.finite(contents.arrays)
        orders = bare.orders(contents.arrays, contents.ordered, data)
        guess = guessing.layout(orders, activation, pixels, these, data, trusted)
        origin, way_out = f"{origin}, which holds bare weights", f"If not: {bare.USE_CLASS} {way_out}"
    return _checked(guess, f"{origin}.", recipe, data, untrained, way_out)


def _copy(model: Any, scaling: Scaling, these: Examples, data: Dataset) -> Graph:
    images = these[: checks.COMPARED].images * scaling.scale + scaling.offset
    if isinstance(model, nn.Module):
        checks.finite(dict(model.named_parameters()))
        network, wanted = capture(model, images, len(data.classes))
    else:
        network, wanted = scikit.translate(model, images, data)
    checks.runs(network, images, data)
    checks.same(network, images, wanted)
    return network


def _checked(
    guess: Guess, origin: str, recipe: Recipe, data: Dataset, untrained: bool, way_out: str, strict: bool = True
) -> Run:
    these = checks.sample(data, recipe)
    checks.runs(guess.network, these[: checks.COMPARED].images, data)
    doubt = guess.doubt
    if not guess.of_layout and checks.is_untrained(guess.network, these):
        origin += " It is about equally unsure of every class, as an untrained network is."
    elif not untrained:
        counts = checks.confusion(guess.network, these, len(data.classes))
        share = counts.trace() / counts.sum()
        reads = f"It reads {share:.1%} of {len(these):,} {data.train_word} images"
        if unlearned := checks.why_unlearned(counts, data, way_out):
            if strict:
                raise UserError(unlearned)
            doubt = unlearned
        elif guess.assumed and guessing.is_low(share, these):
            doubt = f"{reads}, which is low enough for it to be wrong. {doubt}".strip()
        elif doubt and guess.of_layout:
            doubt = f"{reads}. {doubt}"
    run = Run(recipe, data, guess.network, origin=f"{origin} Assumed: {guess.assumed}." if guess.assumed else origin)
    if doubt:
        raise DoubtfulGuess(doubt, run, guess.of_layout)
    return run
