"""Analyses against planted answers, and against the slow and obvious way."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.decomposition import PCA
from torch import nn

import digitviz
from digitviz.analysis import embedding, report, scatter, units
from digitviz.analysis.drawing import as_input, as_training_image
from digitviz.analysis.mistakes import confusion
from digitviz.analysis.reading import explain_test_image
from digitviz.analysis.responses import answers, mean_active, score
from digitviz.analysis.statistics import Difference, Score
from digitviz.analysis.unit import unit_detail
from digitviz.analysis.wording import percent
from digitviz.figures.toolkit.figure import to_csv
from digitviz.playground import shift

MLP = replace(digitviz.load("digits-mlp"))  # a copy has none of the stored measurements
CNN = digitviz.train(digitviz.Recipe(architecture="cnn", filters=(4, 6), widths=(12, 8), rate=0.1, epochs=4))


def without(run, layer, chosen):
    """A run in which some units' weights are zero."""
    weights = run.model.snapshot()
    weights[f"{layer}.weight"][list(chosen)] = weights[f"{layer}.bias"][list(chosen)] = 0
    return replace(run, model=run.model.with_weights(weights))


def by_hand(run, split="test"):
    """digits-mlp's hidden activations and scores, in NumPy."""
    w1, b1, w2, b2 = (values.detach().double().numpy() for values in run.model.parameters())
    hidden = np.maximum(run.data.images(split).reshape(-1, 64) @ w1.T + b1, 0)
    return hidden, hidden @ w2.T + b2


@pytest.mark.parametrize(("run", "layer"), [(MLP, "hidden1"), *((CNN, layer.name) for layer in CNN.model.hidden)])
def test_switching_units_off_equals_zeroing_their_weights(run, layer):
    zeroed, images = without(run, layer, (1, 3)), run.test.images
    assert np.allclose(run.without(layer, (1, 3)).predict(images), zeroed.predict(images), atol=1e-6)
    assert score(run.without(layer, (1, 3))) == score(zeroed)
    assert units.ablations(run, layer)[2, 0] == score(without(run, layer, (2,))).correct


def test_a_planted_dead_filter_is_found():
    assert 2 in units.activity(without(CNN, "conv2", [2]), "conv2").dead


@pytest.mark.parametrize("epoch", [0, 3, MLP.kept])
def test_a_layers_measurements_by_hand(epoch):
    run, labels = MLP.at(epoch), MLP.test.labels
    hidden, scores = by_hand(run)
    assert np.array_equal(answers(run), scores.argmax(1))
    assert units.activity(run, "hidden1").share == pytest.approx((by_hand(run, "train")[0] > 0).mean(0))
    assert mean_active(run, "hidden1") == pytest.approx((hidden > 0).sum(1).mean())
    found = units.selectivity(run, "hidden1")
    assert np.allclose(found.by_class, [hidden[labels == label].mean(0) for label in range(10)], atol=1e-5)
    assert np.allclose(np.take_along_axis(hidden.T, found.top, 1), -np.sort(-hidden.T)[:, : units.TOP], atol=1e-5)
    falls = hidden.mean(0)[:, None] * run.model.weight("output").numpy().T
    assert np.allclose(units.ablations(run, "hidden1")[:, 1:], falls, atol=1e-4)


def test_units_are_sorted_most_active_and_most_important_first():
    assert units.order(MLP, "hidden1", "share")[-1] == 20
    costs = [score(MLP.without("hidden1", (unit,))).correct for unit in units.order(MLP, "hidden1", "importance")]
    assert costs == sorted(costs)


@pytest.mark.parametrize(("run", "layer"), [(MLP, "hidden1"), (MLP.at(0), "output"), (CNN, "conv2"), (MLP, "pixels")])
def test_the_embedding_is_scikit_learns_pca(run, layer):
    images = torch.from_numpy(run.test.images)
    values = images if layer == "pixels" else run.model.activations(images)[layer].detach()
    ours, theirs = embedding.embed(run, layer), PCA(3, svd_solver="full")
    points = theirs.fit_transform(values.flatten(1).double().numpy())
    assert ours.variance[:3] == pytest.approx(theirs.explained_variance_ratio_, abs=1e-5)
    assert np.abs(np.abs(ours.points[:, :3]) - np.abs(points)).max() < 1e-3


def test_the_timeline_says_when_a_unit_lived():
    alive = [epoch for epoch in MLP.epochs if by_hand(MLP.at(epoch), "train")[0][:, 20].any()]
    assert 0 < len(alive) < len(MLP.epochs)
    assert unit_detail(MLP, "hidden1", 20).role.outlook.startswith(f"It was last seen active at epoch {alive[-1]}. ")


def test_the_map_of_shifts_by_hand():
    moved = np.pad(MLP.test.images, ((0, 0), (1, 0), (0, 2)))[:, :8, 2:]  # two left and one down
    right = MLP.predict(moved).argmax(1) == MLP.test.labels
    assert (
        shift.offset_map(MLP)[shift.REACH + 1, shift.REACH - 2].tolist()
        == np.bincount(MLP.test.labels[right], minlength=10).tolist()
    )


