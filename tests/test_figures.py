"""Marks are where their numbers say, in the colours that the legend says."""

import base64
import io
import re
from dataclasses import replace
from importlib import import_module
from inspect import isclass, ismodule

import numpy as np
import pytest
from PIL import Image

import digitviz
from digitviz import cache
from digitviz.analysis.mistakes import confusion
from digitviz.analysis.scatter import Plane, scatter, tapped
from digitviz.analysis.thumbnails import thumbnails
from digitviz.datasets import APP
from digitviz.figures import embedding
from digitviz.figures.mistakes import matrix
from digitviz.figures.thumbnails import pictures
from digitviz.figures.toolkit.charts import Axis, Bar, Plot, bars
from digitviz.figures.toolkit.markup import join
from digitviz.figures.toolkit.pixels import Scale, picture

RUN = digitviz.load("digits-mlp")


def pixels_of(html):
    content = base64.b64decode(re.search('base64,([^"]*)', html)[1])
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB")).astype(int)


def test_no_figure_runs_an_analysis():
    """Figures import the classes of records. The only functions that they may import are those of words and numbers."""
    paths = [path for path in (APP / "digitviz").rglob("*.py") if "figures" in (path.stem, *path.parent.parts[-2:])]
    names = [".".join(path.relative_to(APP).with_suffix("").parts).removesuffix(".__init__") for path in paths]
    assert {"digitviz.figures.units", "digitviz.classroom.figures"} < set(names)
    for name in names:
        for thing in vars(import_module(name)).values():
            is_function = callable(thing) and not isclass(thing)
            home = thing.__name__ if ismodule(thing) else thing.__module__ if is_function else ""
            if re.match(r"digitviz\.(analysis|playground|classroom)", home):
                assert re.search("figures|wording|statistics", home), (name, thing)


def test_a_figure_carries_its_numbers():
    found = confusion(RUN)
    figure = matrix(found, "Title")
    assert [list(row[1:]) for row in figure.rows[1:]] == found.counts.tolist()
    assert join(figure) == figure.markup and "<style" not in figure.markup


def test_a_figure_is_drawn_once_for_a_record_and_never_for_another():
    first = matrix(confusion(RUN), "Title")
    cache.measured.clear()
    assert matrix(confusion(RUN), "Title") is first
    assert matrix(confusion(RUN.at(0)), "Title").rows != first.rows
    assert matrix(replace(confusion(RUN), counts=confusion(RUN).counts.T), "Title").rows != first.rows


def test_an_image_is_light_ink_on_black():
    assert pixels_of(picture(np.array([[0, 1], [0.2, 0]])))[..., 0].tolist() == [[0, 255], [51, 0]]


def test_positive_is_red_negative_is_blue_and_zero_is_neither():
    (blue, white, red), *_ = pixels_of(Scale(2).picture(np.array([[-1.0, 0, 1]])))
    assert (blue.argmax(), white.tolist(), red.argmax()) == (2, [247] * 3, 0)


def test_a_units_tile_shows_its_own_weights():
    weights = RUN.model.weight("hidden1")[5].view(8, 8).numpy()
    shown = pixels_of(pictures(thumbnails(RUN, "hidden1", (2, 5)))[1])
    clear = np.abs(weights) > 0.05
    assert np.array_equal((shown[..., 0] > shown[..., 2])[clear], (weights > 0)[clear])


def test_bars_start_at_zero_and_are_as_long_as_their_values():
    found = re.findall(r"left:([\d.]+)%;width:([\d.]+)%", bars([Bar("a", 3, "", interval=(2, 2.6)), Bar("b", -1, "")]))
    assert found == [("25.0", "75.0"), ("75.0", "15.0"), ("0.0", "25.0")]


def test_more_is_further_right_and_further_up():
    plot = Plot(Axis("x", 0, 10), Axis("y", 0, 4))
    assert 'points="0,1000 500,250"' in plot.line([0, 5], [0, 3], "red")
    assert "left:50.0%;top:25.0%" in plot.pin(5, 3, "here")
    assert 'style="bottom:75.0%"><span>3<' in plot.draw([])


@pytest.mark.parametrize("label", [0, 4])
def test_a_tap_on_a_classs_name_finds_that_class(label):
    drawing = embedding.scatter(scatter(RUN, Plane("hidden1")), embedding.Marks()).markup
    pins = re.findall(r'left:([\d.]+)%;top:([\d.]+)%"><span class="class"', drawing)
    tap = tuple(round(10 * float(share)) for share in pins[label])
    assert RUN.test.labels[tapped(scatter(RUN, Plane("hidden1")), (), (tap,))] == label
