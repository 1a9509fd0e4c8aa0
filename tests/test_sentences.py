"""What a page says is true of the network, epoch and switches that it shows."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

import digitviz
from digitviz import Recipe
from digitviz.analysis import checks, units
from digitviz.analysis.curves import Curves
from digitviz.analysis.statistics import Difference
from digitviz.figures import curves, training
from digitviz.figures.toolkit import palette
from digitviz.playground import seeds, shuffle
from digitviz.playground.figures import theorem
from digitviz.recipe import SHIPPED
from digitviz.relatives import shuffled_for
from digitviz.run import Epoch
from digitviz.server import limits
from digitviz.store import runs
from tests.test_pages import markup, notices, text_of, visit, words

DIGITS = digitviz.load_data("digits")


def right_at_the_start(name):
    run = digitviz.load(name)
    with torch.no_grad():
        return int((run.model_at(0)(torch.from_numpy(run.test.images)).argmax(1).numpy() == run.test.labels).sum())


def test_everything_follows_the_epoch():
    assert right_at_the_start("digits-mlp") == 15
    said = words(visit("/Units?epoch=0&image=15"))
    assert "it reads 15 of 360" in said
    assert "349" not in said
    assert "345 misread at epoch 0" in words(visit("/Embedding?epoch=0"))


@pytest.mark.parametrize("card", ["The filters of conv2", "Feature maps", "Filter 3", "Which classes each"])
def test_a_cnns_pictures_follow_the_epoch(card):
    def pictures(epoch):
        page = markup(visit(f"/Units?net=mnist-cnn&layer=conv2&unit=3&epoch={epoch}"))
        (figure,) = [each for each in page.split("<figure") if f"<h3>{card}" in each]
        return set(re.findall('src="([^"]*)"', figure))

    assert len(pictures(0) & pictures(4)) < 0.3 * len(pictures(0))


@pytest.mark.parametrize("versus", ["", "digits-linear"])
def test_every_card_of_mistakes_is_of_the_chosen_epoch_and_says_so(versus):
    run, app = digitviz.load("digits-mlp"), visit("/Mistakes?epoch=1&cell=8,1", versus=versus)
    read, labels = run.at(1).predict(run.test.images).argmax(1), run.test.labels
    assert f"reads {(read == labels).sum()} of 360" in words(app) and "349 of" not in words(app)
    assert f"at epoch 1: {((labels == 8) & (read == 1)).sum()} image" in words(app)
    cards = re.findall('data-about="(.*?)".*?<h3>(.*?)</h3>', markup(app))
    assert len(cards) >= 6
    assert [("at epoch 1" in title) for _, title in cards] == [about != "digits-linear" for about, _ in cards]
    if versus:
        theirs = digitviz.load(versus).predict(run.test.images).argmax(1)
        assert f"at epoch 1 breaks {((theirs == labels) & (read != labels)).sum()}" in words(app)


def test_a_reading_follows_the_switches():
    assert "Test image 15 is 8, misread as 1" in words(visit("/Units?unit=6&image=15"))
    said = words(visit("/Units?unit=6&image=15&off=6"))
    assert "Test image 15 is rightly read as 8 with 1 unit off" in said
    assert "84.3%" in said


def test_the_shuffle_names_the_network_whose_scores_it_gives():
    assert "and mnist-cnn goes from 99.4%" in words(visit("/Playground?net=mnist-cnn-shuffled"))


@pytest.mark.parametrize(
    ("name", "reason"),
    [("digits-mlp", "luck of the start"), ("mnist-linear", "one best set"), ("mnist-cnn", "a shuffle parts them")],
)
def test_the_reason_for_a_shuffles_result(name, reason):
    assert reason in words(visit("/Playground?guess=none", net=name))


def test_an_import_that_our_recipe_beats_is_not_about_the_same():
    weak = digitviz.add_network(digitviz.train(Recipe(rate=0.003, epochs=10)).model, "digits", "weak", untrained=True)
    runs.cache(digitviz.train(shuffled_for(weak)))
    said = words(visit("/Playground?guess=same&net=weak"))
    assert ("You said" in said, "our recipe" in said, "luck" in said) == (True, True, False)


@pytest.mark.parametrize(
    ("activation", "layer", "bias", "said"),
    [
        ("relu", "hidden1", -99, "Dead.*cannot learn its way back"),
        ("relu", "hidden2", -99, "Dead.*could revive it"),
        ("tanh", "hidden1", 99, "is saturated.*Saturated.*still passes its value on"),
        ("leaky-relu", "hidden1", -99, "Inactive.*not cut off"),
    ],
)
def test_what_is_said_of_a_unit_that_is_never_active(activation, layer, bias, said):
    run = digitviz.train(Recipe(widths=(4, 4), activation=activation, epochs=1))
    weights = run.model.snapshot()
    weights[f"{layer}.bias"][2] = bias
    runs.save(replace(run, model=run.model.with_weights(weights)), "planted")
    assert re.search(said, words(visit(f"/Units?net=planted&layer={layer}&unit=2")))


def test_a_unit_that_came_back_is_not_written_off():
    run = digitviz.train(Recipe(widths=(4,), epochs=1))
    run.snapshots[0]["hidden1.bias"][1] = -99
    runs.save(replace(run), "planted")
    assert 1 not in units.activity(run, "hidden1").dead
    assert "By epoch 1 it is active" in words(visit("/Units?net=planted&unit=1&epoch=0"))


def test_a_pooled_convolution_is_no_template():
    digitviz.add_network(
        nn.Sequential(nn.Conv2d(1, 10, 3), nn.AdaptiveMaxPool2d(1), nn.Flatten()), "digits", "conv", untrained=True
    )
    said = words(visit("/Units?net=conv")).partition("The mathematics")[0]
    assert ("one filter for each class" in said, "emplate" in said) == (True, False)


@pytest.mark.parametrize("shuffled", [[345, 343], [346, 345]])
def test_two_seeds_prove_nothing(shuffled):
    natural, shuffled = np.array([349, 348]), np.array(shuffled)
    found = seeds.ManySeeds("a recipe", natural, shuffled, Difference.of_scores(shuffled, natural), 360)
    assert "no evidence" in theorem.seeds(found)


def test_seeds_shortens_a_cnn_and_says_so():
    recipe, counts = limits.seed_plan(SHIPPED["mnist-cnn-shuffled"], digitviz.load_data("mnist"))
    assert (recipe.epochs, counts) == (1, [2, 5])
    assert "1 epoch instead of 4" in words(visit("/Playground?view=seeds&net=mnist-cnn"))


def test_the_theorems_check_passes_where_single_precision_drifts():
    recipe = Recipe(optimiser="adam", rate=0.05, shuffle="pixels")
    found = shuffle.matched_start(recipe, DIGITS)
    assert max(found.gaps.max(), found.weight_gap) < 1e-9
    assert "agree in all 1,020 steps" in text_of(theorem.matched(found))
    parted = replace(found, gaps=np.where(np.arange(1020) < 70, 0, 0.1))
    assert "agree for 70 steps" in text_of(theorem.matched(parted))


@pytest.mark.parametrize("rate", [1000, 100_000])
def test_the_checks_say_when_a_rate_diverges(rate):
    assert "it diverges" in training.checked(checks.check(Recipe(rate=rate), DIGITS))


def test_far_is_of_what_the_network_receives():
    def far(more):
        return any("far from" in notice for notice in notices(visit(f"/Draw?source=pad&image=2&{more}")))

    assert [far(more) for more in ("", "dx=3", "mode=original", "mode=retrained")] == [False, True, True, False]


def test_nearly_all_is_never_shown_as_all():
    page = markup(visit("/Mistakes?net=mnist-cnn&shares=1"))
    diagonal = re.findall('class="right"[^>]*>([^<]*)<', page)
    assert len(diagonal) == 10
    assert all(98 < float(share) < 100 for share in diagonal)


def test_compared_matrices_share_a_scale():
    page = markup(visit("/Mistakes?net=mnist-cnn&versus=mnist-linear"))
    depths = re.findall(r'class="miss"[^>]*: (\d+)" style="--depth:([\d.]+)', page)
    assert len(depths) == 180
    assert len(set(depths)) == len({count for count, _ in depths})


def test_a_flat_loss_looks_flat_and_the_start_is_in_sight():
    def heights(*losses):
        history = [Epoch(number, loss, 0.1, loss, 0.1) for number, loss in enumerate(losses)]
        points = re.findall(
            'points="([^"]*)"', curves.learning(Curves("a network", tuple(history), "test", "epoch", 3)).markup
        )[-1]
        return [int(point.split(",")[1]) for point in points.split()]

    assert np.ptp(heights(2.32, 2.305, 2.31, 2.306)) < 10
    assert min(heights(2.32, 0.3, 0.2, 0.1)) >= 0


def test_no_class_is_grey():
    assert all(np.ptp(list(bytes.fromhex(palette.class_colour(label)[1:]))) > 60 for label in range(10))


def test_a_lasso_shows_the_misread_first():
    page = markup(visit("/Embedding?pick=0,0,1000,0,1000,1000,0,1000"))
    assert ["wrong" in kind for kind in re.findall('<button class="(tile[^"]*)', page)] == [True] * 11 + [False] * 13


@pytest.mark.parametrize("address", ["", "&net=mnist-cnn", "&net=mnist-mlp&dx=3"])
def test_the_shifts_first_image_is_one_that_it_breaks(address):
    said = words(visit(f"/Playground?view=shift{address}"))
    written, before, after = re.search(r"written as (\d).*?before: (\d)after: (\d)", said).groups()
    assert written == before != after
