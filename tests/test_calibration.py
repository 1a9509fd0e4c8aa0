"""Confidence against accuracy, held to scikit-learn, to planted answers and to a plain count."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve
from torch import nn

import digitviz
from digitviz import Recipe, UserError, cache, plot, transforms
from digitviz.analysis import confidence
from digitviz.analysis.calibration import Bin, Calibration, abstention, calibration, confident_mistakes
from digitviz.analysis.shifts import OFFSETS, explain_shifted, shifted_test
from digitviz.analysis.statistics import Score
from digitviz.analysis.subject import subject
from digitviz.analysis.temperature import fit_temperature, temperature
from digitviz.store import runs
from tests.test_pages import ODD, notices, text_of, visit, words

RUN = replace(digitviz.load("digits-mlp"))  # a copy has none of the stored measurements
DIGITS = RUN.data


def by_hand(run, dx):
    """For a run with no shuffle: how sure each answer is, and whether it is right."""
    probabilities = run.predict(transforms.shift(run.test.images, dx, 0)).astype(float)
    return probabilities.max(1), probabilities.argmax(1) == run.test.labels


def scaled(times):
    weights = {name: values * (times if "output" in name else 1) for name, values in RUN.model.snapshot().items()}
    return replace(RUN, model=RUN.model.with_weights(weights))


def relabelled(name, **labels):
    return replace(RUN, data=replace(DIGITS, fingerprint=name, labels=DIGITS.labels | labels))


@pytest.mark.parametrize("dx", [0, -1, 2])
def test_the_diagram_and_its_error_are_scikit_learns(dx):
    sure, right = by_hand(RUN, dx)
    accuracy, stated = calibration_curve(right, sure, n_bins=10, strategy="uniform")
    counts = np.histogram(sure, 10, (0, 1))[0]
    drawn = plot.reliability(RUN, dx=dx).data
    assert np.allclose(drawn["accuracy"], accuracy) and np.allclose(drawn["confidence"], stated, atol=1e-5)
    assert calibration(RUN, dx).error == pytest.approx(counts[counts > 0] @ abs(accuracy - stated) / 360, abs=1e-5)
    assert (drawn["high"] - drawn["low"] > 0).all()  # even for a bin of one image


@given(st.sampled_from(OFFSETS), st.sampled_from(confidence.LEVELS))
def test_a_threshold_trades_answers_against_mistakes(dx, threshold):
    sure, right = by_hand(RUN, dx)
    found = abstention(calibration(RUN, dx), threshold)
    for score, these in ((found.answered, sure >= threshold), (found.declined, sure < threshold)):
        assert (score.total, score.correct) == pytest.approx((these.sum(), right[these].sum()), abs=1)


@given(st.sampled_from(OFFSETS), st.none() | st.integers(0, 9))
def test_the_mistakes_shown_are_the_surest(dx, number):
    sure, right = by_hand(RUN, dx)
    wanted = ~right if number is None else ~right & ((10 * sure).astype(int).clip(max=9) == number)
    found = confident_mistakes(RUN, dx, False, number)
    assert found.gallery.total == wanted.sum() and wanted[found.gallery.indices].all()
    assert found.confidences == pytest.approx(np.sort(sure[wanted])[::-1][:12], abs=1e-5)


@pytest.mark.parametrize("shuffle", ["none", "pixels", "each"])
def test_a_mistake_opens_as_it_is_drawn(shuffle):
    run = digitviz.train(Recipe(shuffle=shuffle, frame=10, epochs=2))
    assert np.array_equal(shifted_test(run, 0).pixels, run.test.pixels)
    found = confident_mistakes(run, 2)
    for index, image, sure in zip(found.gallery.indices, found.gallery.examples.images, found.confidences, strict=True):
        opened = explain_shifted(run, index, 2)
        assert np.array_equal(opened.image, image) and opened.probabilities.max() == pytest.approx(sure, abs=1e-5)


def test_a_shift_comes_before_the_shuffle():
    run = digitviz.load("digits-mlp-shuffled")
    restored = transforms.unshuffle(shifted_test(run, -1).images, transforms.order_of(run.recipe, (8, 8)))
    assert np.array_equal(restored, transforms.shift(DIGITS.images("test"), -1, 0))


@given(st.floats(0.3, 5))
def test_a_planted_temperature_is_found(planted):
    generator = torch.Generator().manual_seed(0)
    scores = 2 * torch.randn(5000, 5, generator=generator)
    labels = torch.multinomial(scores.softmax(1), 1, generator=generator)[:, 0]
    assert fit_temperature(planted * scores, labels) == pytest.approx(planted, rel=0.06)


def test_the_temperature_undoes_overconfidence_and_changes_no_answer():
    bold = scaled(4)
    assert temperature(bold).value == pytest.approx(4 * temperature(RUN).value, rel=1e-4)
    assert calibration(bold, 0, True).confidence == pytest.approx(calibration(RUN, 0, True).confidence, abs=1e-4)
    assert calibration(bold, 0, True).score == calibration(bold).score


def test_only_validation_images_decide_the_temperature():
    test, validation = (DIGITS.labels[split].copy() for split in ("test", "validation"))
    test[:60] = validation[:60] = 0
    assert temperature(relabelled("other test", test=test)).value == pytest.approx(temperature(RUN).value)
    assert temperature(relabelled("other validation", validation=validation)).value > 1.5 * temperature(RUN).value


def test_held_out_training_images_give_a_temperature():
    labels = {split: DIGITS.labels[split] for split in ("train", "test")}
    data = replace(DIGITS, fingerprint="two splits", labels=labels)
    assert "set Validation" in temperature(replace(RUN, data=data)).verdict
    held_out = replace(RUN, data=data, recipe=Recipe(validation=1000))
    assert "fitted on 1,000 validation images" in temperature(held_out).verdict


UNFITTED = {
    "makes no mistake": lambda: relabelled("easy", validation=RUN.predict(DIGITS.images("validation")).argmax(1)),
    "the same score": lambda: scaled(0),
    "as when a network guesses": lambda: scaled(-1),
    "a validation split": lambda: digitviz.from_model(RUN.model, (RUN.test.images, RUN.test.labels)),
}


@pytest.mark.parametrize("reason", UNFITTED)
def test_where_no_temperature_can_be_fitted_it_says_why(reason):
    run = UNFITTED[reason]()
    with pytest.raises(UserError, match=reason):
        plot.reliability(run, tempered=True)
    for figure in (plot.reliability, plot.confident_mistakes, plot.abstention):
        assert "nan" not in text_of(figure(run).markup)


@pytest.mark.parametrize("end", [nn.Softmax(1), nn.LogSoftmax(1)])
def test_a_final_softmax_is_not_applied_twice(end):
    run = digitviz.from_model(
        nn.Sequential(nn.Flatten(), RUN.model.hidden1, nn.ReLU(), RUN.model.output, end), "digits"
    )
    assert calibration(run).confidence == pytest.approx(calibration(RUN).confidence, abs=1e-4)
    assert temperature(run).value == pytest.approx(temperature(RUN).value, rel=1e-3)
    assert "not trained on them" in temperature(run).verdict


@pytest.mark.parametrize(
    ("correct", "total", "said", "outcome"),
    [
        (1000, 1000, "can be trusted", "holds"),
        (50, 50, "too few", "holds"),
        (49, 50, "chance could", "slips"),
        (40, 50, "cannot be", "fails"),
    ],
)
def test_the_verdict_follows_the_interval(correct, total, said, outcome):
    found = Calibration(subject(RUN), 0, None, [], {0.99: Score(correct, total)})
    assert said in found.verdict and found.outcome == outcome


def test_the_chance_error_is_that_of_a_calibrated_network():
    found = Calibration(subject(RUN), 0, None, [Bin(7, Score(150, 200), 0.75)], {0: Score(150, 200)})
    simulated = abs(np.random.default_rng(0).binomial(200, 0.75, 20_000) / 200 - 0.75).mean()
    assert found.chance_error == pytest.approx(simulated, rel=0.03)


def test_a_measured_run_needs_no_pass_over_the_test_images(monkeypatch):
    confidence.measure_confidence(run := replace(RUN))
    runs.save(run, "mine")
    cache.measured.clear()
    monkeypatch.delattr(confidence, "scores_on")
    assert all(confident_mistakes(digitviz.load("mine"), dx, False, 9).calibration.error for dx in OFFSETS)


@pytest.mark.parametrize("name", ODD)
def test_odd_networks_get_the_view(name):
    runs.save(ODD[name](), name)
    app = visit("/Mistakes?view=trust&guess=holds&tempered=1&bin=9&image=1&threshold=0.9999", net=name)
    assert not notices(app) and "Test image 1, moved 1 pixel left, is" in words(app)


def test_the_shift_waits_for_a_guess():
    assert "how often will its 99% be right?" in words(visit("/Mistakes?view=trust"))
    assert "You were right. With every image moved 1 pixel left" in words(visit("/Mistakes?view=trust&guess=slips"))
    assert "You " not in words(visit("/Mistakes?view=trust&guess=slips&dx=2"))


@pytest.mark.parametrize(("call", "said"), [({"dx": 9}, "dx must be"), ({"threshold": 99}, "threshold must be")])
def test_bad_input_is_named(call, said):
    with pytest.raises(UserError, match=said):
        plot.abstention(RUN, **call)
