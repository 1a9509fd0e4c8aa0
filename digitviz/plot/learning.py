"""How a network learns."""

from digitviz.analysis import gradients as gradient_analysis
from digitviz.analysis.curves import MOST_RUNS, learning_curves, together
from digitviz.errors import UserError
from digitviz.figures import curves as curve_figures
from digitviz.figures import diagram as diagram_figures
from digitviz.figures import gradients as gradient_figures
from digitviz.figures.toolkit.figure import Figure
from digitviz.figures.toolkit.markup import join, side_by_side
from digitviz.learning import questions
from digitviz.learning import step as slow_motion
from digitviz.learning.figures import questions as question_figures
from digitviz.learning.figures import step as step_figures
from digitviz.plot.arguments import choose, current, index, layer_named
from digitviz.recipe import Recipe
from digitviz.run import Run


def curves(run: Run) -> Figure:
    """Accuracy and loss through the training."""
    return curve_figures.learning(learning_curves(_with_history(run)))


def runs(*runs: Run) -> Figure:
    """The curves of up to four runs on shared axes, named by what differs."""
    if not 1 <= len(runs) <= MOST_RUNS:
        raise UserError(f"Shared axes take from 1 to {MOST_RUNS} runs, not {len(runs)}.")
    return curve_figures.together(together(*map(_with_history, runs)))


def gradients(run: Run) -> Figure:
    """The size of each layer's gradient and the loss in every step, and the spread of the weights."""
    run = current(run)
    if (found := gradient_analysis.gradients(run)) is None:
        raise UserError(f"{run.name} has no record of its steps. Only a network that digitviz trained has one.")
    sizes, losses = gradient_figures.sizes(found), gradient_figures.losses(found)
    failure = gradient_figures.diagnosis(gradient_analysis.diagnosis(run))
    return Figure(join(side_by_side(sizes, losses), gradient_figures.spreads(found), failure), sizes.rows)


def step(run: Run, example: int = 0, *, rate: float | None = None, steps: int = 0, layer: str | None = None) -> Figure:
    """One step of SGD on one of 100 training images, after so many `steps` on those that come before.

    It begins with the run's weights, so `run.at(0)` gives the first step. Its data is the losses after it, by rate.
    """
    run = current(run)
    rate = slow_motion.usual_rate(run) if rate is None else Recipe(rate=rate).rate
    start = slow_motion.Start(index("example", example, len(slow_motion.sample(run))), rate)
    at = run, start, index("steps", steps, slow_motion.MOST_STEPS)
    if slow_motion.within_bounds(*at) < steps:
        raise UserError(f"At a rate of {rate:g}, the loss runs out of bounds before that step is over.")
    now, units = slow_motion.step(*at), slow_motion.unit_gradients(*at, layer_named(run, layer), None)
    back = diagram_figures.view(slow_motion.diagram(*at, "Back", None), f"Image {now.example}")
    rates = step_figures.rates(slow_motion.outcome(*at))
    weights = units and side_by_side(step_figures.gradients(units), step_figures.update(units))
    return Figure(join(back, weights, side_by_side(step_figures.errors(now), rates)), rates.rows)


def question(name: str, seed: int = 0) -> Figure:
    """An experiment on the 8×8 digits: "memorise", "overfit", "dropout", "data", "augment" or "zero". It trains."""
    found = questions.answer(choose("name", name, questions.QUESTIONS), index("seed", seed, questions.SEED_LIMIT))
    return question_figures.answer(found)


def _with_history(run: Run) -> Run:
    run = current(run)
    if not run.history:
        raise UserError(f"{run.name} has no curves, since its training was not recorded. See digitviz.watch.")
    return run
