"""Attacks on many test images: accuracy against epsilon, and whether what fools one network fools another."""

import hashlib
import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import torch

from digitviz.analysis.attacks import STEPS, attack, with_noise
from digitviz.analysis.responses import read_as
from digitviz.analysis.statistics import Score
from digitviz.analysis.subject import subject
from digitviz.cache import Cache, Record, is_stored, measured, recorded, stored
from digitviz.datasets import Dataset
from digitviz.errors import UserError
from digitviz.examples import Examples
from digitviz.networks.cost import cost_of
from digitviz.recipe import SHIPPED
from digitviz.relatives import arranged_like
from digitviz.run import Run
from digitviz.server.limits import MOST_WORK
from digitviz.store import runs

EPSILONS = (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
IMAGES = 1000
MOST_NETWORKS = 4
NOISE = "noise"  # stands in for a method of attack

_latest = Cache(megabytes=8)  # a set of attacked images, for as long as the networks take turns to read it


class Robustness(Record):
    method: str
    images: str  # which ones, in words
    epsilons: tuple[float, ...]
    networks: list[str]  # their titles
    scores: list[list[Score]]  # [network][epsilon], each under its own attack
    chosen: int  # the network whose score with noise is given
    noisy: list[Score]

    def score_at(self, epsilon: float) -> Score:
        """The chosen network's."""
        return self.scores[self.chosen][self.epsilons.index(epsilon)]

    @property
    def remark(self) -> str:
        if self.scores[self.chosen][-1].correct < self.noisy[-1].correct:
            return ""
        return "The attack does no better than noise, so its gradient is no guide. That does not make it safe."


class Transfer(Record):
    method: str
    images: str
    epsilon: float
    networks: list[str]
    chosen: int
    # [attacked][reader]: of the images that both read, and on which the attack worked, those that fool the reader too
    shares: list[list[Score]]


@recorded
def robustness(run: Run, method: str, *networks: Run) -> Robustness:
    def scores(each: Run, how: str) -> list[Score]:
        return [Score(right, len(_sample(each))) for right, _, _ in attack_counts(each, how, reader_of(each)).tolist()]

    curves = [scores(each, method) for each in networks]
    return Robustness(
        method, _sample_name(run), EPSILONS, _titles(networks), curves, networks.index(run), scores(run, NOISE)
    )


@recorded
def transfer(run: Run, method: str, epsilon: float, *networks: Run) -> Transfer:
    def share(attacked: Run, other: Run) -> Score:
        if epsilon in EPSILONS and is_stored(attack_counts, attacked, method, reader_of(other)):
            _, worked, carried = attack_counts(attacked, method, reader_of(other))[EPSILONS.index(epsilon)]
        else:
            _, worked, carried = _counts(attacked, method, epsilon, other)
        return Score(int(carried), int(worked))

    shares = [[share(attacked, other) for other in networks] for attacked in networks]
    return Transfer(method, _sample_name(run), epsilon, _titles(networks), networks.index(run), shares)


def _titles(networks: Sequence[Run]) -> list[str]:
    titles = [subject(each).full_title for each in networks]
    return [title if titles.count(title) == 1 else f"{title} ({place})" for place, title in enumerate(titles, start=1)]


def compared(run: Run, alike: Sequence[Run]) -> list[Run]:
    """The run among the shipped networks that get the same images, or if there are none, among a few others."""
    shipped = [other for name in SHIPPED for other in alike if other.name == name]
    if run.cache_key in [other.cache_key for other in shipped]:
        return [run if other.cache_key == run.cache_key else other for other in shipped]
    others = shipped or [other for other in alike if other.cache_key != run.cache_key]
    return [*others[: MOST_NETWORKS - 1], run]


def among_shipped(run: Run) -> list[Run]:
    """`compared`, where there is no dashboard to say which networks are alike."""
    return compared(run, _shipped_alike(run))


def _shipped_alike(run: Run) -> list[Run]:
    found = []
    for name, recipe in SHIPPED.items():
        if recipe.data == run.data.name and arranged_like(recipe, run.recipe) == recipe:
            with suppress(UserError):  # during a rebuild, one may be missing or out of date
                found.append(runs.load(name))
    return [other for other in found if other.data.fingerprint == run.data.fingerprint]


@recorded
def _stride(data: Dataset) -> int:
    """The first test images serve, unless they miss a class, as in a data set that is sorted."""
    labels = data.labels["test"]
    return 1 if set(labels[:IMAGES]) == set(labels) else math.ceil(len(labels) / IMAGES)


def _sample(run: Run) -> Examples:
    return run.test[:: _stride(run.data)][:IMAGES]


def _sample_name(run: Run) -> str:
    count = len(_sample(run))
    if count == len(run.test):
        return f"all {count:,} test images"
    return f"the first {count:,} test images" if _stride(run.data) == 1 else f"{count:,} evenly spaced test images"


@dataclass(frozen=True)
class Reader:
    """A network that reads another's attacked images. What is stored knows it by its weights, never by its name."""

    run: Run = field(compare=False)
    digest: str

    def __str__(self) -> str:
        return self.digest

    @property
    def cache_key(self) -> str:
        return self.digest


def reader_of(run: Run) -> Reader:
    return Reader(run, _digest(run))


@measured
def _digest(run: Run) -> str:
    digest = hashlib.sha256(json.dumps([run.model.blueprint, run.model.off], sort_keys=True, default=int).encode())
    for _, weights in sorted(run.model.state_dict().items()):
        digest.update(weights.numpy().tobytes())
    return digest.hexdigest()[:16]


@stored(version=1)
def attack_counts(run: Run, method: str, reader: Reader) -> np.ndarray:
    """(epsilons, 3): see _counts."""
    return np.array([_counts(run, method, epsilon, reader.run) for epsilon in EPSILONS])


@measured
def _counts(run: Run, method: str, epsilon: float, reader: Run) -> tuple[int, int, int]:
    """Attack the run. How many images does the reader still get right? Of those that both got right before, how many
    now fool the run? And how many of those fool the reader too?
    """
    right = _right(run, method, epsilon, reader)
    worked = _right(run, method, 0, run) & _right(run, method, 0, reader) & ~_right(run, method, epsilon, run)
    return int(right.sum()), int(worked.sum()), int((worked & ~right).sum())


@measured
def _right(run: Run, method: str, epsilon: float, reader: Run) -> np.ndarray:
    these = _sample(run)
    changed = Examples(_changed(run, method, epsilon), these.labels, 1) if epsilon else these
    return read_as(changed, reader.model) == these.labels


@_latest
def _changed(run: Run, method: str, epsilon: float) -> np.ndarray:
    these = _sample(run)
    if method == NOISE:
        return with_noise(these.images, epsilon)
    return attack(run.model, these.images, these.labels, epsilon, STEPS[method])


type Task = tuple[Run, str, list[Run]]  # a network, how its images are changed, and who reads them


def _missing(attacked: Sequence[Run], method: str, readers: Sequence[Run]) -> list[Task]:
    wanted = [task for run in attacked for task in ((run, NOISE, [run]), (run, method, readers))]
    missing = [
        (run, how, [each for each in among if not is_stored(attack_counts, run, how, reader_of(each))])
        for run, how, among in wanted
    ]
    return [(run, how, among) for run, how, among in missing if among]


def is_measured(networks: Sequence[Run], method: str) -> bool:
    return not _missing(networks, method, networks)


def measure(networks: Sequence[Run], method: str, tell: Callable[[float], None]) -> None:
    """All that `robustness` and `transfer` need, with word of its progress."""
    _measure(_missing(networks, method, networks), tell)


def measure_attacks(run: Run) -> None:
    """A shipped network's part of that, for every method."""
    readers = [run, *(other for other in _shipped_alike(run) if other.recipe != run.recipe)]
    for method in STEPS:
        _measure(_missing([run], method, readers), lambda done: None)


def _measure(tasks: list[Task], tell: Callable[[float], None]) -> None:
    for done, ((run, how, readers), epsilon) in enumerate(product(tasks, EPSILONS)):
        tell(done / (len(tasks) * len(EPSILONS)))
        for reader in readers:
            _counts(run, how, epsilon, reader)
    for run, how, readers in tasks:
        for reader in readers:
            attack_counts(run, how, reader_of(reader))


def admit(networks: Sequence[Run], method: str) -> None:
    """Refuse to `measure` in a browser's job, if that is too long. A step is a pass forwards and a pass back."""
    work = sum(
        (2 * STEPS.get(how, 0) * _multiply_adds(run) + sum(map(_multiply_adds, readers))) * len(_sample(run))
        for run, how, readers in _missing(networks, method, networks)
    )
    if work * len(EPSILONS) > MOST_WORK:
        raise UserError(
            f"The browser's limit is {MOST_WORK / 1e9:,.0f} billion multiply-adds in one job, and these attacks need "
            f'more. Python has no limit: digitviz.plot.robustness(run, method="{method}")'
        )


@measured
def _multiply_adds(run: Run) -> int:
    return cost_of(run.model, torch.zeros(1, 1, *run.model.shape)).multiply_adds
