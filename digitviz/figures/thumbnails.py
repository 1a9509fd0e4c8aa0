"""One picture for each unit."""

from digitviz.analysis.thumbnails import Thumbnails
from digitviz.cache import drawn
from digitviz.figures.toolkit.markup import Html
from digitviz.figures.toolkit.pixels import Scale, picture


@drawn
def pictures(found: Thumbnails, own_scale: bool = False) -> list[Html]:
    if not found.are_weights:
        return [picture(image) for image in found.images]
    return [(Scale.for_weights(image) if own_scale else Scale(found.limit)).picture(image) for image in found.images]


def legend(found: Thumbnails, own_scale: bool = False) -> Html | None:
    """The colour scale of its pictures, if they have one."""
    if not found.are_weights:
        return None
    return Scale(1).legend(ends=("−", "+")) if own_scale else Scale(found.limit).legend()
