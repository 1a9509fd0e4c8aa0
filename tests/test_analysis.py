"""Analyses against planted answers, and against the slow and obvious way."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from torch import nn

import digitviz
from digitviz import memo
from digitviz.analysis import embedding, report, units
from digitviz.analysis.mistakes import confusion
from digitviz.analysis.reading import explain_test_image
from digitviz.analysis.responses import answers, score
from digitviz.analysis.statistics import Difference
from digitviz.figures.markup import to_csv

MLP = digitviz.load("digits-mlp")
CNN = digitviz.train(digitviz.Recipe(architecture="cnn", filters=(4, 6), widths=(12, 8), rate=0.1, epochs=4))


def without(run, layer, chosen):
    """A run in which some units' weights are zero."""
    weights = run.model.snapshot()
    weights[f"{layer}.weight"][list(chosen)] = weights[f"{layer}.bias"][list(chosen)] = 0
    return replace(run, model=run.model.with_weights(weights), notes={})


@pytest.mark.parametrize(("run", "layer"), [(MLP, "hidden1"), *((CNN, layer.name) for layer in CNN.model.hidden)])
def test_switching_units_off_equals_zeroing_their_weights(run, layer):
    assert units.score_without(run, layer, (1, 3)) == score(without(run, layer, (1, 3)))
    assert units.absences(run, layer)[2, 0] == score(without(run, layer, (2,))).correct


def test_a_planted_dead_filter_is_found():
    assert 2 in units.activity(without(CNN, "conv2", [2]), "conv2", CNN.kept).dead


def test_the_timeline_says_when_a_unit_died():
    last = units.last_alive(MLP, "hidden1", 20)
    active = [
        (MLP.model_at(epoch).activations(torch.tensor(MLP.data.images("train")))["hidden1"][:, 20] > 0).any()
        for epoch in (last, last + 1)
    ]
    assert active == [True, False]


def test_precision_and_recall_are_scikit_learns():
    precision, recall, _, _ = metrics.precision_recall_fscore_support(MLP.test.labels, answers(MLP))
    assert [confusion(MLP).precision(label).share for label in range(10)] == pytest.approx(precision)
    assert [confusion(MLP).recall(label).share for label in range(10)] == pytest.approx(recall)


def test_the_pushes_and_biases_add_up_to_the_gap_in_scores():
    found = explain_test_image(MLP, int(np.flatnonzero(answers(MLP) != MLP.test.labels)[0]))
    bias = MLP.model.output.bias.tolist()
    assert found.rival == found.label != found.answer
    gap = found.scores[found.answer] - found.scores[found.rival]
    assert found.pushes.sum() + bias[found.answer] - bias[found.rival] == pytest.approx(gap, abs=1e-4)


def test_the_picture_never_flips_between_epochs():
    pictures = [embedding.embed(MLP, "hidden1", epoch).points for epoch in MLP.epochs]
    assert (np.sum(np.multiply(pictures[1:], pictures[:-1]), axis=1) >= 0).all()


def test_a_test_image_lands_on_its_own_point():
    landed = embedding.project(CNN, "conv2", CNN.test.images[:5])
    assert np.allclose(landed, embedding.embed(CNN, "conv2", CNN.kept).points[:5], atol=1e-4)


def test_a_lasso_and_a_tap():
    points, every = np.array([[0, 0], [1, 1], [1.9, 0.1], [3, 1]]), np.ones(4, bool)
    assert embedding.picked(points, np.array([[0.5, -1], [2.5, 0], [1, 2]]), every).tolist() == [1, 2]
    assert embedding.picked(points, np.array([[3, 0.9]]), every)[0] == 3


def test_a_paired_difference_by_hand():
    found = Difference.paired(np.array([1, 1, 1, 0]), np.array([1, 0, 0, 0]))
    assert (found.mean, found.error, found.clear) == (0.5, pytest.approx(np.sqrt(1 / 12)), False)


def test_weights_after_pooling_are_drawn_at_the_pooled_size():
    run = digitviz.add_network(nn.Sequential(nn.AvgPool2d(2), nn.Flatten(), nn.Linear(16, 10)), "digits")
    assert units.weight_images(run, run.kept).shape == (10, 4, 4)
    assert report.describe_network(run) == "a 16-10 linear network"


def test_names_stay_text_in_reports_and_csv():
    data = replace(MLP.data, fingerprint="marked", classes=tuple(f"[x](http://y) <b>{label}" for label in range(10)))
    assert r"\[x\](http\://y) \<b\>4 read as" in report.markdown(replace(MLP, data=data), None)
    assert list(csv.reader(io.StringIO(to_csv([("=1+1", "@a", -2, "a,b")])))) == [["'=1+1", "'@a", "-2", "a,b"]]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=2, max_size=30))
def test_nearest_others_are_those_of_a_full_search(points):
    points = np.array(points, float)
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.diag([np.inf] * len(points))
    assert distances[range(len(points)), embedding.nearest_others(points)] == pytest.approx(distances.min(1))


def test_a_result_larger_than_its_cache_is_still_computed_once():
    calls = []
    large = memo.pool(megabytes=1)(lambda: calls.append(1) or np.zeros(10**6))
    assert (large() is large(), calls) == (True, [1])
