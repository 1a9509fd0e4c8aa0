"""Many seeds at once: their networks are stacked, and the usual loop trains the stack as one."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state
from torch.nn.functional import cross_entropy

from digitviz.datasets import Dataset
from digitviz.examples import Examples, examples, split_sizes
from digitviz.networks import Network
from digitviz.recipe import Recipe
from digitviz.training.batches import steps_per_epoch
from digitviz.training.descent import descend
from digitviz.training.trainer import best_epoch, untrained


class Stack(nn.Module):
    """Networks of one build, whose weights gain a first axis. Its input is their batches, one after another."""

    def __init__(self, networks: Sequence[Network]) -> None:
        super().__init__()
        parameters, buffers = stack_module_state(list(networks))
        self.networks, self.weights = networks, nn.ParameterList(parameters.values())
        self.state = dict(zip(parameters, self.weights, strict=True)) | buffers

    def each(self, images: Tensor) -> Tensor:
        """From (networks, n, height, width) to (networks, n, classes)."""
        one = self.networks[0].train(self.training)
        if any(isinstance(part, nn.RNNBase | nn.RNNCellBase) for part in one.modules()):  # which vmap cannot batch
            states = [{name: values[place] for name, values in self.state.items()} for place in range(len(images))]
            return torch.stack([functional_call(one, state, x) for state, x in zip(states, images, strict=True)])
        return torch.vmap(lambda state, x: functional_call(one, state, x), randomness="different")(self.state, images)

    def forward(self, images: Tensor) -> Tensor:
        count = len(self.networks)
        scores = self.each(images.unflatten(0, (count, -1))).flatten(0, 1)
        scores.register_hook(lambda gradient: gradient * count)  # each network's is then that of its own mean loss
        return scores

    @torch.no_grad()
    def evaluate(self, these: Examples) -> tuple[np.ndarray, np.ndarray]:
        """Each network's mean loss, and whether it reads each image: (networks,) and (networks, n)."""
        count = len(self.eval().networks)
        scores = torch.cat([self.each(x.expand(count, -1, -1, -1)) for x in these.chunks(128)], dim=1)
        labels = torch.from_numpy(these.labels).expand(count, -1)
        losses = cross_entropy(scores.transpose(1, 2), labels, reduction="none").mean(1)
        return losses.numpy(), (scores.argmax(2) == labels).numpy()


def epochs(recipe: Recipe, data: Dataset, seeds: range, tell: Callable[[float], None]) -> Iterator[Stack]:
    """Train a network for each seed, and yield their stack before the first epoch and after each."""
    stack, train = Stack([untrained(recipe, data, seed) for seed in seeds]), examples(data, recipe, "train")
    steps = steps_per_epoch(recipe, len(train))
    yield stack
    for step, _ in enumerate(descend(stack, recipe, train, seeds), start=1):
        tell(step / (steps * recipe.epochs))
        if step % steps == 0:
            yield stack


def test_scores(recipe: Recipe, data: Dataset, seeds: range, tell: Callable[[float], None]) -> np.ndarray:
    """For each seed, how many test images its run reads correctly."""
    test = examples(data, recipe, "test")
    validation = examples(data, recipe, "validation") if "validation" in split_sizes(data, recipe) else None
    losses, correct = [], []
    for stack in islice(epochs(recipe, data, seeds, tell), 1, None):
        losses.append(stack.evaluate(validation)[0] if validation else np.zeros(len(seeds)))
        correct.append(stack.evaluate(test)[1].sum(1))
    return np.array(correct)[best_epoch(losses, bool(validation)) - 1, np.arange(len(seeds))]
