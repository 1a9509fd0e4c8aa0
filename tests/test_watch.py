"""Watching changes nothing in a training loop, and its run is true of every recorded state."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, TensorDataset

import digitviz
from digitviz import UserError
from digitviz.analysis.responses import score
from digitviz.own.states import States
from tests.models import MODELS
from tests.test_from_model import TRAIN, X, Y, random_state
from tests.test_import_networks_models import trained_on

IMAGES, LABELS = map(torch.tensor, TRAIN)


def make():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Flatten(), nn.Linear(64, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(), nn.Linear(16, 10)
    )


def learn(model, steps=5, rate=0.3):
    optimiser = torch.optim.SGD(model.train().parameters(), rate)
    for rows in torch.randint(len(LABELS), (steps, 64)):
        optimiser.zero_grad()
        cross_entropy(model(IMAGES[rows, None]), LABELS[rows]).backward()
        optimiser.step()


def watched(data="digits", steps=(10, 20, 50)):
    log = digitviz.watch(model := make(), data)
    for before, step in zip((0, *steps), steps, strict=False):
        learn(model, step - before)
        log.record(step=step)
    return log


def test_training_is_the_same_to_the_bit_with_and_without_it():
    def train(watching):
        np.random.seed(1)
        model, loader = make(), DataLoader(TensorDataset(IMAGES, LABELS), 200, shuffle=True)
        model[3].eval()
        model[1].register_forward_hook(lambda module, inputs, output: output * 2)
        optimiser = torch.optim.Adam(model.parameters())
        log = watching and digitviz.watch(model, (loader, (X, Y)))
        for epoch in range(2):
            for images, labels in loader:
                optimiser.zero_grad()
                cross_entropy(model(images), labels).backward()
                if log:
                    log.record()
                optimiser.step()
            if log and epoch == 0:
                log.record()
                assert log.run.history
        tensors = [*model.state_dict().values(), *(weights.grad for weights in model.parameters())]
        modes = [(module.training, len(module._forward_hooks)) for module in model.modules()]
        return [values.tolist() for values in tensors], modes, random_state()[:3]

    assert train(watching=True) == train(watching=False)


@pytest.mark.parametrize("name", ["ours", "residual", "lstm", "unrolled", "vit"])
def test_every_recorded_state_answers_as_the_model_did(name):
    model = make() if name == "ours" else MODELS[name]()
    log, then = digitviz.watch(model, (TRAIN, (X, Y))), [copy.deepcopy(model).eval()]
    for epoch in (1, 2):
        learn(model, rate=0.1)
        log.record(epoch=epoch)
        then.append(copy.deepcopy(model).eval())
    run = log.run
    learn(model)
    assert (run.clock, run.epochs, run.kept, run.current()) == ("epoch", [0, 1, 2], 2, run)
    for row, old in zip(run.history, then, strict=True):
        scores = old(X[:, None]).detach()
        np.testing.assert_allclose(run.at(row.number).predict(X.numpy()), scores.softmax(1), atol=1e-4)
        assert row.watched_loss == pytest.approx(cross_entropy(scores, Y).item(), abs=1e-4)
        assert row.train_loss == pytest.approx(cross_entropy(old(IMAGES[:, None]), LABELS).item(), abs=1e-4)


def test_memory_is_bounded_and_the_whole_of_training_is_covered():
    states = States({"weight": (weight := torch.zeros(2**14))}, most=64, megabytes=1)
    for number in range(1, 20_001):
        with torch.inference_mode(number % 2 == 0):
            states.add(number, {"weight": weight.fill_(number)})
        assert len(states) <= 16
    assert [state["weight"][0] for state in states.values()] == list(states)
    roots = np.sqrt(list(states))
    assert (min(states), max(states), len(states)) == (0, 20_000, 16)
    assert np.diff(roots).max() < 2.5 * np.diff(roots).mean()
    run = watched(steps=range(1, 201)).run
    assert (len(run.history) <= 64, len(run.epochs) <= 21, run.epochs[0], run.kept) == (True, True, 0, 200)


def test_before_any_record_the_run_is_the_model_as_it_was_watched():
    log = digitviz.watch(trained_on(1, 0), "digits", name="first")
    assert (log.run.epochs, score(log.run).correct) == ([0], 349)
    log.record()
    assert repr(log).startswith("Log of first on digits, up to record 1.")
    assert repr(log.run).endswith("Curves to record 1, of which 1 is kept. Timeline: 0, 1")


def test_training_after_the_last_record_is_warned_of_and_left_out():
    log = watched()
    wanted = log.model.eval()(X).softmax(1).detach()
    learn(log.model)
    with pytest.warns(UserWarning, match="changed since step 50"):
        np.testing.assert_allclose(log.run.predict(X.numpy()), wanted, atol=1e-5)


class Unregistered(nn.Module):
    def __init__(self):
        super().__init__()
        self.plain, self.squash, self.output = [nn.Linear(64, 16)], nn.ReLU(), nn.Linear(16, 10)

    def forward(self, images):
        return self.output(self.squash(self.plain[0](images.flatten(1))))


@pytest.mark.parametrize(
    "change", [lambda model: model.plain[0].weight.data.mul_(2), lambda model: setattr(model, "squash", nn.Tanh())]
)
def test_a_past_that_the_records_do_not_hold_is_not_made_up(change):
    with torch.autocast("cpu"):
        log = digitviz.watch(model := Unregistered(), "digits")
    learn(model)
    log.record()
    assert log.run.epochs == [0, 1]
    change(model)
    log.record()
    with pytest.raises(UserError, match="other than the model's parameters"):
        score(log.run)


def test_another_default_dtype_is_named_and_costs_no_records():
    torch.set_default_dtype(torch.float64)
    try:
        log = digitviz.watch(model := make(), "digits")
        log.record()
        for open_up in (lambda: log.run, lambda: digitviz.load("digits-mlp")):
            with pytest.raises(UserError, match="set_default_dtype"):
                open_up()
    finally:
        torch.set_default_dtype(torch.float32)
    assert score(log.run).correct == (model.eval()(X.double()).argmax(1) == Y).sum()


def test_a_run_ends_where_training_diverged():
    log = watched()
    learn(log.model, rate=1e30)
    log.record(step=55)
    with pytest.warns(UserWarning, match="diverged after step 50"):
        run = log.run
    assert (run.epochs, np.isfinite(run.history).all(), "diverged" in run.origin) == ([0, 10, 20, 50], True, True)


def test_a_forgotten_scaling_can_be_given_afterwards():
    log = digitviz.watch(trained_on(255, 0), "digits")
    log.record(epoch=1)
    with pytest.raises(UserError, match=r"With scaling 0-255 .* set log\.scaling"):
        score(log.run)
    log.scaling = "0-255"
    assert score(log.run.at(0)).correct == 349
    log.scaling = "0-1"
    with pytest.warns(UserWarning, match=r"With scaling 0-255 .* set log\.scaling"):
        score(log.run)


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ({"step": 50}, r"already at step 50.*step=step \+ 1"),
        ({"epoch": 60}, "counts steps"),
        ({}, "counts steps"),
        ({"step": 60.5}, "whole number"),
        ({"step": 60, "epoch": 1}, "not both"),
    ],
)
def test_a_record_that_would_be_labelled_falsely_is_refused(when, message):
    learn((log := watched()).model)
    with pytest.raises(UserError, match=message):
        log.record(**when)


def test_what_cannot_be_watched_is_refused_at_once():
    for model, message in [(nn.LazyLinear(10), "lazy"), (nn.Linear(64, 3), "3 outputs"), (None, "torch module")]:
        with pytest.raises(UserError, match=message):
            digitviz.watch(model, "digits")
    log = watched()
    log.model[-1] = nn.Linear(16, 2)
    with pytest.raises(UserError, match="layers have changed"):
        log.record(step=60)
