"""The published lessons' figures, computed from the shipped weights and the data."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA

import digitviz
from digitviz import rebuild
from digitviz.analysis import grid, units
from digitviz.analysis.embedding import embed
from digitviz.analysis.mistakes import compare, confusion
from digitviz.analysis.report import validation_correct
from digitviz.analysis.responses import answers, mean_active, responses, score
from digitviz.datasets import ARTIFACTS
from digitviz.playground import seeds, shift, shuffle
from digitviz.recipe import SHIPPED


@pytest.fixture(scope="module")
def mlp():
    return replace(digitviz.load("digits-mlp"))  # so that everything is measured again


def test_the_digits_are_scikit_learns_split_as_the_lesson_does():
    data, wanted = digitviz.load_data("digits"), rebuild.split_digits()
    assert {split: len(labels) for split, labels in data.labels.items()} == {
        "train": 1077,
        "validation": 360,
        "test": 360,
    }
    for split, labels in data.labels.items():
        assert np.array_equal(data.pixels(split), wanted[f"x_{split}"])
        assert np.array_equal(labels, wanted[f"y_{split}"])


def test_scores(mlp):
    assert (round(mlp.history[0].train_loss, 2), mlp.kept, validation_correct(mlp)) == (2.32, 21, 351)
    assert str(score(mlp)) == "349 of 360 (96.9%, standard error 0.9 points)"


def test_against_logistic_regression(mlp):
    linear = digitviz.load("digits-linear")
    assert score(linear).correct == 347
    verdict = compare(mlp, linear).difference.verdict("one", "other")
    assert verdict == "The gap is 0.56 points, with a paired standard error of 0.68: no evidence of a difference."


def test_commonest_mistakes(mlp):
    assert set(confusion(mlp).commonest(2)) == {(8, 1, 2), (4, 8, 2)}
    commonest = confusion(digitviz.load("mnist-linear")).commonest(5)
    assert {mistake[:2] for mistake in commonest} == {(2, 8), (4, 9), (7, 9), (9, 4), (5, 3)}


def test_units(mlp):
    found = units.activity(mlp, "hidden1")
    assert (found.dead, len(found.rare)) == ((20,), 6)
    assert round(mean_active(mlp, "hidden1").item(), 1) == 22.4


@pytest.mark.parametrize("name", ["digits-mlp", "mnist-mlp"])
def test_the_projection_is_scikit_learns_exact_pca(name):
    run = replace(digitviz.load(name))
    ours, theirs = embed(run, "hidden1"), PCA(3, svd_solver="full")
    points = theirs.fit_transform(responses(run, "hidden1").astype(float))
    assert ours.variance[:3] == pytest.approx(theirs.explained_variance_ratio_, abs=1e-5)
    assert np.abs(np.abs(ours.points[:, :3]) - np.abs(points)).max() < 1e-3


def test_variance_kept(mlp):
    assert embed(mlp, "hidden1").variance[:2] == pytest.approx([0.338, 0.201], abs=0.0005)


def test_the_shuffle(mlp):
    retrained = digitviz.load("digits-mlp-shuffled")
    assert shuffle.score_on(mlp, retrained.recipe).correct == 20
    assert (validation_correct(retrained), score(retrained).correct) == (352, 349)


def test_a_matched_start_differs_only_by_rounding(mlp):
    found = shuffle.matched_start(SHIPPED["digits-mlp-shuffled"], mlp.data)
    assert len(found.losses) == 1020
    assert max(found.gaps.max(), found.weight_gap) < 1e-12
    assert found.losses[-30:].mean() < 0.1


def test_a_hundred_seeds_each_way(mlp):
    found = seeds.many_seeds(SHIPPED["digits-mlp-shuffled"], mlp.data, 100)
    assert (found.natural.mean(), found.shuffled.mean()) == pytest.approx((347.62, 347.58), abs=0.1)
    assert (found.difference.mean, found.difference.error) == pytest.approx((-0.04, 0.19), abs=0.1)


def test_one_column_left(mlp):
    still, moved = (shift.right_by_class(mlp, shift.Disturbance(dx)) for dx in (0, -1))
    assert (moved.sum(), still[1], moved[1]) == (167, 35, 12)


def test_the_grid(mlp):
    found = grid.search(grid.recipes(mlp.recipe, mlp.data), mlp.data)
    assert [(recipe.widths, recipe.rate) for recipe in found.scores] == [
        ((w,), r) for w in (16, 32, 64) for r in (0.03, 0.1, 0.3)
    ]
    wanted = [331, 344, 348, 337, 347, 351, 333, 345, 352]
    assert [result.correct for result in found.scores.values()] == pytest.approx(wanted, abs=2)
    assert found.choice == mlp.recipe


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("mnist-linear", 806, 816),
        ("mnist-mlp", 0, 200),
        ("mnist-cnn", 0, 90),
        ("mnist-linear-shifted", 4310, 4370),
        ("mnist-mlp-shifted", 0, 550),
        ("mnist-cnn-shifted", 0, 200),
    ],
)
def test_mistakes_on_mnist(name, least, most):
    run = digitviz.load(name)
    assert least <= (run.predict(run.test.images).argmax(1) != run.test.labels).sum() <= most


def test_mnist_mlp_has_a_long_timeline_and_keeps_its_weights_where_the_ink_is():
    run = digitviz.load("mnist-mlp")
    sizes, inked = np.abs(units.weight_images(run)).mean(0), (run.test.images > 0).mean(0)
    assert len(run.epochs) >= 10
    assert sizes[inked > 0.2].mean() > 3 * sizes[inked < 0.02].mean()


def test_parameter_counts():
    assert [digitviz.load(name).model.size for name in ("mnist-linear", "mnist-mlp")] == [7850, 101_770]


def test_the_shuffle_costs_only_the_cnn():
    costs = [
        compare(digitviz.load(f"mnist-{kind}"), digitviz.load(f"mnist-{kind}-shuffled")).difference
        for kind in ("linear", "mlp", "cnn")
    ]
    assert [cost.clear for cost in costs] == [False, False, True]
    assert costs[2].mean > 0.02


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_network_has_its_recipe_and_answers_that_its_weights_give(name):
    run = digitviz.load(name)
    assert run.recipe == SHIPPED[name]
    assert (answers(run) != run.predict(run.test.images).argmax(1)).sum() <= 2  # processors round differently
    assert shift.offset_map(run)[shift.REACH, shift.REACH].sum() == score(run).correct


def test_the_artifacts_are_small():
    assert sum(path.stat().st_size for path in ARTIFACTS.rglob("*") if path.is_file()) < 45e6
