"""torch's layers draw from one generator, which all threads share. Here each user of it gets a stream of their own."""

from threading import Lock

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
