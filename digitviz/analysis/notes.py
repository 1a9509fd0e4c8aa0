"""Slow measurements travel with a run, so that a shipped network's pages never wait for them."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec

import numpy as np

from digitviz.memo import measured
from digitviz.run import Run

Details = ParamSpec("Details")
Measurement = Callable[Concatenate[Run, Details], np.ndarray]


def noted(measure: Measurement[Details]) -> Measurement[Details]:
    """Keep a measurement's result in `run.notes`, which the store saves beside the weights."""
    shared = measured(measure)

    @wraps(measure)
    def look_up(run: Run, /, *args: Details.args, **named: Details.kwargs) -> np.ndarray:
        key = _key(measure, *args, *named.values())
        if key not in run.notes:
            run.notes[key] = shared(run, *args, **named)
        return run.notes[key]

    return look_up


def is_noted(run: Run, measure: Callable[..., np.ndarray], *details: Hashable) -> bool:
    return _key(measure, *details) in run.notes


def _key(measure: Callable[..., np.ndarray], *details: Hashable) -> str:
    return "/".join(map(str, (measure.__name__, *details)))
