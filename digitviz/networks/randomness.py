"""torch's layers draw from one generator, which all threads share. Here each user of it gets a stream of their own."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import numpy as np
import torch

_turn = Lock()


class RandomNumbers:
    """Inside `with`, torch draws as after `manual_seed(seed)`, and goes on from where the last `with` left off."""

    def __init__(self, seed: int) -> None:
        self.state = torch.Generator().manual_seed(seed).get_state()

    def __enter__(self) -> None:
        _turn.acquire()
        self._swap()

    def __exit__(self, *_: object) -> None:
        self._swap()
        _turn.release()

    def _swap(self) -> None:
        others = torch.get_rng_state()
        torch.set_rng_state(self.state)
        self.state = others


@contextmanager
def seeded() -> Iterator[None]:
    """For running a user's code: torch, NumPy and Python draw from seed 0, and afterwards go on as if they had not."""
    states = torch.get_rng_state(), np.random.get_state(), random.getstate()
    torch.default_generator.manual_seed(0)
    np.random.seed(0)
    random.seed(0)
    try:
        yield
    finally:
        torch.set_rng_state(states[0])
        np.random.set_state(states[1])
        random.setstate(states[2])
