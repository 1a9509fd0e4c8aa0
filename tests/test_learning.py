"""A run's trace and diagnosis, one step in slow motion, and the experiments."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

import digitviz
from digitviz import Recipe, UserError, plot
from digitviz.analysis.curves import compared, together
from digitviz.analysis.gradients import Series, diagnosis, gradients
from digitviz.learning import experiments, questions, step
from digitviz.learning.figures import questions as question_figures
from digitviz.learning.step import Start
from digitviz.store import runs
from tests.test_pages import text_of, visit, words

DIGITS, RUN = digitviz.load_data("digits"), digitviz.load("digits-mlp")


def test_the_trace_is_what_the_textbook_loop_sees():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Flatten(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10))
    pairs = torch.utils.data.TensorDataset(torch.tensor(DIGITS.images("train")), torch.tensor(DIGITS.labels["train"]))
    optimiser, seen, spread = torch.optim.SGD(model.parameters(), 0.3), [], model[1].weight.std(correction=0).item()
    for images, labels in torch.utils.data.DataLoader(pairs, 32, True, generator=torch.Generator().manual_seed(0)):
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        seen.append([loss.item(), model[1].weight.grad.norm(), model[3].weight.grad.norm()])
        optimiser.step()
    runs.save(digitviz.train(Recipe(epochs=1)), "brief")
    run = digitviz.load("brief")
    np.testing.assert_allclose(np.column_stack(run.trace[:2]), seen, rtol=1e-4)
    assert gradients(run).spreads["hidden1"] == pytest.approx((spread, model[1].weight.std(correction=0).item()), 1e-4)


def test_a_solvers_trace_ends_at_its_loss_where_the_gradient_balances_the_penalty():
    run = digitviz.train(Recipe(architecture="linear"))
    assert run.trace.losses[-1] == pytest.approx(run.history[-1].train_loss, rel=1e-3)
    assert run.trace.gradients[-1, 0] == pytest.approx(run.model.weight("output").norm().item() / 1077, rel=0.05)


def test_a_long_series_is_averaged():
    found = Series.of(np.arange(7.0), 3)
    assert (found.steps.tolist(), found.values.tolist()) == ([3, 6, 7], [1, 4, 6])


@pytest.mark.parametrize(
    ("changes", "finding"),
    [
        ({"widths": (32,) * 4, "activation": "sigmoid"}, "The gradient shrinks on its way back"),
        ({"init_scale": 0}, "hidden1 is exactly zero in every step"),
        ({"label_noise": 1}, "100% of its training labels are random"),
        ({"init_scale": 0, "activation": "sigmoid", "epochs": 1}, "have the same weights"),
        ({"rate": 1e-6}, "hardly fallen"),
        ({"rate": 8}, "the steps overshoot"),
        ({"rate": 0.003}, "still falling"),
        ({"init_scale": 30, "rate": 1e-6}, "the weights are too large"),
        ({"label_noise": 1, "train_size": 30, "epochs": 200}, "does not carry over"),
        ({"architecture": "linear", "frame": 12}, "best weights that a linear network can have"),
    ],
)
def test_a_run_that_fails_says_what_was_measured(changes, finding):
    run = digitviz.train(replace(Recipe(epochs=10), **changes))
    assert finding in " ".join(diagnosis(run)) and finding in text_of(plot.gradients(run).markup)


def test_four_sigmoid_layers_lose_the_gradient_and_a_run_that_learns_gets_no_diagnosis():
    sizes = digitviz.train(Recipe(widths=(32,) * 4, activation="sigmoid", epochs=1)).trace.gradients[0]
    assert 0.3 < sizes[-1] < 0.9 and 0.0002 < sizes[0] < 0.0006
    assert gradients(RUN) and diagnosis(RUN) == []


def test_runs_are_named_by_what_differs_and_the_oldest_gives_way():
    five = [digitviz.train(Recipe(epochs=1, seed=seed, dropout=0.5 * (seed == 4))) for seed in range(5)]
    assert compared(five[:4], five[4]) == five[1:] and compared(five[:2], five[0]) == five[:2]
    assert together(*five[:2]).names == ["seed 0", "seed 1"]
    assert together(*five[3:]).names == ["dropout 0, seed 3", "dropout 0.5, seed 4"]
    text = words(visit("/Train?runs=digits-mlp-shuffled,gone,digits-mlp"))
    assert "A: shuffle pixels" in text and "B: shuffle none" in text and "Drop B" not in text


def by_hand(weights, x, label, rate):
    """One step of a 64-32-10 network in NumPy: p − y, the first layer's gradient, and the new weights."""
    first, bias, second, last = weights
    hidden = np.maximum(first @ x + bias, 0)
    powers = np.exp(second @ hidden + last)
    error = powers / powers.sum() - np.eye(10)[label]
    back = second.T @ error * (hidden > 0)
    slopes = np.outer(back, x), back, np.outer(error, hidden), error
    return error, back, slopes[0], [old - rate * slope for old, slope in zip(weights, slopes, strict=True)]


