"""digitviz.plot: the right numbers, a true timeline, and nothing of the dashboard."""

import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix

import digitviz
from digitviz import Recipe, UserError, plot, transforms
from digitviz.figures.export.notebook import Timeline
from tests.test_pages import ODD, text_of

RUN, LINEAR = digitviz.load("digits-mlp"), digitviz.load("digits-linear")
OF_A_RUN = [name for name in plot.__all__ if name not in ("four_pixels", "question")]


def draw(name, run):
    return getattr(plot, name)(
        run, *{"unit": [0], "node": [0], "neighbours": [0], "comparison": [run.at(0)]}.get(name, [])
    )


def frames(figure):
    source = re.search("<main>(.*)</main>", figure._repr_html_(), re.DOTALL)[1]
    parts = re.split('<div class="dv" data-moment="(.*?)">', source)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def answers(run):
    return run.predict(run.test.images).argmax(1)


def test_the_units_numbers_are_their_weights():
    found = plot.units(RUN, sort="share").data
    assert found["share active"].is_monotonic_decreasing and found["share active"].iloc[-1] == 0
    assert np.array_equal(found.filter(like="pixel"), RUN.model.weight("hidden1").numpy()[found["unit"]])
    assert np.array_equal(plot.units(LINEAR).data.set_index("class"), LINEAR.model.weight("output"))


def test_a_unit_and_the_selectivity_give_mean_responses():
    hidden = np.maximum(
        RUN.test.images.reshape(360, -1) @ RUN.model.weight("hidden1").numpy().T
        + RUN.model.hidden1.bias.detach().numpy(),
        0,
    )
    means = np.array([hidden[RUN.test.labels == label].mean(0) for label in range(10)])
    assert np.allclose(plot.selectivity(RUN).data.set_index("unit").sort_index().T, means, atol=1e-5)
    assert np.allclose(plot.unit(RUN, np.int64(7)).data["Mean response by class"], means[:, 7], atol=1e-5)


def test_the_embeddings_numbers_are_principal_components():
    found = plot.embedding(RUN, "pixels").data[["component 1", "component 2"]]
    assert np.allclose(abs(found), abs(PCA(2).fit_transform(RUN.test.images.reshape(360, -1))), atol=1e-3)


def test_the_matrices_count_each_networks_answers():
    wanted = [confusion_matrix(RUN.test.labels, answers(run)) for run in (RUN.at(1), LINEAR)]
    assert np.array_equal(plot.confusion(RUN.at(1)).data.iloc[:, 1:], wanted[0])
    both = plot.comparison(RUN.at(1), LINEAR).data
    assert np.array_equal(both.iloc[:, 2:], np.vstack(wanted))
    assert list(both["network"].unique()) == ["digits-mlp at epoch 1", "digits-linear"]
    shares = confusion_matrix(RUN.test.labels, answers(LINEAR), normalize="true")
    assert np.allclose(plot.comparison(RUN, LINEAR, shares=True).data.iloc[10:, 2:], shares)


def test_two_networks_of_one_name_are_told_apart():
    figure = plot.comparison(*(digitviz.from_model(run.model, "digits", name="Net") for run in (RUN.at(0), RUN)))
    assert list(figure.data["network"].unique()) == ["Net (first)", "Net (second)"]
    assert "Net (second) is better" in text_of(figure.markup)


def test_the_numbers_of_curves_shifts_and_images():
    assert plot.curves(RUN).data["validation loss"].idxmin() == 21
    moved = RUN.predict(transforms.shift(RUN.test.images, -1, 2)).argmax(1)
    assert plot.shift_map(RUN).data.set_index("dy \\ dx").loc[2, -1] == (moved == RUN.test.labels).sum()
    assert np.allclose(plot.network(RUN, 56).data["probability"], RUN.predict(RUN.test.images[56:57])[0], atol=1e-6)
    assert plot.images(RUN, [56]).data.to_numpy().tolist() == [[56, "4", "8"]]


def test_each_frame_is_the_figure_of_its_own_epoch():
    found = frames(plot.confusion(RUN))
    assert {"epoch 0", "epoch 21", "epoch 30"} < set(found)
    for moment, markup in found.items():
        right = (answers(RUN.at(int(moment.split()[1]))) == RUN.test.labels).sum()
        assert f"It reads {right} of 360" in text_of(markup)


