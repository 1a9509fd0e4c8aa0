"""Every page's script, with every kind of network and with nonsense in the address. Clicks are in tests/browser."""

import html
import json
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest
from torch import nn

import digitviz
from digitviz import Recipe
from digitviz.datasets import APP
from digitviz.importing.data import from_path, options_from
from digitviz.keys import KEYS
from digitviz.recipe import SHIPPED
from digitviz.store import data as stored_data
from digitviz.store import runs

FASHION = Path("/usr/share/datasets/fashion-mnist")
VIEWS = {  # each with words that come late on it
    "/?image=3": "Download the report",
    "/Units?unit=0&image=1&off=0&sort=importance&own_scale=1&unshuffle=1": "Test image 1 is",
    "/Units?layer=hidden1&epoch=0&sort=class": "Which classes each",
    "/Embedding?mistakes=1&images=1&pick=0,0,1000,0,500,1000&image=2": "Test image 2 is",
    "/Embedding?layer=pixels&classes=0,1&pick=500,500&x=6": "Really confused",
    "/Embedding?solid=1&point=3&classes=1": "Test image 3 and its neighbours",
    "/Embedding?tsne=1&live=1&zoom=200,200,700,700&images=1&point=3": "Really confused",
    "/Mistakes?shares=1&diagonal=0&versus=digits-linear&cell=0,0": "Precision",
    "/Mistakes?view=trust&guess=holds&tempered=1&bin=9&image=1": "Each dot is a threshold",
    "/Playground?view=shuffle&guess=same": "Four scores|Train it on natural",
    "/Playground?view=why": "Check it|Train it on natural",
    "/Playground?view=seeds": r"Train \d+ networks",
    "/Playground?view=shift": "Every shift",
    "/Playground?view=fool&guess=both&attack=pgd&target=1": "Accuracy under PGD|Attack many test images",
    "/Draw?source=pad&embedding=1&pad="
    + "000gg000" * 8: "Every network's answer|Draw in the black|Train the network below",
    "/Draw?source=picture&mode=original": "Choose a picture|Train the network below",
    "/Train?view=recipe": "On the command line",
    "/Train?view=step&moment=6&node=output,1": "The gradient of each unit|The error, p",
    "/Train?view=step&moment=3&example=2": "Too short a step",
    "/Train?view=questions&question=dropout": "Just show me",
    "/Train?view=grid": r"Train \d networks",
    "/Train?view=network": "digitviz add-network",
    "/Train?view=data": "digitviz add-data",
    "/Classroom": "Open a room",
}


def visit(address, **more):
    parts = urlsplit(address)
    script = APP / "dashboard.py" if parts.path == "/" else next(APP.glob(f"pages/*_{parts.path[1:]}.py"))
    app = AppTest.from_file(script, default_timeout=120)
    app.query_params.update(dict(parse_qsl(parts.query)) | more)
    app.run()
    assert not app.exception, (address, app.exception[0].value, app.exception[0].stack_trace)
    return app


def figures_of(app):
    return [each.proto.bytes.decode() for each in app.get("bidi_component") if "figure" in each.proto.component_name]


def markup(app):
    return "".join(figures_of(app)[:-1])


