"""Attribution, against Captum and against what a linear network must give."""

import numpy as np
import pytest
import torch
from captum.attr import InputXGradient, IntegratedGradients, Occlusion

import digitviz
from digitviz import UserError, plot
from digitviz.analysis.attribution import METHODS, why
from digitviz.analysis.reading import explain, explain_test_image
from tests.models import MODELS
from tests.test_diagram import CNN, MLP, opened

LINEAR = digitviz.load("digits-linear")
CAPTUM = {
    "gradient": lambda model, x: InputXGradient(model).attribute(x.requires_grad_(), target=3),
    "integrated": lambda model, x: IntegratedGradients(model).attribute(x, target=3),
    "occlusion": lambda model, x: Occlusion(model).attribute(x, (1, 1), target=3, perturbations_per_eval=100),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["mlp", "cnn", "residual", "lstm", "vit"])
def test_it_gives_what_captum_gives(name, method):
    run = {"mlp": MLP, "cnn": CNN}.get(name) or opened(name)
    image = run.test.images[5]
    wanted = CAPTUM[method](run.model, torch.tensor(image[None]))[0].detach().numpy()
    assert abs(wanted).max() > 0.01
    assert np.allclose(digitviz.attribution(run, image, target=3, method=method), wanted, atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_in_a_linear_network_a_pixels_part_is_pixel_times_weight(method):
    reading, weights = explain_test_image(LINEAR, 5), LINEAR.model.weight("output").numpy().reshape(10, 8, 8)
    assert np.allclose(
        digitviz.attribution(LINEAR, reading.image, method=method), reading.image * weights[reading.answer], atol=1e-5
    )
    found = why(LINEAR, reading, method)
    assert np.allclose(found.parts, reading.image * (weights[reading.answer] - weights[reading.rival]), atol=1e-5)
    assert found.parts.sum() == pytest.approx(found.lead - found.blank_lead, abs=1e-4)


def test_the_control_is_the_network_before_training():
    found = why(MLP.at(3), reading := explain_test_image(MLP.at(3), 5), "gradient", True)
    first, second = (
        digitviz.attribution(MLP.at(0), reading.image, each, "gradient") for each in (reading.answer, reading.rival)
    )
    assert found.control.name == "Untrained" and np.allclose(found.control.parts, first - second, atol=1e-6)
    inked = reading.image > 0
    assert found.control.correlation == pytest.approx(
        np.corrcoef(found.parts[inked], (first - second)[inked])[0, 1], abs=1e-4
    )


@pytest.mark.parametrize("name", ["linear", *MODELS])
def test_without_random_initial_weights_the_control_is_scrambled(name):
    run = LINEAR if name == "linear" else opened(name)
    before, found = run.predict(run.test.images[:5]), why(run, explain_test_image(run, 5), "integrated", True)
    assert found.control.name == "Weights scrambled" and not np.allclose(found.control.parts, found.parts)
    assert np.isfinite(found.control.parts).all() and np.array_equal(run.predict(run.test.images[:5]), before)


@pytest.mark.parametrize("method", METHODS)
def test_a_blank_image_has_no_parts(method):
    found = why(MLP, explain(MLP, np.zeros((8, 8), np.float32)), method, True)
    assert not found.parts.any() and found.control.correlation is None


def test_the_figures_numbers_are_the_parts_of_the_inked_pixels():
    data, found = plot.attribution(MLP, 5, "occlusion").data, why(MLP, explain_test_image(MLP, 5), "occlusion")
    assert len(data) == np.count_nonzero(MLP.test.images[5])
    assert np.array_equal(data["part"], found.parts[data["row"], data["column"]])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"image": np.zeros((2, 8, 8))}, r"one image of shape \(8, 8\)"),
        ({"image": np.full((8, 8), 255)}, "from 0 to 1"),
        ({"target": 10}, "from 0 to 9"),
        ({"target": "3"}, "a class's number"),
        ({"method": "saliency"}, "integrated, gradient, occlusion"),
        ({"run": MLP.model}, "needs a run"),
    ],
)
def test_bad_input_is_refused(changes, message):
    with pytest.raises(UserError, match=message):
        digitviz.attribution(**{"run": MLP, "image": MLP.test.images[0]} | changes)
