"""Many seeds at once: their networks are stacked, and the usual loop trains the stack as one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state
from torch.nn.functional import cross_entropy

from digitviz.analysis.statistics import Difference
from digitviz.datasets import Dataset
from digitviz.networks import Network
from digitviz.recipe import Recipe
from digitviz.run import Examples, examples, split_sizes
from digitviz.training.descent import descend, steps_per_epoch
from digitviz.training.trainer import best_epoch, build


class Stack(nn.Module):
    """Networks of one build, whose weights gain a first axis. Its input is their batches, one after another."""

    def __init__(self, networks: Sequence[Network]) -> None:
        super().__init__()
        stacked, _ = stack_module_state(list(networks))
        self.count, self.weights = len(networks), nn.ParameterList(stacked.values())
        self.apply_each = torch.vmap(
            lambda weights, images: functional_call(networks[0], dict(zip(stacked, weights, strict=True)), images)
        )

    def forward(self, images: Tensor) -> Tensor:
        return self.apply_each(list(self.weights), images.unflatten(0, (self.count, -1))).flatten(0, 1)

    @torch.no_grad()
    def evaluate(self, these: Examples) -> tuple[np.ndarray, np.ndarray]:
        """Each network's mean loss, and its number of images right."""
        parts = [self.apply_each(list(self.weights), x.expand(self.count, -1, -1, -1)) for x in these.chunks(128)]
        scores, labels = torch.cat(parts, dim=1), torch.from_numpy(these.labels).expand(self.count, -1)
        losses = cross_entropy(scores.transpose(1, 2), labels, reduction="none").mean(1)
        return losses.numpy(), (scores.argmax(2) == labels).sum(1).numpy()


def test_scores(recipe: Recipe, data: Dataset, seeds: range, tell: Callable[[float], None]) -> np.ndarray:
    """For each seed, how many test images its run reads correctly."""
    empty = build(recipe, data)
    stack = Stack([empty.initialise(seed) for seed in seeds])
    splits = {split: examples(data, recipe, split) for split in split_sizes(data, recipe)}
    validated, steps = "validation" in splits, steps_per_epoch(recipe, len(splits["train"]))
    losses, correct = [], []
    for step, _ in enumerate(descend(stack, recipe, splits["train"], seeds), start=1):
        tell(step / (steps * recipe.epochs))
        if step % steps == 0:
            losses.append(stack.evaluate(splits["validation"])[0] if validated else np.zeros(len(seeds)))
            correct.append(stack.evaluate(splits["test"])[1])
    return np.array(correct)[best_epoch(losses, validated) - 1, np.arange(len(seeds))]


@dataclass(frozen=True)
class ManySeeds:
    natural: np.ndarray  # test images right, for seeds 0, 1, 2, ...
    shuffled: np.ndarray
    difference: Difference  # shuffled − natural, in images, paired by seed


def many_seeds(
    recipe: Recipe, data: Dataset, count: int, tell: Callable[[float], None] = lambda done: None
) -> ManySeeds:
    """Train a shuffled recipe from `count` seeds, and as often without its shuffle."""
    natural = test_scores(recipe.unshuffled, data, range(count), lambda done: tell(done / 2))
    shuffled = test_scores(recipe, data, range(count), lambda done: tell((1 + done) / 2))
    return ManySeeds(natural, shuffled, Difference.of_scores(shuffled, natural))
