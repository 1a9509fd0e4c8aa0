"""Attacks: against Captum, against known answers, and as the Playground shows them."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from captum.robust import FGSM, PGD
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional

import digitviz
from digitviz import Recipe, UserError, plot
from digitviz.analysis.attacks import STEPS, with_noise
from digitviz.playground import fooling, robustness
from digitviz.recipe import SHIPPED
from digitviz.store import runs
from tests import models
from tests.test_pages import notices, text_of, visit, words

RUN, LINEAR = digitviz.load("digits-mlp"), digitviz.load("digits-linear")
IMAGES, LABELS = RUN.test.images, RUN.test.labels


def right(run, images, labels=LABELS):
    return run.predict(images).argmax(1) == labels


def with_weights(run, changes):
    return replace(run, model=run.model.with_weights(run.model.snapshot() | changes))


@pytest.mark.parametrize("name", ["digits-linear", "digits-mlp", "mnist-cnn"])
@pytest.mark.parametrize("steps", [1, 10])
@pytest.mark.filterwarnings("ignore:Input Tensor 0")
@pytest.mark.parametrize("target", [None, 3])
def test_it_agrees_with_captum(name, steps, target):
    run = digitviz.load(name)
    these = run.test[:30]
    ours = digitviz.attack(run, these.images, these.labels, 0.1, steps, target)

    def loss(scores, labels):  # scaled, since Captum takes a gradient below 1e-6 for zero
        return 1e20 * functional.cross_entropy(scores.double(), labels, reduction="none")

    images, aim = torch.tensor(these.images), torch.tensor(these.labels if target is None else [target] * 30).long()
    if steps == 1:
        theirs = FGSM(run.model, loss, 0, 1).perturb(images, 0.1, aim, targeted=bool(target))
    else:
        theirs = PGD(run.model, loss, 0, 1).perturb(images, 0.1, 0.025, steps, aim, targeted=bool(target))
    # One sign that rounding turns can send a CNN's later steps another way.
    assert np.isclose(ours, theirs.detach(), atol=1e-5).mean() > (0.999 if steps == 1 else 0.95)


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize("steps", [1, 10])
def test_the_worst_case_of_a_linear_network_is_found_however_sure_it_is(scale, steps):
    weights, bias = torch.zeros(10, 64), torch.tensor([9.0, 0] + [-1e4] * 8)
    weights[0] = torch.linspace(-1, 1, 64)
    run = with_weights(LINEAR, {"output.weight": scale * weights, "output.bias": scale * bias})
    grey = np.full((1, 8, 8), 0.5)
    assert scale == 1 or run.predict(grey).tolist() == [[1] + [0] * 9]
    worst = 0.5 - 0.1 * weights[0].sign().view(1, 8, 8)
    assert np.allclose(digitviz.attack(run, grey, [0], 0.1, steps), worst)
    assert np.allclose(digitviz.attack(run, grey, [0], 0.1, steps, target=1), worst)


@given(st.floats(0, 1), st.integers(1, 4), st.none() | st.integers(0, 9), st.integers(0, 5))
def test_no_pixel_moves_too_far_or_leaves_its_range(epsilon, steps, target, count):
    images = IMAGES[:count].copy()
    for changed in (digitviz.attack(RUN, images, LABELS[:count], epsilon, steps, target), with_noise(images, epsilon)):
        assert (changed.shape, changed.dtype) == (images.shape, np.float32)
        assert (abs(changed - images) <= epsilon + 1e-6).all() and ((changed >= 0) & (changed <= 1)).all()
    assert np.array_equal(images, IMAGES[:count])


def test_noise_is_as_large_as_an_attack_and_goes_both_ways():
    change = with_noise(np.full((20, 8, 8), 0.5, np.float32), 0.2) - 0.5
    assert np.allclose(abs(change), 0.2) and abs(change.mean()) < 0.02


def test_images_keep_their_shape_and_their_own_labels_in_any_batch():
    whole = digitviz.attack(RUN, IMAGES, LABELS, steps=1)
    assert np.isclose(digitviz.attack(RUN, IMAGES[255], LABELS[255], steps=1), whole[255]).mean() > 0.98
    for shape in [(-1, 64), (-1, 1, 8, 8)]:
        given = torch.tensor(IMAGES, dtype=torch.float64, requires_grad=True).reshape(shape)
        assert np.array_equal(digitviz.attack(RUN, given, torch.tensor(LABELS), steps=1), whole.reshape(shape))


def test_each_image_can_have_a_target_of_its_own():
    targets = (LABELS + 1) % 10
    assert right(RUN, digitviz.attack(RUN, IMAGES, LABELS, 0.5, target=targets), targets).mean() > 0.95


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_it_works_where_gradients_are_off(mode):
    with mode():
        changed = digitviz.attack(digitviz.load("digits-mlp"), torch.tensor(IMAGES), torch.tensor(LABELS))
        assert not torch.is_grad_enabled()
    assert np.array_equal(changed, digitviz.attack(RUN, IMAGES, LABELS))


def test_a_shared_model_is_left_as_it_was():
    run = replace(digitviz.load("digits-mlp"))
    digitviz.attack(run, IMAGES, LABELS)
    fooling.fool(run, IMAGES[0], "", "pgd", 0.1, None)
    assert all(weights.grad is None for weights in run.model.parameters()) and run.current() is run


@pytest.mark.parametrize("name", models.MODELS)
def test_an_imported_model_is_hurt_more_than_by_noise(name):
    run = digitviz.from_model(models.trained(name), "digits")
    attacked = digitviz.attack(run, IMAGES[:100], LABELS[:100], 0.2, 3)
    assert right(run, attacked, LABELS[:100]).sum() < right(run, with_noise(IMAGES[:100], 0.2), LABELS[:100]).sum()


def test_an_imported_softmax_that_saturates_hides_nothing():
    sure = with_weights(LINEAR, {name: 1000 * values for name, values in LINEAR.model.snapshot().items()})
    run = digitviz.from_model(nn.Sequential(nn.Flatten(), sure.model.output, nn.Softmax(1)), "digits")
    assert right(run, digitviz.attack(run, IMAGES, LABELS, 0.3)).mean() < 0.05


def test_a_network_with_no_gradient_is_not_called_safe():
    dead = with_weights(RUN, {"hidden1.bias": torch.full((32,), -99.0)})
    assert np.array_equal(digitviz.attack(dead, IMAGES, LABELS), IMAGES)
    assert "does not make the network safe" in fooling.fool(dead, IMAGES[0], "", "pgd", 0.1, None).remark
    assert "no better than noise" in plot.robustness(dead).markup
    assert "no better than noise" not in plot.robustness(RUN).markup


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"run": RUN.model}, "needs a run"),
        ({"images": IMAGES * 16}, "from 0 to 1, but these go from 0 to 16"),
        ({"images": IMAGES - 0.5}, "from -0.5"),
        ({"images": IMAGES * np.nan}, "NaN"),
        ({"images": IMAGES[:, :7]}, r"shape \(n, 8, 8\)"),
        ({"images": "seven.png"}, "images must be numbers"),
        ({"images": [[0], [0, 1]]}, "images must be numbers"),
        ({"labels": LABELS[:5]}, "each of 360 images"),
        ({"labels": LABELS + 1}, "from 0 to 9, not 10"),
        ({"labels": None}, "labels must be numbers"),
        ({"target": 2.5}, "target must hold"),
        ({"target": -1}, "target must hold"),
        *(({"epsilon": each}, "epsilon must be") for each in (-0.1, 8, np.nan, "0.1", None)),
        *(({"steps": each}, "steps must be") for each in (0, 2.5, True)),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(UserError, match=message):
        digitviz.attack(**{"run": RUN, "images": IMAGES, "labels": LABELS} | changes)


def test_the_equation_on_the_screen_is_true():
    found = fooling.fool_test_image(RUN, 2, "pgd", 0.2, 8, LINEAR)
    assert np.array_equal(found.attacked.image, digitviz.attack(RUN, IMAGES[2], LABELS[2], 0.2, target=8))
    for result in (found.attacked, found.noisy):
        assert np.allclose(IMAGES[2] + 0.2 * found.change(result), result.image, atol=1e-6)
    assert np.allclose(found.others[0][1].probabilities, LINEAR.predict(found.attacked.image[None])[0])
    assert (found.outcome, found.remark) == ("attack", "The attack did not reach its target, 8.")


def test_an_attack_towards_the_own_class_can_go_too_far():
    run = digitviz.load("mnist-mlp")
    small, large = (fooling.fool_test_image(run, 125, "fgsm", size, int(run.test.labels[125])) for size in (0.1, 0.3))
    assert small.remark.endswith("tries to help.")
    assert large.fools(large.attacked) and large.remark.endswith("It went too far.")


def test_a_mistake_that_was_there_before_is_not_put_down_to_the_attack():
    assert "misread this 4 before any change" in words(visit("/Playground?view=fool&guess=none&image=56"))


def test_the_curves_and_the_transfer_count_what_the_public_attack_does():
    fresh, other = replace(RUN), replace(LINEAR)
    attacked = digitviz.attack(RUN, IMAGES, LABELS, 0.15, 1)
    curves = plot.robustness(fresh, other).data.set_index("epsilon")
    assert curves.loc[0].tolist() == [349, 347, 349, 360]
    assert curves.iloc[:, 0][0.15] == right(RUN, attacked).sum()
    assert curves.iloc[:, 2][0.15] == right(RUN, with_noise(IMAGES, 0.15)).sum()
    worked = right(RUN, IMAGES) & right(LINEAR, IMAGES) & ~right(RUN, attacked)
    pair = plot.transfer(fresh, other, epsilon=0.15).data.iloc[1]
    assert pair.tolist()[2:] == [worked.sum(), (worked & ~right(LINEAR, attacked)).sum()]


def test_a_stored_transfer_is_not_given_to_other_weights_of_the_same_name():
    run = replace(RUN)
    robustness.measure([run, LINEAR], "fgsm", lambda done: None)
    changed = with_weights(LINEAR, {"output.weight": LINEAR.model.weight("output").roll(1, 1)})
    assert changed.name == LINEAR.name and robustness.is_measured([run, LINEAR], "fgsm")
    usual, other = (robustness.transfer(run, "fgsm", 0.1, run, each).shares[0][1] for each in (LINEAR, changed))
    assert other.total < usual.total


def test_a_sorted_test_set_is_sampled_from_end_to_end():
    order = np.argsort(np.tile(LABELS, 5), kind="stable")
    run = digitviz.from_model(RUN.model, (np.tile(IMAGES, (5, 1, 1))[order], np.tile(LABELS, 5)[order]))
    assert "On 900 evenly spaced test images" in text_of(plot.robustness(run).markup)


def test_networks_that_get_other_images_are_not_compared():
    with pytest.raises(UserError, match="same test images"):
        plot.transfer(RUN, digitviz.load("digits-mlp-shuffled"))


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_networks_curves_are_ready(name):
    assert all(robustness.is_measured(robustness.among_shipped(digitviz.load(name)), method) for method in STEPS)


def test_the_shipped_cnn_gives_the_lessons_figure_stored_and_afresh():
    run = digitviz.load("mnist-cnn")
    these, curve = run.test[:1000], plot.robustness(run).data.set_index("epsilon")["mnist-cnn"]
    fresh = right(run, digitviz.attack(run, these.images, these.labels, 0.1, 1), these.labels).sum()
    assert [curve[0], curve[0.1], fresh] == pytest.approx([992, 858, 858], abs=5)


def test_the_answer_waits_for_a_guess():
    assert "Read as ?" in (before := words(visit("/Playground?view=fool"))) and "Accuracy" not in before
    assert "As you guessed" in words(visit("/Playground?view=fool&guess=attack&epsilon=0.15"))
    assert "You said “both”" in words(visit("/Playground?view=fool&guess=both&epsilon=0.15"))


def test_another_networks_curves_are_a_job_within_the_limits(monkeypatch):
    runs.save(digitviz.train(Recipe(epochs=1)), "mine")
    address = "/Playground?view=fool&guess=none&net=mine"
    assert "Attack many test images" in words(visit(address))
    monkeypatch.setattr(robustness, "MOST_WORK", 1000)
    assert "Python has no limit" in notices(app := visit(address))[0] and "Read as" in words(app)
