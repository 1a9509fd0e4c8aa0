"""How a network learns."""

from digitviz.analysis.curves import learning_curves
from digitviz.errors import UserError
from digitviz.figures import curves as curve_figures
from digitviz.figures.toolkit.figure import Figure
from digitviz.plot.arguments import current
from digitviz.run import Run


def curves(run: Run) -> Figure:
    """Accuracy and loss through the training."""
    run = current(run)
    if not run.history:
        raise UserError(f"{run.name} has no curves, since its training was not recorded. See digitviz.watch.")
    return curve_figures.learning(learning_curves(run))
