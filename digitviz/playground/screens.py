"""The Playground's views, each from the top of the screen to the bottom."""

from dataclasses import replace

import streamlit as st

from digitviz.ui import address, answers, catalog, controls, jobs
from digitviz.ui.browser import show

from digitviz.analysis.gallery import usual_image
from digitviz.analysis.strips import image_strip, unit_strip
from digitviz.analysis.units import largest
from digitviz.cache import is_stored
from digitviz.errors import UserError
from digitviz.figures.toolkit.markup import folded, heading, note, notice, side_by_side
from digitviz.playground import four_pixels, seeds, shift, shuffle
from digitviz.playground.architectures import Twins, guesses, most_hurt, shipped_twins, twins
from digitviz.playground.figures import architectures, theorem
from digitviz.playground.figures import four_pixels as four_pixel_figures
from digitviz.playground.figures import shift as shift_figures
from digitviz.playground.figures import shuffle as shuffle_figures
from digitviz.recipe import RANGES, Recipe
from digitviz.relatives import stand_in, trainable
from digitviz.run import Run
from digitviz.server import limits

SHUFFLE_EXPLAINED = folded(
    mathematics="A shuffle is a list of places: an image becomes <code>x[perm]</code>. If all images get the same "
    "one, nothing is lost, since it can be undone. The next view proves that a dense layer cannot tell.",
    misreading="“The original network fails on shuffled images, so it uses the shape of the digit.” It fails because "
    "each weight now meets the wrong pixel. To learn what a kind of network needs, retrain it.",
)
SHIFT_EXPLAINED = folded(
    mathematics="A dense unit has a weight for each place, so a moved stroke meets other weights. A convolution uses "
    "the same weights at every place: move its input, and its maps move along. Pooling then blurs where they are.",
    misreading="“A CNN does not care where the digit is.” Only its convolutions do not. Strides and pools treat "
    "places unequally, a dense layer has a weight for each place in its maps, and ink that leaves the image is lost.",
)


def chosen_shuffle(row: controls.Row, run: Run) -> Recipe:
    """The controls for the shuffle, and the recipe that retrains the network with it."""
    own = run.recipe
    kind = row.menu("Shuffle", "kind", shuffle.KINDS, own.shuffle if own.shuffle in shuffle.KINDS else None)
    seed = row.number("Its seed", "seed", int(RANGES["shuffle_seed"][1]) + 1, own.shuffle_seed)
    shares = sorted({0.1, 0.25, 0.5, 0.75, 0.9, own.shuffle_share})
    share = row.slider("Share", "share", shares, own.shuffle_share) if kind == "share" else 0
    return shuffle.with_shuffle(trainable(run), kind, seed, share)


def shuffle_view(run: Run) -> None:
    guess = address.one_of("guess", [*shuffle.GUESSES, "none"], "")
    if not (original := jobs.unshuffled(run)):
        return
    summary = st.container()
    left, right = st.columns(2)
    with left:
        images = st.container()
        with controls.row() as row:
            shuffled = chosen_shuffle(row, run)
    retrained = catalog.find_trained(shuffled, run.data)
    before = shuffle.original_on(original, shuffled, retrained)
    after = shuffle.retrained_against(original, retrained) if guess and retrained else None
    answers.give(
        guesses=shuffle.GUESSES,
        outcome=after and after.outcome,
        share=None if guess and not after else (after or before).shuffled.share,
    )
    with summary:
        show("summary", shuffle_figures.answer(before, after, guess) if after else shuffle_figures.question(before))
    with images:
        show("images", shuffle_figures.images(before))
    with right:
        show("scores", shuffle_figures.scores(before, after, not guess))
        if guess and not retrained:
            jobs.offer("Retrain it on these images", jobs.training(shuffled, run.data))
    show("weights", after and shuffle_figures.weights(after), SHUFFLE_EXPLAINED)


def by_hand() -> None:
    row, values = controls.Row(), "Four whole numbers."
    found = four_pixels.four_pixels(
        row.text("Pixels x", "four_pixels", four_pixels.parse_values, four_pixels.PIXELS, values),
        row.text("Weights w", "four_weights", four_pixels.parse_values, four_pixels.WEIGHTS, values),
        row.text("Order", "four_order", four_pixels.parse_order, four_pixels.ORDER, "Where each pixel comes from."),
    )
    row.add([notice(f"{problem} The example's own are shown instead.") for problem in row.problems])
    show("by hand", four_pixel_figures.example(found, row.html()))


