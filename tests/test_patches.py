"""Receptive fields, the patches that excite a unit, optimised inputs, and a filter's activity."""

import base64
import io
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import digitviz
from digitviz import cache, plot
from digitviz.analysis import optimised, units
from digitviz.analysis.patches import optimised_patch, top_patches
from digitviz.analysis.receptive_fields import receptive_fields
from digitviz.analysis.responses import last_map, per_cell
from digitviz.analysis.thumbnails import thumbnails
from digitviz.figures.export import elements
from digitviz.figures.toolkit import palette
from digitviz.importing.networks import from_model
from tests.models import MODELS, trained
from tests.test_pages import text_of, visit, words

DIGITS, CNN = digitviz.load_data("digits"), digitviz.load("mnist-cnn")
CORNER = torch.tensor([[1.0, 1, 1], [1, -1, -1], [1, -1, -1]])


@torch.no_grad()
def cells_of(run, layer, images):
    return per_cell(run.model.values_at(torch.as_tensor(images), last_map(run.model, layer))).numpy()


@torch.no_grad()
def planted(bias, *after, left=36):
    """A network of one filter, which looks for a corner."""
    model = nn.Sequential(nn.Conv2d(1, 1, 3), nn.ReLU(), *after, nn.Flatten(), nn.Linear(left, 10))
    model[0].weight[0, 0], model[0].bias[0] = CORNER, bias
    run = digitviz.from_model(model, "digits")
    return run, run.model.first.name


def corner_sums(split):
    windows = np.lib.stride_tricks.sliding_window_view(DIGITS.images(split), (3, 3), (1, 2))
    return (windows * CORNER.numpy()).sum((3, 4))


def test_the_receptive_fields_of_the_cnn_are_the_textbooks():
    found = [receptive_fields(CNN, layer) for layer in ("conv1", "conv2", "hidden1")]
    assert [(each.size, each.are_whole) for each in found] == [((6, 6), False), ((16, 16), False), ((28, 28), True)]
    assert found[1].fields[1 * 4 + 3] == (slice(4, 20), slice(12, 28))


def test_patches_at_a_padded_edge_line_up_with_the_others():
    run = from_model(trained("only convolutions"), DIGITS)
    image, seen = np.arange(1, 65).reshape(8, 8), receptive_fields(run, run.model.first.name)
    for row, column in np.ndindex(8, 8):
        assert np.array_equal(seen.patch(image, 8 * row + column), np.pad(image, 1)[row:, column:][:3, :3])


@pytest.mark.parametrize("name", MODELS)
def test_in_any_model_a_patch_alone_gives_its_response_and_an_optimised_input_beats_most_images(name):
    run, noise, beaten = from_model(trained(name), DIGITS), np.random.default_rng(0), []
    for layer in run.model.hidden:
        responses = cells_of(run, layer.name, run.test.images)
        unit = int(responses.max((0, 2)).argmax())
        found, cell = top_patches(run, layer.name, unit), units.selectivity(run, layer.name).cells[unit, 0]
        assert found.responses[0] == pytest.approx(responses.max(), abs=1e-4)
        elsewhere_noise = noise.random((1, 8, 8), np.float32)
        elsewhere_noise[0][found.fields[0]] = found.examples.images[0][found.fields[0]]
        assert cells_of(run, layer.name, elsewhere_noise)[0, unit, cell] == pytest.approx(responses.max(), abs=1e-3)
        middle = receptive_fields(run, layer.name).middle
        beaten.append((responses[:, unit, middle] <= optimised_patch(run, layer.name, unit).response + 1e-4).mean())
        assert not re.search(r"\b(nan|False|None\b(?! of))", text_of(plot.unit(run, unit, layer.name).markup))
    assert not beaten or np.mean(beaten) > 0.8


@pytest.mark.parametrize("pooled", [False, True])
def test_a_planted_filters_patches_and_activity_by_hand(pooled):
    run, layer = planted(-2, nn.AdaptiveAvgPool2d(1), left=1) if pooled else planted(-2)
    found = top_patches(run, layer, 0)
    best = np.sort(corner_sums("test").max((1, 2)))[::-1][: units.TOP]
    assert [(patch * CORNER.numpy()).sum() for patch in found.images] == pytest.approx(best)
    assert np.array_equal(thumbnails(run, layer, (0,)).images[0], CORNER)
    assert units.activity(run, layer).share == pytest.approx([(corner_sums("train") > 2).mean()])


def test_a_filter_that_is_active_at_few_positions_of_many_images_is_not_rare():
    run, layer = planted(-3.5)
    found, active = units.activity(run, layer), corner_sums("train") > 3.5
    assert active.mean() < units.RARE < active.any((1, 2)).mean()
    assert (found.share[0], found.rare, found.dead) == (pytest.approx(active.mean()), (), ())


def test_a_dead_filter_has_no_patches_but_its_optimised_input_is_found():
    run, layer = planted(-99)
    assert (units.activity(run, layer).dead, top_patches(run, layer, 0).images) == ((0,), [])
    assert optimised_patch(run, layer, 0).patch == pytest.approx(CORNER.clamp(min=0).numpy(), abs=0.01)


def test_a_deep_filter_is_shown_by_patches_and_never_by_whole_images():
    shown = thumbnails(CNN, "conv2", (19,))
    assert np.allclose(shown.images[0, 18:34, 1:17], top_patches(CNN, "conv2", 19).images[2], atol=1e-3)
    card = elements.parse(plot.unit(CNN, 19, "conv2").markup)
    assert [image.get("width") for image in card.iter("img")] == ["16", "28"] + ["16"] * units.TOP
    said = words(visit("/Units?net=mnist-cnn&layer=conv2&unit=19"))
    assert "four 16×16 patches" in said and "of the positions in the training images" in said


def test_the_stored_optimised_inputs_are_those_of_the_weights():
    cache.measured.clear()
    assert cache.is_stored(optimised.optimised_inputs, CNN.at(1), "conv2")
    stored, fresh = (optimised.optimised_input(run.at(1), "conv2", 19) for run in (CNN, replace(CNN)))
    assert np.corrcoef(stored.ravel(), fresh.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("name", ["digits-mlp", "mnist-mlp"])
def test_the_heatmap_is_one_picture_with_a_diagonal(name):
    run = digitviz.load(name)
    figure, found = plot.selectivity(run), units.selectivity(run, "hidden1")
    root, order = elements.parse(figure.markup), figure.data["unit"].tolist()
    (image,) = root.iter("img")
    levels = np.asarray(Image.open(io.BytesIO(base64.b64decode(image.get("src").partition(",")[2]))))
    assert np.abs(levels - (palette.LEVELS - 1) * found.relative[:, order]).max() < 0.51
    assert [each.get("data-set") for each in elements.find(root, "column")] == [f"unit={unit}" for unit in order]
    favourites = [found.by_class[:, unit].argmax() for unit in order if not found.silent[unit]]
    dots = [round(10 * elements.share(dot, "top") - 0.5) for dot in root.iter("i") if "top" in elements.styles(dot)]
    assert dots == favourites == sorted(favourites) and sorted(order) == list(range(run.model.first.units))


def test_the_large_tiles_are_the_first_32_in_the_chosen_order():
    run = digitviz.load("mnist-mlp")
    few, every = (plot.units(run, sort="share", large=large).data["unit"].tolist() for large in (True, False))
    assert (few, len(every)) == (every[:32], 128)
