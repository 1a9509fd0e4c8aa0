"""What does a network really use?"""

from dataclasses import replace
from functools import partial

import streamlit as st

from digitviz.ui import address, controls, jobs, shelf
from digitviz.ui.page import open_page
from digitviz.ui.screen import say, show

from digitviz.analysis.notes import is_noted
from digitviz.analysis.units import largest
from digitviz.errors import UserError
from digitviz.experiments import limits, seeds, shift, shuffle
from digitviz.experiments.relatives import trainable
from digitviz.figures import architectures, gallery, theorem
from digitviz.figures import shift as shift_figures
from digitviz.figures import shuffle as shuffle_figures
from digitviz.figures.markup import folded, heading, side_by_side
from digitviz.recipe import RANGES, Recipe
from digitviz.run import Run

SHUFFLE_EXPLAINED = folded(
    mathematics="A shuffle is a list of places: an image becomes <code>x[perm]</code>. If all images get the same "
    "one, nothing is lost, since it can be undone. The view called Why proves that a dense layer cannot tell.",
    misreading="“The original network fails on shuffled images, so it uses the shape of the digit.” It fails because "
    "each weight now meets the wrong pixel. To learn what a kind of network needs, retrain it.",
)
SHIFT_EXPLAINED = folded(
    mathematics="A dense unit has a weight for each place, so a moved stroke meets other weights. A convolution uses "
    "the same weights at every place: move its input, and its maps move along. Pooling then blurs where they are.",
    misreading="“A CNN does not care where the digit is.” Only its convolutions do not. Its dense layers still have "
    "a weight for each place in the last maps, and ink that leaves the image is lost to any network.",
)


def chosen_shuffle(run: Run) -> Recipe:
    """The controls for the shuffle, and the recipe that retrains the network with it."""
    own = run.recipe
    with controls.row():
        kind = controls.menu(
            "Shuffle", "kind", shuffle.KINDS, own.shuffle if own.shuffle in shuffle.KINDS else None, width=190
        )
        seed = controls.number("Its seed", "seed", int(RANGES["shuffle_seed"][1]) + 1, own.shuffle_seed, width=130)
        shares = sorted({0.1, 0.25, 0.5, 0.75, 0.9, own.shuffle_share})
        share = controls.slider("Share", "share", shares, own.shuffle_share) if kind == "share" else 0
    return shuffle.with_shuffle(trainable(run), kind, seed, share)


def shuffle_view(run: Run) -> None:
    guess = address.one_of("guess", [*shuffle_figures.GUESSES, "none"], "")
    summary = st.container()
    left, right = st.columns(2)
    with left:
        images = st.container()
        shuffled = chosen_shuffle(run)
        if not (original := jobs.unshuffled(run)):
            return
        retrained = shelf.find_trained(shuffled, run.data)
        if guess:
            retrained = jobs.trained("Retrain it on these images", shuffled, run.data)
    with summary:
        if guess and retrained:
            say(shuffle_figures.answer(original, retrained, guess))
        else:
            say(shuffle_figures.question(original, shuffled))
    with images:
        show("images", shuffle_figures.images(original, retrained, shuffled))
    with right:
        show("scores", shuffle_figures.scores(original, retrained, shuffled, not guess))
    show("weights", shuffle_figures.weights(retrained) if guess and retrained else None, SHUFFLE_EXPLAINED)


def why_view(run: Run) -> None:
    summary, pictures = st.container(), st.container()
    shuffled = chosen_shuffle(run)
    if not run.model.sees_every_pixel or shuffled.shuffle == "each":
        with pictures:
            show("proof", theorem.PROOF)
        raise UserError(
            "The theorem needs one fixed shuffle, and a first layer with a weight for each pixel. Choose such a "
            "shuffle, and an MLP or a linear network."
        )
    if not (original := jobs.unshuffled(run)):
        return
    unit = address.index("unit", original.model.first.units, largest(original, 1)[0])
    image = address.index("image", len(run.test), gallery.usual_image(run.data))
    words, picture = theorem.one_sum(original, shuffled, unit, image)
    with summary:
        say(words)
    with pictures:
        show("proof", side_by_side(picture, theorem.PROOF))
    limits.admit([shuffled], run.data)
    key, check = ("matched", shuffled, run.data.fingerprint), partial(shuffle.matched_start, shuffled, run.data)
    if found := jobs.on_request("Check it: train both ways from matched starts", key, check):
        show("matched", theorem.matched(found))


