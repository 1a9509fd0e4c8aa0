"""Whether a network's confidence can be trusted."""

from collections.abc import Callable

from digitviz.analysis import calibration
from digitviz.analysis.confidence import LEVELS
from digitviz.analysis.shifts import OFFSETS
from digitviz.analysis.temperature import temperature
from digitviz.errors import UserError
from digitviz.figures import calibration as figures
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import join
from digitviz.plot.arguments import choose, current, through_time
from digitviz.run import Run


def reliability(run: Run, *, dx: int = 0, tempered: bool = False) -> Figure:
    """Accuracy against confidence in ten bins, with the calibration error.

    `dx` moves the test images to the right. `tempered` divides the scores by a temperature fitted on validation images.
    """

    def draw(then: Run, dx: int, tempered: bool) -> Figure:
        found = calibration.calibration(then, dx, tempered)
        diagram = figures.reliability(found, calibration.calibration(then, 0, False))
        return Figure(join(diagram, figures.summary(found)), diagram.rows)

    return _checked(run, dx, tempered, draw)


def confident_mistakes(run: Run, *, dx: int = 0, tempered: bool = False) -> Figure:
    """The twelve mistakes of which it is surest."""

    def draw(then: Run, dx: int, tempered: bool) -> Figure:
        return figures.confident_mistakes(calibration.confident_mistakes(then, dx, tempered))

    return _checked(run, dx, tempered, draw)


def abstention(run: Run, threshold: float = calibration.FAIRLY_SURE, *, dx: int = 0, tempered: bool = False) -> Figure:
    """Mistakes against images answered, if it says "I don't know" below a confidence. `threshold` is marked."""
    level = float(choose("threshold", threshold, LEVELS))

    def draw(then: Run, dx: int, tempered: bool) -> Figure:
        return figures.abstention(calibration.abstention(calibration.calibration(then, dx, tempered), level))

    return _checked(run, dx, tempered, draw)


def _checked(run: Run, dx: int, tempered: bool, draw: Callable[[Run, int, bool], Figure]) -> Figure:
    run, dx = current(run), int(choose("dx", dx, OFFSETS))
    if tempered and temperature(run).value is None:
        raise UserError(temperature(run).verdict)
    return through_time(run, lambda then: draw(then, dx, bool(tempered)))
