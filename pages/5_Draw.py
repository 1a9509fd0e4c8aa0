"""Can it read your handwriting?"""

import numpy as np
import streamlit as st

from digitviz.ui import address, catalog, controls, drawing_tools, jobs, pen, reading
from digitviz.ui.browser import show
from digitviz.ui.page import open_page

from digitviz import ink
from digitviz.analysis.diagram import diagram as diagram_of
from digitviz.analysis.diagram import unlit
from digitviz.analysis.drawing import answer, as_input, as_training_image, places
from digitviz.analysis.neighbours import nearest
from digitviz.analysis.reading import Reading, explain
from digitviz.analysis.scatter import scatter, usual_plane
from digitviz.analysis.strips import image_strip
from digitviz.figures import drawing, strips
from digitviz.figures.diagram import view
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import folded, lead, note, side_by_side
from digitviz.ink import CANVAS
from digitviz.playground.shift import OFFSETS
from digitviz.recipe import DEFAULT, HANDWRITING
from digitviz.relatives import shuffled_for, stand_in, title
from digitviz.run import Run

EXPLAINED = folded(
    mathematics="A network knows only images like those it was trained on. So the size, pen width and centre of the "
    "data set's images are measured, and your strokes are drawn again to match. No step looks at the network's answer.",
    misreading="“It says 99%, so it is sure.” The probabilities only share 100% among the classes, and none of them "
    "is “not a digit”. A scribble can get 99% too. The nearest images in the data set are a better guide.",
)
MODES = {"plain": "Plain", "retrained": "Shuffled, read by the retrained", "original": "Shuffled, read by the original"}


def draw_page(run: Run) -> None:
    data, skip = run.data, frozenset(address.several_of("skip", ink.STEPS))
    with st.container(horizontal=True, key="drawing"):
        with st.container(width=CANVAS):
            with controls.row("source") as row:
                source = row.segments("Draw with", "source", drawing_tools.sources(data))
            drawn = drawing_tools.image_from(source, data, skip)
        beside = st.container()
    with controls.row() as row:
        mode = row.menu("Pixels", "mode", MODES, "plain" if run.recipe.shuffle == "none" else "retrained")
        dx, dy = row.slider("Nudge right", "dx", OFFSETS, 0), row.slider("Nudge down", "dy", OFFSETS, 0)
        lands = row.switch("Show it on the Embedding", "embedding")
    if mode == "retrained":
        show("stand-in", stand_in(run) and note(f"What is retrained is {stand_in(run)}."))
        reader = jobs.trained("Retrain it on shuffled images", shuffled_for(run), data)
    else:
        reader = jobs.unshuffled(run)

    if reader is None:
        with beside:
            show("live", lead("Train the network below first."))
        show("more", EXPLAINED)
        return

    recipe, node = run.recipe.unshuffled if mode == "plain" else shuffled_for(run), reading.chosen(reader)

    def read(drawn: drawing_tools.Drawn) -> Reading | None:
        return None if drawn is None else explain(reader, as_input(drawing_tools.pixels(drawn), recipe, dx, dy))

    def diagram(found: Reading | None) -> Figure:
        if found is None:
            return view(unlit(reader), drawing_tools.INVITATIONS[source])
        return view(
            diagram_of(reader, found, node),
            "Your drawing" if reader.name == run.name else f"{title(reader)}: your drawing",
        )

    found = read(drawn)
    with beside:
        show("live", diagram(found))
    if source == "pen":
        pen.follow(lambda strokes: diagram(read(ink.prepare(strokes, data, skip, CANVAS))))
    if drawn is None or found is None:
        show("more", strips.images(image_strip(run, run.recipe.plain), "It learned from images like these"), EXPLAINED)
        nearest(data, np.zeros(data.shape))  # the training images load while the visitor is still drawing
        return

    neighbours = nearest(data, as_training_image(found.image, reader.recipe, data.shape))
    show("details", neighbours.far and drawing.FAR, reading.details(reader, found))
    steps = isinstance(drawn, ink.Prepared) and drawing.steps(drawn.stages, ink.steps_for(data), skip)
    landing = lands and drawing.landing(
        scatter(reader, usual_plane(reader)), places(reader, found.image[None]), found.image
    )
    answers = [answer(other, drawing_tools.pixels(drawn), dx, dy) for other in catalog.on_same_data(run)]
    show(
        "more",
        side_by_side(steps, landing),
        side_by_side(drawing.every_network(answers), drawing.nearest(neighbours)),
        EXPLAINED,
    )


open_page(__file__, draw_page, default=lambda: DEFAULT if address.text("source") == "pad" else HANDWRITING)