def test_a_view_with_units_off_has_no_timeline_since_they_would_come_on():
    assert list(frames(plot.confusion(RUN.without("hidden1", (1, 2))))) == [""]


def test_the_pixels_have_a_timeline_only_if_mistakes_are_ringed():
    assert list(frames(plot.embedding(RUN, "pixels"))) == [""]
    assert "epoch 0" in frames(plot.embedding(RUN, "pixels", mistakes=True))


@pytest.mark.parametrize("shown", [0, 1, 17, 29, 30])
@pytest.mark.parametrize("count", [3, 12, 50])
def test_a_timeline_keeps_its_ends_and_the_moment_that_was_asked_for(shown, count):
    found = Timeline("epoch", range(31), shown, count, str).spread(count)
    assert {0, shown, 30} <= set(found) and len(found) == min(count, 31)


@pytest.mark.parametrize("name", OF_A_RUN)
def test_on_mnist_a_figure_is_small_names_its_network_and_has_only_controls_that_work(name):
    figure = draw(name, digitviz.load("mnist-mlp"))
    assert len(figure._repr_html_().encode()) < 1_400_000
    assert not re.search(r"(?<!xmlns=.)https?://", figure._repr_html_())
    for markup in frames(figure).values():
        assert "mnist-mlp" in text_of(re.search("<h3>.*?</h3>", markup)[0])
        assert not re.search(
            r"<(button|a|details|select|input)\b|\b(Tap|Click|Choose|Save|Switch)\b", re.sub('src="[^"]*"', "", markup)
        )


@pytest.mark.parametrize("kind", ODD)
def test_every_figure_of_an_odd_network(kind):
    run = ODD[kind]()
    for name in OF_A_RUN:
        figure = draw(name, run)
        assert len(figure.data) and all(map(text_of, frames(figure).values()))


def test_a_wide_layer_comes_in_parts_and_says_so():
    figure = plot.units(ODD["wide"](), part=1)
    assert figure.data["unit"].tolist() == list(range(256, 300))
    assert "These are 44 of its 300 units" in figure.markup


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: plot.units(RUN.model), "needs a run"),
        (lambda: plot.units(RUN, "fc1"), "one of hidden1, output, not 'fc1'"),
        (lambda: plot.units(RUN, sort="size"), "sort must be one of"),
        (lambda: plot.units(RUN, unshuffle=True), "one fixed shuffle"),
        (lambda: plot.unit(RUN, 32), "from 0 to 31"),
        (lambda: plot.embedding(RUN, x=0), "one of 1, 2"),
        (lambda: plot.embedding(RUN, classes=["4"]), "from 0 to 9"),
        (lambda: plot.network(RUN, -1), "from 0 to 359"),
        (lambda: plot.embedding(RUN, 0), "one of pixels, hidden1, output, not 0"),
        (lambda: plot.units(RUN, 0), "one of hidden1, output, not 0"),
        (lambda: plot.neighbours(RUN, RUN.test.images[0]), r"not an array of shape \(8, 8\)"),
        (lambda: plot.images(RUN, torch.tensor([True, False])), "whole number"),
        (lambda: plot.images(RUN, range(300)), "At most 256"),
        (lambda: plot.comparison(RUN, digitviz.load("mnist-mlp")), "same test images"),
        (lambda: plot.curves(digitviz.from_model(RUN.model, "digits")), "digitviz.watch"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(UserError, match=words):
        call()


def test_a_run_that_is_not_stored_is_called_by_its_recipe():
    assert (
        repr(plot.confusion(digitviz.train(Recipe(epochs=2))))
        == "<Figure: Confusion matrix · digits-mlp with epochs 2>"
    )


def test_a_notebook_needs_no_streamlit(tmp_path):
    code = (
        "import sys, digitviz; figure = digitviz.plot.units(digitviz.load('digits-mlp')); figure._repr_html_();"
        "figure.data; figure.save(sys.argv[1]); assert 'streamlit' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "units.pdf"], check=True)
    assert (tmp_path / "units.pdf").read_bytes().startswith(b"%PDF")
