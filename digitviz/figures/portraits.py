"""One picture for each unit: its weights if it looks at pixels, or else the images that excite it most."""

from dataclasses import dataclass

from digitviz.analysis import units
from digitviz.cache import drawn, measured
from digitviz.figures.toolkit.markup import Html
from digitviz.figures.toolkit.pixels import Scale, mosaic, picture
from digitviz.run import Run


@dataclass(frozen=True)
class Look:
    """How weights are drawn."""

    own_scale: bool = False  # each tile on a colour scale of its own
    unshuffled: bool = False


PLAIN = Look()


@measured
def shared_scale(run: Run) -> Scale:
    """One scale for every tile and every epoch, so that weights can be seen to grow."""
    return Scale.for_weights(units.weight_images(run.at(run.kept)))


def has_weights(run: Run, layer: str) -> bool:
    return layer == run.model.first.name


def portraits_are(run: Run, layer: str) -> str:
    return "its weights" if has_weights(run, layer) else "the four test images that excite it most"


@drawn
def portrait(run: Run, layer: str, unit: int, look: Look = PLAIN) -> Html:
    if not has_weights(run, layer):
        selectivity = units.selectivity(run, layer)
        return picture(
            mosaic(run.test[selectivity.top[unit, :4]].images) * selectivity.by_class[:, unit].any()
        )  # or blank
    weights = units.weight_images(run)[unit : unit + 1]
    if look.unshuffled:
        weights = units.unshuffled(run, weights)
    return (Scale.for_weights(weights) if look.own_scale else shared_scale(run)).picture(weights[0])