def why_view(run: Run) -> None:
    by_hand()
    proof = st.container()
    with controls.row() as row:
        shuffled = chosen_shuffle(row, run)
    if not run.model.sees_every_pixel or shuffled.shuffle == "each":
        with proof:
            show("proof", theorem.PROOF)
        raise UserError(
            "The theorem needs one fixed shuffle, and a first layer with a weight for each pixel. Choose such a "
            "shuffle, and an MLP or a linear network."
        )
    if not (original := jobs.unshuffled(run)):
        return
    unit = address.index("unit", original.model.first.units, largest(original, 1)[0])
    image = address.index("image", len(run.test), usual_image(run.data))
    products = shuffle.products(original, shuffled, unit, image)
    with proof:
        show("proof", theorem.same_sum(products), side_by_side(theorem.products(products), theorem.PROOF))
    limits.admit([shuffled], run.data)
    if stand_in(run):
        words = f"Pixels are shown before any scaling of your network's own. The check trains {stand_in(run)}."
        show("stand-in", note(words))
    label = "Check it: train both ways from matched starts"
    if found := jobs.on_request(label, "check", shuffle.matched_start, shuffled, run.data):
        show("matched", theorem.matched(found))


def seeds_view(run: Run) -> None:
    if trainable(run).architecture == "linear":
        raise UserError("A linear network has one best set of weights, so every seed gives the same. Choose an MLP.")
    question = st.container()
    with controls.row() as row:
        wanted = replace(chosen_shuffle(row, run), seed=0)
        shuffled, counts = limits.seed_plan(wanted, run.data)
        count = row.slider("Seeds each way", "seeds", counts, counts[-1])
    images = image_strip(run, shuffled.unshuffled), image_strip(run, shuffled)
    with question:
        show("question", theorem.before_seeds(*images, stand_in(run), shuffled.epochs, wanted.epochs))
    if found := jobs.on_request(
        f"Train {2 * count} networks", "train-seeds", seeds.many_seeds, shuffled, run.data, count
    ):
        show("result", theorem.seeds(found))


def _twins(change: str) -> list[Twins]:
    return [twins(catalog.shared(usual), catalog.shared(retrained)) for usual, retrained in shipped_twins(change)]


def architectures_view(run: Run) -> None:
    found = _twins("shuffled")
    answers.give(guesses=guesses(found), outcome=most_hurt(found))
    usual, retrained = map(catalog.shared, ["mnist-cnn", "mnist-cnn-shuffled"])
    filters = architectures.filters(
        image_strip(usual, usual.recipe),
        unit_strip(usual),
        image_strip(retrained, retrained.recipe),
        unit_strip(retrained),
    )
    summary = architectures.summary(found, f"One shuffle of MNIST, for {len(found)} kinds of network.")
    scores = architectures.scores(found, "natural", "shuffled")
    show("shuffled", summary, side_by_side(scores, filters), SHUFFLE_EXPLAINED)


def shift_view(run: Run) -> None:
    summary = st.container()
    with controls.row() as row:
        how = shift.Disturbance(
            row.slider("Right (dx)", "dx", shift.OFFSETS, shift.USUAL.dx),
            row.slider("Down (dy)", "dy", shift.OFFSETS, 0),
            row.slider("Turn (degrees)", "turn", range(-90, 91, 5), 0),
            row.slider("Noise (deviation)", "noise", [0, 0.05, 0.1, 0.2, 0.3, 0.5, 1], 0),
        )
        image = row.number("Test image", "image", len(run.test), shift.most_fragile(run))
    disturbed = shift.disturb_test(run, how)
    answers.give(share=disturbed.score.share)
    left, right = st.columns(2)
    with left:
        show("image", shift_figures.one_image(shift.disturb_image(run, image, how)))
    with right:
        show("classes", shift_figures.by_class(disturbed))
    with summary:
        show("summary", shift_figures.summary(disturbed))

    mapped = [other for other in catalog.alike(run) if is_stored(shift.offset_map, other)]
    maps = side_by_side(shift_figures.offsets(shift.shift_map(other, how.dx, how.dy, image)) for other in mapped)
    show("maps", heading("Every shift, with no turn or noise"), maps)
    if run not in mapped:
        limits.admit_map(run, len(shift.OFFSETS) ** 2)
        jobs.offer(
            "Map this network", jobs.Work("map", "Mapping", run.cache_key, lambda job: shift.measure_map(run, job.tell))
        )
    show("explained", SHIFT_EXPLAINED)


def frames_view(run: Run) -> None:
    found = _twins("shifted")
    centred, linear, mlp = map(catalog.shared, ["mnist-linear", "mnist-linear-shifted", "mnist-mlp-shifted"])
    templates = architectures.templates(image_strip(mlp, mlp.recipe), *map(unit_strip, [centred, linear, mlp]))
    summary = architectures.summary(found, "Every MNIST digit now lies at a random place in a larger frame.")
    scores = architectures.scores(found, "centred", "shifted")
    show("framed", summary, side_by_side(templates, scores), SHIFT_EXPLAINED)