def test_precision_and_recall_are_scikit_learns():
    precision, recall, _, _ = metrics.precision_recall_fscore_support(MLP.test.labels, answers(MLP))
    assert [confusion(MLP).precision[label].share for label in range(10)] == pytest.approx(precision)
    assert [confusion(MLP).recall[label].share for label in range(10)] == pytest.approx(recall)


def test_the_contributions_and_biases_add_up_to_the_gap_in_scores():
    found = explain_test_image(MLP, int(np.flatnonzero(answers(MLP) != MLP.test.labels)[0]))
    bias = MLP.model.output.bias.tolist()
    assert found.rival == found.label != found.answer
    gap = found.scores[found.answer] - found.scores[found.rival]
    assert found.contributions.sum() + bias[found.answer] - bias[found.rival] == pytest.approx(gap, abs=1e-4)


def test_the_picture_never_flips_between_epochs():
    pictures = [embedding.embed(MLP.at(epoch), "hidden1").points for epoch in MLP.epochs]
    assert (np.sum(np.multiply(pictures[1:], pictures[:-1]), axis=1) >= 0).all()


def test_a_test_image_lands_on_its_own_point():
    landed = embedding.project(CNN, "conv2", CNN.test.images[:5])
    assert np.allclose(landed, embedding.embed(CNN, "conv2").points[:5], atol=1e-4)


def test_a_lasso():
    points = np.array([[0, 0], [1, 1], [1.9, 0.1], [3, 1]])
    assert scatter.inside(points, np.array([[0.5, -1], [2.5, 0], [1, 2]])).tolist() == [False, True, True, False]


def test_a_paired_difference_by_hand():
    found = Difference.of_answers(np.array([1, 1, 1, 0]), np.array([1, 0, 0, 0]))
    assert (found.mean, found.error, found.clear) == (0.5, pytest.approx(np.sqrt(1 / 12)), False)


@pytest.mark.parametrize("wins", [0, 1, 5, 6, 9, 60, 75])
@pytest.mark.parametrize("losses", [0, 1, 50])
def test_a_difference_on_images_is_clear_when_the_exact_test_says_so(wins, losses):
    first = np.array([True] * wins + [False] * losses + [True] * 200)
    second = np.array([False] * wins + [True] * losses + [True] * 200)
    chance = stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1
    assert Difference.of_answers(first, second).clear == (chance < 0.05)


@given(st.lists(st.integers(-3, 12), min_size=2, max_size=6))
def test_a_difference_over_seeds_is_clear_when_students_t_says_so(gaps):
    wanted = len(set(gaps)) > 1 and stats.ttest_1samp(gaps, 0).pvalue < 0.05
    assert Difference.of_scores(np.array(gaps), np.zeros(len(gaps))).clear == wanted


@pytest.mark.parametrize(("correct", "total"), [(3, 3), (0, 7), (5, 9), (349, 360), (9999, 10_000)])
def test_the_interval_is_wilsons(correct, total):
    assert Score(correct, total).interval == pytest.approx(
        stats.binomtest(correct, total).proportion_ci(method="wilson")
    )


def test_scores_in_words():
    assert str(Score(3, 3)) == "3 of 3 (100.0%, 95% interval 44% to 100%)"
    assert [percent(share, 0) for share in (0, 0.004, 0.5, 0.997, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]


@pytest.mark.parametrize("change", [{}, {"shuffle": "pixels"}, {"shuffle": "each"}, {"frame": 14, "shuffle": "rows"}])
def test_an_input_is_taken_back_to_the_image_that_it_was_made_from(change):
    image, recipe = np.zeros((8, 8), np.float32), digitviz.Recipe(**change)
    image[2:6, 3:5] = [[0.2, 1], [1, 0.4], [0.4, 1], [1, 0.2]]
    received = as_input(image, recipe, dx=2 if recipe.frame else 0)
    assert np.array_equal(as_training_image(received, recipe, (8, 8)), image)


def test_weights_after_pooling_are_drawn_at_the_pooled_size():
    run = digitviz.add_network(
        nn.Sequential(nn.AvgPool2d(2), nn.Flatten(), nn.Linear(16, 10)), "digits", untrained=True
    )
    assert units.weight_images(run).shape == (10, 4, 4)
    assert report.describe_network(run) == "a 16-10 linear network"


def test_names_stay_text_in_reports_and_csv():
    data = replace(MLP.data, fingerprint="marked", classes=tuple(f"[x](http://y) <b>{label}" for label in range(10)))
    assert r"\[x\](http\://y) \<b\>4 read as" in report.markdown(replace(MLP, data=data), None)
    assert list(csv.reader(io.StringIO(to_csv([("=1+1", "@a", -2, "a,b")])))) == [["'=1+1", "'@a", "-2", "a,b"]]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=2, max_size=30))
def test_nearest_others_are_those_of_a_full_search(points):
    points = np.array(points, float)
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.diag([np.inf] * len(points))
    assert distances[range(len(points)), scatter.nearest_others(points)] == pytest.approx(distances.min(1))
