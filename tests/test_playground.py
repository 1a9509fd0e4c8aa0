"""The experiments of the Playground and of Train, for every architecture and for networks from elsewhere."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

import digitviz
from digitviz import Recipe
from digitviz.analysis import grid
from digitviz.analysis.training import so_far
from digitviz.figures import training
from digitviz.playground import shift, shuffle
from digitviz.recipe import CHOICES
from digitviz.relatives import recipe_title, shuffled_for, trainable
from digitviz.store import runs
from digitviz.training import trainer
from tests.models import scores_of, trained
from tests.test_pages import notices, visit, words

DIGITS = digitviz.load_data("digits")


@pytest.mark.parametrize(
    ("model", "architecture", "has_theorem"),
    [
        ("residual", "cnn", False),
        ("branches", "cnn", False),
        ("lstm", "mlp", False),
        ("attention", "mlp", False),
        ("layer norm", "mlp", True),
        ("scales its own pixels", "linear", True),
    ],
)
def test_a_stand_in_is_never_passed_off_as_the_users_network(model, architecture, has_theorem):
    run = digitviz.add_network(trained(model), "digits", "mine")
    stand_in = f"a stand-in (our {architecture} network, with our recipe)"
    for address in ("/Playground", "/Draw?mode=retrained", "/Train", "/Train?view=grid"):
        assert stand_in in words(visit(address, net="mine")), address
    runs.cache(digitviz.train(shuffled_for(run)))
    assert f"It is {stand_in}" in words(visit("/Playground?guess=same&net=mine"))
    why = visit("/Playground?view=why&net=mine")
    assert (stand_in in words(why), bool(notices(why))) == (has_theorem, not has_theorem)


def test_the_theorem_is_checked_for_a_dense_layer_that_convolutions_follow():
    torch.manual_seed(0)
    layers = [nn.Flatten(), nn.Linear(64, 16), nn.Unflatten(1, (1, 4, 4)), nn.Conv2d(1, 10, 4), nn.Flatten()]
    model, images = nn.Sequential(*layers), torch.from_numpy(DIGITS.images("train"))
    optimiser = torch.optim.Adam(model.parameters(), 0.05)
    for _ in range(40):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(images), torch.from_numpy(DIGITS.labels["train"])).backward()
        optimiser.step()
    recipe = trainable(digitviz.add_network(model, "digits", scaling="0-1"))
    assert shuffle.matched_start(replace(recipe, shuffle="pixels", epochs=1), DIGITS).agrees


@pytest.mark.parametrize("model", ["vit", "lstm", "three channels"])
def test_a_shift_costs_what_it_costs_the_original(model):
    run = digitviz.add_network(trained(model), "digits")
    moved = np.pad(run.test.images, ((0, 0), (0, 0), (1, 0)))[:, :, :-1]
    right = int((scores_of(trained(model).eval(), moved).argmax(1).numpy() == run.test.labels).sum())
    assert shift.disturb_test(run, shift.Disturbance(dx=1)).score.correct == right


@pytest.mark.parametrize("architecture", sorted({*CHOICES["architecture"]} - {"linear"}))
def test_the_grid_varies_the_networks_size_and_leads_to_its_recipes(architecture):
    candidates = grid.recipes(Recipe(architecture=architecture, filters=(4,), epochs=1, rate=0.1), DIGITS)
    sizes = [trainer.untrained(recipe, DIGITS, 0).size for recipe in candidates]
    assert sizes == sorted(sizes) and len({*sizes}) == 3
    first = re.search('"cell[^>]*data-set="([^"]*)"', training.grid(grid.search(candidates, DIGITS)))[1].replace(
        "&amp;", "&"
    )
    command = words(visit(f"/Train?architecture={architecture}&filters=4&epochs=1&{first}"))
    assert ("--widths 16" in command) != ("--filters 2" in command)
    assert "--rate 0.01" in command


@pytest.mark.parametrize("architecture", CHOICES["architecture"])
def test_training_can_be_watched(architecture):
    recipe, seen = Recipe(architecture=architecture, epochs=1, rate=0.1), []
    run = trainer.train(recipe, DIGITS, lambda progress: seen.append(so_far(recipe, DIGITS, progress)))
    assert np.array_equal(seen[-1].weights[0].ravel(), run.model.weight(run.model.first.name)[0].flatten())
    assert training.live(seen[-1]).count("<img") == 10


def test_an_unnamed_run_is_called_after_a_network_of_its_own_sort():
    assert recipe_title(Recipe(architecture="resnet")) == "digits-mlp with architecture resnet"
    assert recipe_title(Recipe(architecture="linear", c=2)) == "digits-linear with c 2.0"
