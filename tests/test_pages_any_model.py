"""Any model gets every page, and what the pages say of it is true."""

import re

import pytest
import torch
from torch import nn

import digitviz
from digitviz import Recipe
from digitviz.analysis import embedding, units
from digitviz.analysis.reading import explain_test_image
from digitviz.analysis.report import describe_network
from digitviz.importing.networks import from_model
from digitviz.importing.networks.capture import capture
from digitviz.store import runs
from tests.models import MODELS, Custom, trained
from tests.test_pages import markup, notices, refused_keys, visit, visit_all, words

DIGITS = digitviz.load_data("digits")
UNUSUAL = ["residual", "vit", "attention", "lstm", "gru", "three channels", "branches", "layer norm"]
UNUSUAL += ["rarer activations", "nearest centre", "resnet"]


def opened(name):
    if name == "resnet":
        return digitviz.train(Recipe(architecture="resnet", filters=(4, 4), epochs=2))
    return from_model(trained(name), DIGITS)


def stored(name):
    return runs.save(opened(name), "mine")


@pytest.mark.parametrize("name", UNUSUAL)
def test_every_page_and_layer_opens(name):
    run = stored(name)
    assert all(map(words, visit_all("mine")))
    views = [f"/Units?layer={layer.name}&image=1&off=0&sort=importance" for layer in run.model.hidden]
    for address in views + [f"/Embedding?layer={layer}&image=1" for layer in embedding.layers_of(run)]:
        app = visit(address, net="mine")
        assert (notices(app), refused_keys(app), "Test image 1 is" in words(app)) == ([], [], True), address
        assert not re.search(r"\b(nan|inf|False)\b", re.sub('src="[^"]*"', "", markup(app))), address


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("layer norm", "a 64-12-10 multilayer perceptron"),
        ("three channels", "a convolutional network (4 filters, then dense 10)"),
        ("resnet", "a network of convolutional and dense layers with skip connections"),
        ("lstm", "a network of recurrent and dense layers"),
        ("branches", "a network of convolutional and dense layers"),
        ("attention", "a network of sequence and dense layers"),
    ],
)
def test_the_report_describes_the_network(name, description):
    assert describe_network(opened(name)) == description


@pytest.mark.parametrize("name", MODELS)
def test_contributions_add_up_or_are_not_offered(name):
    run = opened(name)
    found, model = explain_test_image(run, 5), run.model
    assert found.contributions is None or name not in ("vit", "layer norm", "attention", "nearest centre")
    if found.contributions is not None:
        last = model.hidden[-1].name if model.hidden else "pixels"
        with torch.no_grad():
            biases = model.activations(torch.from_numpy(found.image[None]), ["output"], {last: torch.zeros_like})
        gains = found.scores - biases["output"][0].numpy()
        assert found.contributions.sum() == pytest.approx(gains[found.answer] - gains[found.rival], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "address", "said", "unsaid"),
    [
        ("layer norm", "/", "contributions would not add up", "add most to"),
        ("lstm", "/Units", "carry a state from step to step", "rarely active"),
        ("lstm", "/Units", "A row for each position", "ilter"),
        ("attention", "/Units?layer=hidden2", "activation function follows", "It is active on"),
        ("resnet", "/Units?layer=block1", "what the skip connection adds", "next step"),
        ("three channels", "/Units", "no picture of pixels", "on red"),
        ("unrolled", "/Units?layer=hidden1-2", "Each use is shown as a layer", "skip connection adds"),
        ("vit", "/", "lie between these layers", "perceptron"),
    ],
)
def test_a_view_that_has_no_meaning_says_so(name, address, said, unsaid):
    stored(name)
    text = words(visit(address, net="mine"))
    assert (said in text, unsaid in text) == (True, False)


def test_a_deep_network_is_read_through_some_of_its_layers():
    runs.save(digitviz.train(Recipe(architecture="resnet", filters=(2, 2, 2), activation="tanh", epochs=1)), "deep")
    text = words(visit("/?net=deep&node=inner2,1"))
    shown = re.findall(r"((?:halve|inner|block)\d): 2", text)
    assert (len(shown), shown[0], shown[-1], "inner2" in shown) == (4, "halve1", "block3", True)
    assert "4 of its 9 hidden layers" in text and "halve2 #" in text


def test_sorting_by_importance_is_not_offered_where_it_would_take_minutes(monkeypatch):
    run = digitviz.train(Recipe(widths=(7, 5), epochs=1))
    monkeypatch.setattr(units, "MOST_ABLATING", 7 * 360 * (64 * 7 + 7 * 5 + 5 * 10) - 1)
    assert ["importance" in units.orders(run, layer) for layer in ("hidden1", "hidden2")] == [False, True]


def test_a_long_sequence_is_averaged_along_its_positions():
    model = Custom(
        lambda self, x: self.fc(self.each(x.reshape(-1, 64, 1)).mean(1)), each=nn.Linear(1, 40), fc=nn.Linear(40, 10)
    )
    images = torch.from_numpy(DIGITS.images("test")[:3])
    in_pairs = model.each(images.reshape(3, 32, 2, 1)).mean(2).transpose(1, 2).flatten(1)
    found = embedding.features(capture(model, images.numpy(), 10)[0], "hidden1", images)
    assert torch.allclose(found, in_pairs, atol=1e-5)