def text_of(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def words(app):
    return text_of(markup(app))


def notices(app):
    return [text_of(notice) for notice in re.findall('<p class="notice".*?</p>', markup(app))]


def refused_keys(app):
    return list(json.loads(html.unescape(re.search('value="(.*)"', figures_of(app)[-1])[1])).get("amend", {}))


def expected_notices(address, run):
    """The beginnings of the only notices that these views may show."""
    linear = not run.model.hidden and run.model.first.kind == "dense"
    if "view=why" in address and (not run.model.sees_every_pixel or run.recipe.shuffle == "each"):
        return ["The theorem needs"]
    if "view=seeds" in address and linear:
        return ["A linear network has one best"]
    if "view=grid" in address and linear:
        return ["A linear network has no width"]
    if "view=grid" in address and run.name == "mnist-cnn-shifted":  # even for one epoch
        return ["The browser's limit is 3,000 billion"]
    if "view=grid" in address and run.name == "wide":
        return ["The browser's limit is 512 units"]
    return []


def visit_all(name):
    for address, landmark in VIEWS.items():
        app, run = visit(address, net=name), digitviz.load(name)
        assert f'data-key="net" data-value="{name}"' in markup(app)
        expected = expected_notices(address, run)
        found = [notice for notice in notices(app) if "far from the images" not in notice]
        assert len(found) == len(expected) and all(map(str.startswith, found, expected)), (address, found)
        assert expected or re.search(landmark, words(app)), address
        assert not re.search(r"\b(nan|inf|None|False)\b(?! of the)", re.sub('src="[^"]*"', "", markup(app))), address
        yield app


@pytest.mark.parametrize("name", SHIPPED)
def test_every_page_works_with_every_shipped_network(name):
    assert all(map(words, visit_all(name)))


def all_dead():
    run = digitviz.train(Recipe(epochs=1))
    weights = run.model.snapshot() | {"hidden1.bias": torch.full((32,), -99.0)}
    return replace(run, model=run.model.with_weights(weights))


ODD = {
    "all-dead": all_dead,
    "one-unit": lambda: digitviz.train(Recipe(widths=(1,), epochs=1)),
    "wide": lambda: digitviz.train(Recipe(widths=(300, 300), activation="tanh", epochs=1)),
    "each": lambda: digitviz.train(Recipe(shuffle="each", frame=10, activation="sigmoid", epochs=1)),
    "small-cnn": lambda: digitviz.train(Recipe(architecture="cnn", filters=(1,), epochs=1)),
}
IMPORTS = {
    "pooled-first": [nn.AvgPool2d(2), nn.Flatten(), nn.Linear(16, 5), nn.GELU(), nn.Linear(5, 10)],
    "no-dense": [nn.Conv2d(1, 4, 3), nn.ReLU(), nn.Conv2d(4, 10, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten()],
    "one-conv": [nn.Conv2d(1, 10, 3), nn.AdaptiveMaxPool2d(1), nn.Flatten()],
    "normalised": [nn.Flatten(), nn.Linear(64, 6), nn.ReLU(), nn.BatchNorm1d(6), nn.Linear(6, 6), nn.Linear(6, 10)],
}


@pytest.mark.parametrize("name", [*ODD, *IMPORTS])
def test_every_page_works_with_odd_networks(name):
    if name in ODD:
        runs.save(ODD[name](), name)
    else:
        digitviz.add_network(nn.Sequential(*IMPORTS[name]).eval(), "digits", name)
    assert all(map(words, visit_all(name)))


def test_hostile_class_names_stay_text_and_a_class_may_have_no_test_image():
    digits = digitviz.load_data("digits")
    kept = {split: (labels != 9) | (split == "train") for split, labels in digits.labels.items()}
    data = replace(
        digits,
        name="odd",
        fingerprint="odd",
        about="<script>about",
        classes=tuple(f'={label}"><script>' for label in range(10)),
        labels={split: labels[kept[split]] for split, labels in digits.labels.items()},
        read=lambda split: digits.pixels(split)[kept[split]],
    )
    stored_data.save(data)
    runs.save(digitviz.train(Recipe(data="odd", epochs=2)), "odd-mlp")
    assert not any("<script" in markup(app) for app in visit_all("odd-mlp"))
    mistakes = visit("/Mistakes?net=odd-mlp&cell=9,9")
    assert "no images" in words(mistakes)
    assert not re.search('(data-csv="|\n|,)(&#34;)?=', markup(mistakes))


@pytest.mark.skipif(not FASHION.exists(), reason="needs Debian's dataset-fashion-mnist")
def test_fashion_mnist_on_every_page():
    names = "T-shirt,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Ankle boot"
    stored_data.save(from_path(FASHION, "fashion", options_from(names, "", "", 0)))
    runs.save(digitviz.train(replace(SHIPPED["mnist-mlp"], data="fashion", epochs=1)), "clothes")
    named = [address for address, app in zip(VIEWS, visit_all("clothes"), strict=True) if "Sneaker" in words(app)]
    pages = {"/", "/Units", "/Embedding", "/Mistakes", "/Playground", "/Draw", "/Train"}
    assert {urlsplit(address).path for address in named} == pages


def test_a_grid_that_is_too_long_for_the_browser_trains_for_fewer_epochs_and_says_so():
    assert "each trains for 10 epochs instead of 20" in words(visit("/Train?view=grid&net=mnist-mlp-shifted"))
    assert "instead of" not in words(visit("/Train?view=grid&net=mnist-mlp"))
    (refusal,) = notices(visit("/Train?view=grid&widths=300"))
    assert "512 units" in refusal and "--epochs" not in refusal


@pytest.mark.parametrize(
    ("address", "figures"),
    [
        ("/", ["349 of 360", "standard error 0.9", "2.32", "Epoch 21", "351 of 360", "347 of 360", "0.56", "0.68"]),
        ("/Units?unit=20", ["1 is dead", "6 rarely active", "22.4 are active", "Unit 20", "Dead"]),
        ("/Embedding", ["0.338 + 0.201"]),
        ("/Mistakes", ["8 read as 1 (twice)", "4 read as 8 (twice)"]),
        ("/Playground?guess=worse", ["349 of 360", "20 of 360", "You said “clearly worse”"]),
        ("/Playground?view=shift", ["167 of 360", "35 → 12 of 36"]),
        ("/Playground?view=frames", ["56.6%"]),
        ("/?net=mnist-linear", ["7,850"]),
        ("/?net=mnist-mlp", ["101,770"]),
    ],
)
def test_the_lessons_figures_are_on_the_pages(address, figures):
    text = words(visit(address))
    assert [figure for figure in figures if figure not in text] == []


def test_the_answer_waits_for_a_guess():
    assert "answers the question" not in words(visit("/Playground"))


nonsense = st.sampled_from(
    ["-1", "1e9", "99999", "nan", "0", "1", "1,", "1,2,3", "<b>", "..", "٣", "\0", "9" * 5000]
) | st.text(max_size=6)


@settings(max_examples=100)
@given(st.sampled_from([*VIEWS]), st.dictionaries(st.sampled_from([*KEYS]), nonsense, min_size=8, max_size=20))
def test_no_address_breaks_a_page(address, changes):
    assert words(visit(address, **changes)) or "room" in changes


def test_nonsense_gives_the_default_and_leaves_the_address():
    app = visit("/Units?unit=999&sort=colour")
    assert refused_keys(app) == ["sort", "unit"]
    assert words(app) == words(visit("/Units"))


def test_a_network_that_is_not_there_is_named():
    assert notices(visit("/Units?net=nothing")) == ["The network nothing is not on this server."]


def test_a_damaged_network_says_so_and_the_page_goes_on(home):
    runs.save(digitviz.load("digits-mlp"), "mine")
    (home / "networks/mine/weights.safetensors").write_bytes(b"")
    text = words(visit("/Mistakes?net=mine"))
    assert "mine are damaged" in text
    assert "349 of 360" in text


def test_a_link_never_starts_training():
    app = visit("/Train?seed=77&asked=1")
    assert "Stop" not in words(app)
    assert "digitviz train digits-mlp --seed 77" in words(app)


def test_a_recipe_past_the_limits_is_refused_at_once():
    assert "limit is 512 units in a layer" in words(visit("/Train?widths=60000"))
