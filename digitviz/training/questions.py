"""Experiments to start with one click. Each changes the default recipe to answer one question."""

from typing import Any

QUESTIONS: dict[str, dict[str, Any]] = {
    "Can a rate kill units?": {"rate": 2.0},
    "And a rate far too small?": {"rate": 0.003},
    "Are two units enough?": {"widths": (2,)},
    "Can four sigmoid layers learn?": {"widths": (32, 32, 32, 32), "activation": "sigmoid"},
    "Does weight decay tidy the weights?": {"weight_decay": 0.01},
}
