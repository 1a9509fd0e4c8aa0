"""The view "Can you trust 99%?" of Mistakes, from the top of the screen to the bottom."""

import streamlit as st

from digitviz.ui import address, answers, controls, reading
from digitviz.ui.browser import show

from digitviz.analysis.calibration import (
    FAIRLY_SURE,
    GUESSES,
    abstention,
    calibration,
    confident_mistakes,
    usual_shift,
)
from digitviz.analysis.confidence import BINS, LEVELS
from digitviz.analysis.shifts import OFFSETS
from digitviz.analysis.temperature import temperature
from digitviz.figures import calibration as figures
from digitviz.figures.toolkit.markup import folded, note
from digitviz.run import Run

EXPLAINED = folded(
    mathematics="An answer's confidence is its softmax probability. Sort the answers into ten bins by confidence. The "
    "calibration error is Σ (<i>n</i><sub>bin</sub> / <i>n</i>) |accuracy − mean confidence|. A temperature <i>T</i> "
    "gives softmax(scores / <i>T</i>): no answer changes, only how sure it is. <i>T</i> is chosen for the least "
    "cross-entropy on validation images.",
    misreading="“It says 99%, so it is right 99 times in 100.” That holds at best on images like those that it was "
    "checked on. Softmax compares the classes with each other, and has no class for “I have seen nothing like this”.",
)


def trust_view(run: Run) -> None:
    guess, asked = address.one_of("guess", [*GUESSES, "none"], ""), usual_shift(run)
    fitted = temperature(run)
    summary = st.container()
    with controls.row() as row:
        dx = row.slider("Shift right (pixels)", "dx", OFFSETS, asked if guess else 0)
        tempered = fitted.value is not None and row.switch("Use the temperature", "tempered")
        row.add(note(fitted.verdict))
    found, plain = calibration(run, dx, tempered), calibration(run, 0, False)
    answers.give(guesses=GUESSES, outcome=found.outcome, share=found.sure.share)
    with summary:
        show("summary", figures.summary(found, guess if dx == asked else ""))

    left, right = st.columns(2)
    with left:
        show("reliability", figures.reliability(found, plain))
    with right:
        show(
            "surest",
            figures.confident_mistakes(confident_mistakes(run, dx, tempered, address.index("bin", BINS, None))),
        )
        show("guess", not guess and not dx and found.outcome and figures.question(asked))
    image = address.index("image", len(run.test), None)
    reading.test_image(run, image, dx=dx)
    show("untempered", tempered and image is not None and note("An opened image is shown without the temperature."))

    row = controls.Row()
    threshold = row.slider("Threshold", "threshold", LEVELS, FAIRLY_SURE, "The least confidence at which it answers.")
    show("abstention", figures.abstention(abstention(found, threshold), row.html()), EXPLAINED)
