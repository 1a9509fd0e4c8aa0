"""Where a layer puts the test images."""

from collections.abc import Iterable
from dataclasses import replace

from digitviz.analysis import scatter
from digitviz.analysis.embedding import COMPONENTS, layers_of, usual_layer
from digitviz.analysis.layer_neighbours import layer_neighbours
from digitviz.analysis.tsne import tsne as find_tsne
from digitviz.figures import embedding as embedding_figures
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import join
from digitviz.plot.arguments import choose, current, index, indices, through_time
from digitviz.run import Run


def embedding(
    run: Run,
    layer: str | None = None,
    *,
    x: int = 1,
    y: int = 2,
    classes: Iterable[int] = (),
    mistakes: bool = False,
) -> Figure:
    """The test images on principal components `x` and `y` of a layer: by default the last hidden one, or "pixels".

    `classes` picks some out, and `mistakes` rings the misread.
    """
    run = current(run)
    name = choose("layer", usual_layer(run) if layer is None else layer, layers_of(run))
    plane = scatter.Plane(name, *(choose("A component", axis, range(1, COMPONENTS + 1)) - 1 for axis in (x, y)))
    marks = embedding_figures.Marks(indices("A class", classes, len(run.data.classes)), mistakes)
    figure = through_time(run, lambda then: embedding_figures.scatter(scatter.scatter(then, plane), marks))
    if name == "pixels" and not mistakes:  # training changes nothing in it
        figure = replace(figure, timeline=None)
    return replace(figure, rows=embedding_figures.points(scatter.scatter(run, plane)))


def tsne(run: Run, layer: str | None = None, *, classes: Iterable[int] = (), mistakes: bool = False) -> Figure:
    """The same by t-SNE, for at most 2,000 of the test images. Unless it came with the run, it takes some seconds."""
    run = current(run)
    name = choose("layer", usual_layer(run) if layer is None else layer, layers_of(run))
    marks = embedding_figures.Marks(indices("A class", classes, len(run.data.classes)), mistakes)
    found = scatter.scatter(run, scatter.Plane(name), find_tsne(run, name))
    shown = join(embedding_figures.scatter(found, marks), embedding_figures.summary(found))
    return Figure(shown, embedding_figures.points(found))


def neighbours(run: Run, image: int, layer: str | None = None) -> Figure:
    """A test image's ten nearest others in all of a layer's dimensions, and where they lie on its first components."""
    run = current(run)
    found = scatter.scatter(
        run, scatter.Plane(choose("layer", usual_layer(run) if layer is None else layer, layers_of(run)))
    )
    near = layer_neighbours(run, found, index("image", image, len(run.test)))
    images = embedding_figures.neighbours(near)
    return Figure(join(images, embedding_figures.scatter(found, embedding_figures.Marks(), near=near)), images.rows)
