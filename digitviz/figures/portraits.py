"""One picture for each unit: its weights if it looks at pixels, or else the images that excite it most."""

from dataclasses import dataclass

from digitviz.analysis import units
from digitviz.figures.markup import Html
from digitviz.figures.pixels import Scale, mosaic, picture
from digitviz.memo import drawn, measured
from digitviz.run import Run


@dataclass(frozen=True)
class Look:
    """How weights are drawn."""

    epoch: int
    own_scale: bool = False  # each tile on a colour scale of its own
    unshuffled: bool = False


@measured
def shared_scale(run: Run) -> Scale:
    """One scale for every tile and every epoch, so that weights can be seen to grow."""
    return Scale.for_weights(units.weight_images(run, run.kept))


def has_weights(run: Run, layer: str) -> bool:
    return layer == run.model.first.name


def portraits_are(run: Run, layer: str) -> str:
    return "its weights" if has_weights(run, layer) else "the four test images that excite it most"


@drawn
def portrait(run: Run, layer: str, unit: int, look: Look | None = None) -> Html:
    if not has_weights(run, layer):
        tuning = units.tuning(run, layer)
        return picture(mosaic(run.test[tuning.top[unit, :4]].images) * tuning.by_class[:, unit].any())  # or blank
    look = look or Look(run.kept)
    weights = units.weight_images(run, look.epoch)[unit : unit + 1]
    if look.unshuffled:
        weights = units.unshuffled(run, weights)
    return (Scale.for_weights(weights) if look.own_scale else shared_scale(run)).picture(weights[0])
