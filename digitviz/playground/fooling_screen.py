"""The view "Can you fool it?", from the top of the screen to the bottom."""

import streamlit as st

from digitviz.ui import address, answers, catalog, controls, drawing_tools, jobs
from digitviz.ui.browser import show

from digitviz.analysis.drawing import as_input
from digitviz.analysis.gallery import usual_image
from digitviz.cache import key_of
from digitviz.figures.toolkit.markup import folded, link, note, side_by_side
from digitviz.ink import CANVAS
from digitviz.playground import fooling, robustness
from digitviz.playground.figures import fooling as fooling_figures
from digitviz.playground.figures import robustness as robustness_figures
from digitviz.recipe import HANDWRITING
from digitviz.run import Run

SOURCES = {"test": "A test image", "pen": "Your drawing"}
EXPLAINED = folded(
    mathematics="Training moves the weights down the loss's gradient. An attack moves the pixels up it. FGSM takes one "
    "step, <code>x + ε sign(∇ₓ loss)</code>, and PGD takes several small ones, staying within ε of the image. A score "
    "<code>w · x</code> then moves by up to <code>ε Σ|w|</code>, since every pixel pushes the same way. Under noise "
    "the pushes mostly cancel, and it moves by about <code>ε √Σw²</code>.",
    misreading="“The attack failed, so the network is safe.” It shows only that this attack found nothing. A stronger "
    "one may succeed, so each curve is an upper bound on the accuracy that is left in the worst case.",
)


def fool_view(run: Run) -> None:
    guess = address.one_of("guess", [*fooling.GUESSES, fooling_figures.NO_GUESS], "")
    networks = robustness.compared(run, catalog.alike(run))
    others = [other for other in networks if other is not run]
    summary = st.container()
    with controls.row() as row:
        source = row.menu("Image", "source", SOURCES)
        epsilon = row.slider("Size (ε)", "epsilon", robustness.EPSILONS[1:], fooling.USUAL_EPSILON)
        method = row.menu("Attack", "attack", fooling.METHODS)
        targets: dict[int | str, str] = {"": "Any other class", **dict(enumerate(run.data.classes))}
        aim = row.menu("Target", "target", targets)
        index = row.number("Test image", "image", len(run.test), usual_image(run.data)) if source == "test" else 0
    how = method, epsilon, aim if isinstance(aim, int) else None

    found = None
    with st.container(horizontal=True, key="drawing"):
        if source == "test":
            found = fooling.fool_test_image(run, index, *how, *others)
        else:
            with st.container(width=CANVAS):
                drawn = drawing_tools.image_from(source, run.data, skip=frozenset())
            if drawn is not None:
                image = as_input(drawing_tools.pixels(drawn), run.recipe)
                found = fooling.fool(run, image, "Your drawing", *how, *others)
        with st.container():
            show("equations", found and fooling_figures.equations(found, guessing=not guess))
    answers.give(guesses=fooling.GUESSES, outcome=found and found.outcome)
    with summary:
        show("summary", fooling_figures.summary(found, guess))
    if guess:
        many_images(run, networks, method, epsilon)
    show("explained", EXPLAINED)


def many_images(run: Run, networks: list[Run], method: str, epsilon: float) -> None:
    if not robustness.is_measured(networks, method):
        robustness.admit(networks, method)
        key = key_of("attack", method, *networks)
        work = jobs.Work("attack-all", "Attacking", key, lambda job: robustness.measure(networks, method, job.tell))
        jobs.offer("Attack many test images, at every ε", work)
        return
    found = robustness.robustness(run, method, *networks)
    answers.give(share=found.score_at(epsilon).share)
    curves = robustness_figures.curves(found, epsilon)
    transfer = len(networks) > 1 and robustness_figures.transfer(robustness.transfer(run, method, epsilon, *networks))
    query = {"net": HANDWRITING, "view": "fool", "guess": fooling_figures.NO_GUESS}
    more = len(networks) < 3 and note(link("inline", "Playground", query, "Compare linear, MLP and CNN on MNIST"))
    show("many", side_by_side(curves, transfer), more)
