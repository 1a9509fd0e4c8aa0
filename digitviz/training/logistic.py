"""The linear network has a single best set of weights, so it is solved for, not descended to."""

import math
from collections.abc import Callable

import numpy as np
import torch
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits
from torch.nn.functional import one_hot

from digitviz.examples import Examples
from digitviz.networks import Weights

MOST_PASSES = 500
TOLERANCE = 1e-6  # stop at a pass that gains less than this: nearer the optimum than scikit-learn's default gets
ROWS = 500  # images at a time, so that they stay in the processor's cache
# Two rough guesses at the objective's shape. They decide how soon the optimum is found, never where it is.
CURVATURE = 0.01  # p (1 − p) for a typical class and image
BIAS_STRIDE = 10.0


def solve(train: Examples, classes: int, c: float, after_pass: Callable[[Weights, float, float], None]) -> None:
    """Minimise scikit-learn's objective, mean cross-entropy + |W|² / (2 c n), with L-BFGS from zero weights.

    `after_pass` gets the weights, their mean cross-entropy, and the size of its gradient for W.

    Neighbouring pixels rise and fall together, which makes the objective a narrow valley. The search therefore runs
    in coordinates where the pixels are centred and whitened: the optimum is the same, and far fewer passes away.
    """
    penalty = 1 / (c * len(train))
    sample = torch.from_numpy(train[:: math.ceil(len(train) / 4000)].images).flatten(1)
    mean = sample.mean(0)
    curvature = CURVATURE * (sample - mean).T @ (sample - mean) / len(sample) + (penalty + 1e-6) * torch.eye(len(mean))
    whiten = torch.linalg.solve_triangular(torch.linalg.cholesky(curvature), torch.eye(len(mean)), upper=False)
    labels = torch.from_numpy(train.labels).split(ROWS)
    truth = [one_hot(part, classes).T.float() for part in labels]
    latest = [0.0, 0.0]

    def weights_at(point: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        rows = torch.tensor(point, dtype=torch.float32).view(classes, -1)
        weight = rows[:, 1:] @ whiten
        return weight, rows[:, 0] * BIAS_STRIDE - weight @ mean

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weight, bias = weights_at(point)
        loss, by_weight, by_bias = 0.0, torch.zeros_like(weight), torch.zeros_like(bias)
        for pixels, wanted in zip(torch.from_numpy(train.pixels).split(ROWS), truth, strict=True):
            x = pixels.flatten(1).float()  # (rows, pixels)
            logs = torch.addmm(bias[:, None], weight, x.T, alpha=1 / train.peak).log_softmax(0)  # (classes, rows)
            loss -= torch.vdot(logs.flatten(), wanted.flatten()).item()
            error = logs.exp_().sub_(wanted)
            by_weight.addmm_(error, x, alpha=1 / train.peak)
            by_bias += error.sum(1)
        latest[:] = loss / len(train), by_weight.norm().item() / len(train)
        by_bias /= len(train)
        by_weight = by_weight / len(train) + penalty * weight - torch.outer(by_bias, mean)
        gradient = torch.column_stack([by_bias * BIAS_STRIDE, by_weight @ whiten.T])
        value = loss / len(train) + penalty / 2 * weight.double().square().sum().item()
        return value, gradient.double().numpy().ravel()

    def report(point: np.ndarray) -> None:
        after_pass(dict(zip(("output.weight", "output.bias"), weights_at(point), strict=True)), *latest)

    start = np.zeros(classes * (1 + len(mean)))
    options = {"maxiter": MOST_PASSES, "ftol": TOLERANCE, "gtol": 0, "maxcor": 20}
    with threadpool_limits(1, "blas"):  # or SciPy's idle threads spin on the cores that torch needs
        minimize(objective, start, jac=True, method="L-BFGS-B", callback=report, options=options)