def seeds_view(run: Run) -> None:
    if not run.model.hidden:
        raise UserError("A linear network has one best set of weights, so every seed gives the same. Choose an MLP.")
    summary = st.container()
    shuffled = replace(chosen_shuffle(run), seed=0)
    counts = limits.seed_counts(shuffled, run.data)
    count = controls.slider("Seeds each way", "seeds", counts, counts[-1], width=320)
    work = partial(seeds.many_seeds, shuffled, run.data, count)
    found = jobs.on_request(f"Train {2 * count} networks", ("seeds", shuffled, run.data.fingerprint, count), work)
    with summary:
        show("seeds", theorem.seeds(found, len(run.test)) if found else theorem.before_seeds(run, shuffled))


def on_mnist(suffix: str) -> architectures.Pairs:
    return [(shelf.network(f"mnist-{kind}"), shelf.network(f"mnist-{kind}-{suffix}")) for kind in architectures.NAMES]


def architectures_view(run: Run) -> None:
    pairs = on_mnist("shuffled")
    say(architectures.summary("One shuffle of MNIST, for three kinds of network.", pairs))
    scores = architectures.scores(pairs, "natural", "shuffled")
    show("shuffled", side_by_side(scores, architectures.shuffled(*pairs[-1])), SHUFFLE_EXPLAINED)


def shift_view(run: Run) -> None:
    summary = st.container()
    with controls.row():
        dx = controls.slider("Right (dx)", "dx", shift.OFFSETS, -1)
        dy = controls.slider("Down (dy)", "dy", shift.OFFSETS, 0)
        degrees = controls.slider("Turn (degrees)", "turn", range(-90, 91, 5), 0)
        noise = controls.slider("Noise (deviation)", "noise", [0, 0.05, 0.1, 0.2, 0.3, 0.5, 1], 0)
        image = controls.number("Test image", "image", len(run.test), gallery.usual_image(run.data))
    how = shift.Disturbance(dx, dy, degrees, noise)
    left, right = st.columns(2)
    with left:
        show("image", shift_figures.one_image(run, image, how))
    with right:
        show("classes", shift_figures.by_class(run, how))
    with summary:
        say(shift_figures.summary(run, how))

    mapped = [other for other in shelf.alike(run) if is_noted(other, shift.offset_map)]
    maps = side_by_side(shift_figures.offsets(other, dx, dy) for other in mapped)
    show("maps", heading("Every shift, with no turn or noise"), maps)
    if run not in mapped:
        limits.admit_map(run)
        if jobs.on_request("Map this network", ("map", run.fingerprint), partial(shift.measure_map, run)) is not None:
            show("own map", side_by_side(shift_figures.offsets(run, dx, dy)))
    say(SHIFT_EXPLAINED)


def frames_view(run: Run) -> None:
    (centred, linear), (_, mlp), _ = pairs = on_mnist("shifted")
    say(architectures.summary("Every MNIST digit now lies at a random place in a larger frame.", pairs))
    scores = architectures.scores(pairs, "centred", "shifted")
    show("framed", side_by_side(architectures.framed(centred, linear, mlp), scores), SHIFT_EXPLAINED)


VIEWS = {
    "shuffle": ("Shuffle", shuffle_view),
    "why": ("Why", why_view),
    "seeds": ("Seeds", seeds_view),
    "architectures": ("Architectures", architectures_view),
    "shift": ("Shift", shift_view),
    "frames": ("Frames", frames_view),
}

open_page(__file__, controls.views(VIEWS))
