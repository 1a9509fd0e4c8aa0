"""The shuffle theorem on four pixels."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from digitviz import UserError, plot
from digitviz.figures.export import elements
from digitviz.playground.four_pixels import FILTER, four_pixels
from tests.test_pages import notices, visit, words

FOUR = st.tuples(*[st.integers(-9, 9)] * 4)


@given(FOUR, FOUR, st.permutations(range(4)))
def test_shuffled_weights_undo_the_shuffle(x, w, order):
    found, shuffled = four_pixels(x, w, tuple(order)), np.array(x)[order]
    assert found.px.ravel().tolist() == shuffled.tolist()
    assert found.sums == (np.dot(w, x), np.dot(w, shuffled), np.dot(w, x))
    assert (found.cp @ found.px).ravel().tolist() == np.correlate(x, FILTER).tolist()


def test_only_keeping_or_mirroring_the_order_leaves_the_band_whole():
    assert [order for order in permutations(range(4)) if not four_pixels(order=order).torn] == [
        (0, 1, 2, 3),
        (3, 2, 1, 0),
    ]


def test_the_figure_writes_out_each_product():
    figure = plot.four_pixels([1, 2, 3, 4], np.array([1, 0, 0, -2]), [1, 0, 2, 3])
    equations = elements.find(elements.parse(figure.markup), "equation")
    results = [[cell.text for cell in equation[-1][0]] for equation in equations]
    assert results == [["2", "1", "3", "4"], ["−7"], ["−6"], ["−7"], ["1", "1", "1"], ["1", "1", "1"]]
    assert "In 1 of its 3 rows" in figure.markup
    assert figure.data["shuffled w"].tolist() == [0, 1, 0, -2]


@pytest.mark.parametrize("given", [{"x": [1, 2]}, {"w": [1, 2, 3, 10]}, {"x": [0.5] * 4}, {"order": [0, 1, 1, 2]}])
def test_bad_input_is_refused(given):
    with pytest.raises(UserError, match=r"four whole numbers|once each"):
        plot.four_pixels(**given)


def test_the_page_says_what_is_true_of_the_example_whatever_the_network():
    said = words(visit("/Playground?view=why&net=mnist-cnn&four_order=0 1 2 3"))
    assert "here the same sum" in said and "keeps it whole" in said and "tears" not in said
    assert "once each" in notices(visit("/Playground?view=why&four_order=1,1"))[0]