@pytest.mark.parametrize("epoch", [0, 3])
def test_steps_are_backpropagation_by_hand(epoch):
    run, start = RUN.at(epoch), Start(98, 0.1)
    weights, these = [each.detach().double().numpy() for each in run.model.parameters()], step.sample(run)
    for steps, example in enumerate([98, 99, 0]):
        error, back, gradient, weights = by_hand(weights, these.images[example].ravel(), these.labels[example], 0.1)
        units = step.unit_gradients(run, start, steps, None, None)
        drawn = step.diagram(run, start, steps, "Back", None)
        np.testing.assert_allclose(step.step(run, start, steps).errors, error, atol=1e-5)
        np.testing.assert_allclose(drawn.columns[0].values, back, atol=1e-5)
        np.testing.assert_allclose(units.gradients.reshape(32, 64), gradient, atol=1e-5)
        np.testing.assert_allclose(units.updated.reshape(32, 64), weights[0], atol=1e-5)
        after = by_hand(weights, these.images[example].ravel(), these.labels[example], 0)[0][these.labels[example]]
        assert step.outcome(run, start, steps).after[0.1][0] == pytest.approx(-np.log(1 + after), abs=1e-4)
    assert all(each.grad is None for each in run.model.parameters())


def test_an_edge_on_the_way_back_is_its_weight_times_that_weights_gradient():
    run, start = RUN.at(0), Start(0, 0.1)
    slopes = step.backward(run.model, step.sample(run)[[0]]).weights["output.weight"]
    edges = [edge for edge in step.diagram(run, start, 0, "Back", None).edges if edge.target.layer == "output"]
    wanted = [(slopes * run.model.weight("output"))[edge.target.unit, edge.source.unit].item() for edge in edges]
    assert edges and [edge.amount for edge in edges] == pytest.approx(wanted, rel=1e-4)


@pytest.mark.parametrize("name", ["digits-mlp", "mnist-mlp"])
def test_the_usual_rate_teaches_a_new_network_and_spares_a_trained_one(name):
    trained = digitviz.load(name)
    new, old = (step.descent(run, Start(0, step.usual_rate(run)), 25).losses for run in (trained.at(0), trained))
    assert new[-1] < new[0] and old[-1] < 0.2


def test_the_usual_rate_is_that_of_the_chosen_epoch():
    assert "A useful step" in words(visit("/Train?view=step"))


def test_steps_that_diverge_end_at_the_last_sound_one():
    text = words(visit("/Train?view=step&net=mnist-cnn&moment=99&step_rate=3"))
    assert "The steps end here" in text and "The loss so far" in text and "nan" not in text


def test_a_dead_units_gradient_stays_blank():
    found = [step.unit_gradients(RUN, Start(0, 0.01), steps, None, None).gradients for steps in range(step.MOST_STEPS)]
    assert not np.any(found, axis=(0, 2, 3))[20] and np.any(found, axis=(0, 2, 3)).sum() > 20


@pytest.mark.parametrize(("rate", "word"), [(0.001, "Undershoot"), (0.1, "A useful step"), (3, "Overshoot")])
def test_the_rate_undershoots_and_overshoots(rate, word):
    assert step.outcome(RUN.at(0), Start(0, rate), 0).verdict.startswith(word)


def test_a_step_needs_no_gradient_mode_and_names_a_rate_that_diverges():
    with torch.no_grad():
        assert len(plot.step(RUN.at(2), 7, rate=0.5).data) == 2 + len(step.RATES)
    with pytest.raises(UserError, match="out of bounds"):
        plot.step(RUN.at(0), rate=1e5, steps=9)


ANSWERS = {
    "memorise": "all",
    "overfit": "rises",
    "dropout": "better",
    "data": "worse",
    "augment": "better",
    "zero": "never",
}


@pytest.mark.parametrize("name", questions.QUESTIONS)
def test_each_question_makes_its_point_on_other_seeds(name):
    found = questions.answer(name, 40)
    assert found.verdict.guess == ANSWERS[name] and ANSWERS[name] in questions.QUESTIONS[name].guesses
    assert found.verdict.words in text_of(question_figures.answer(found).markup)


def test_a_gap_that_the_seeds_or_the_images_could_explain_is_within_the_noise():
    usual = np.ones((5, 360), bool)
    two_images, one_seed, everywhere = usual.copy(), usual.copy(), usual.copy()
    two_images[:, :2], one_seed[0, :200], everywhere[:, :40] = False, False, False
    assert "within the noise" in experiments.in_words(experiments.gap(usual, two_images))
    assert "within the noise" in experiments.in_words(experiments.gap(usual, one_seed))
    assert experiments.in_words(experiments.gap(everywhere, usual)) == "a loss of 11.1 points (standard error 1.7)"
