"""The diagram and a node's arithmetic, against sums done by hand."""

import re
from functools import cache

import numpy as np
import pytest
import torch
from torch import nn

import digitviz
from digitviz import Recipe, UserError, plot
from digitviz.analysis.arithmetic import arithmetic, softmax
from digitviz.analysis.contributions import Place
from digitviz.analysis.diagram import diagram, unlit
from digitviz.analysis.reading import explain_test_image
from digitviz.figures import arithmetic as arithmetic_figures
from digitviz.figures.diagram import view
from digitviz.figures.export import elements, files
from digitviz.importing.networks import from_model
from tests.models import MODELS, conv, trained
from tests.test_pages import refused_keys, text_of, visit, words

MLP, CNN = digitviz.load("digits-mlp"), digitviz.load("mnist-cnn")


@cache
def opened(name):
    return from_model(trained(name), MLP.data)


def untrained(make):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return digitviz.from_model(make(), "digits")


def worked(run, *place):
    return arithmetic(run, explain_test_image(run, 5), Place(*place))


def weights(run, layer):
    return getattr(run.model, layer).weight.detach().numpy(), getattr(run.model, layer).bias.detach().numpy()


def test_an_edge_is_a_value_times_its_weight_and_the_largest_are_drawn():
    reading, x = explain_test_image(MLP, 5), MLP.test.images[5].ravel()
    (first, bias), (second, _) = weights(MLP, "hidden1"), weights(MLP, "output")
    hidden, edges = np.maximum(first @ x + bias, 0), diagram(MLP, reading).edges
    for source, target, amount in edges:
        index = 8 * source.cell[0] + source.cell[1] if source.cell else source.unit
        terms = (first * x if target.layer == "hidden1" else second * hidden)[target.unit]
        assert amount == pytest.approx(terms[index], abs=1e-5)
    into_answer = [edge.source.unit for edge in edges if edge.target == ("output", reading.answer, None)]
    assert into_answer == np.argsort(-abs(second[reading.answer] * hidden))[:10].tolist()
    assert set(into_answer) <= {edge.target.unit for edge in edges if edge.source.layer == "pixels"}


@pytest.mark.parametrize("way", ["wide", "tall"])
def test_an_edge_is_drawn_from_its_pixel_in_the_colour_of_its_sign(way):
    found = diagram(MLP, explain_test_image(MLP, 5), Place("hidden1", 3))
    (svg,) = elements.find(elements.parse(view(found, "").markup), way)
    drawn = set()
    for path in elements.find(svg, "lit"):
        for start in re.findall(r"M(\d+) (\d+)", path.get("d")):
            x, y = np.array(start, int) - ([0, 101] if way == "wide" else [101, 0])  # from the image's corner
            drawn.add((y * 8 // 150, x * 8 // 150, "raises" in elements.classes(path)))
    terms = weights(MLP, "hidden1")[0][3] * MLP.test.images[5].ravel()
    assert drawn == {(*divmod(index, 8), terms[index] > 0) for index in np.argsort(-abs(terms))[:10]}


def test_layer_sizes_show_their_sums():
    sums = [elements.text(each) for each in elements.parse(plot.network(CNN).markup).iter("small")]
    assert sums == ["28×28 pixels", "1×5×5 × 16 + 16", "16×5×5 × 32 + 32", "512 × 64 + 64", "64 × 10 + 10"]


def test_without_an_image_there_is_no_answer():
    found = view(unlit(CNN), "Waiting").markup
    assert "<path" not in found and "%" not in text_of(found) and found.count("Map ") == 48


def test_a_wide_layer_shows_the_units_that_matter():
    run = digitviz.train(Recipe(widths=(300,), epochs=1))
    found = diagram(run, explain_test_image(run, 0), Place("hidden1", 299))
    assert len(found.columns[0].units) == 128 and 299 in found.columns[0].units
    assert sum(edge.target.layer == "output" for edge in found.edges) == 15
    assert "hidden1: 128 of 300" in text_of(view(found, "").markup)


def test_a_dense_unit_step_by_step():
    found, (weight, bias) = worked(MLP, "hidden1", 3), weights(MLP, "hidden1")
    total = weight[3] @ MLP.test.images[5].ravel() + bias[3]
    assert np.array_equal(found.terms.inputs[0], MLP.test.images[5])
    assert np.array_equal(found.terms.weights.ravel(), weight[3])
    assert [stage.value for stage in found.stages] == pytest.approx([total, max(total, 0)], abs=1e-5)
    said = text_of(arithmetic_figures.node(found).markup).replace("−", "-")
    assert f"64 products add up to{total - bias[3]:.3f}Bias{bias[3]:+.3f}Sum{total:.3f}After ReLU" in said


def test_a_cell_of_a_feature_map_step_by_step():
    found, (weight, bias), image = worked(CNN, "conv1", 2, (9, 12)), weights(CNN, "conv1"), CNN.test.images[5]
    sums = np.array([[(image[y : y + 5, x : x + 5] * weight[2, 0]).sum() + bias[2] for x in (12, 13)] for y in (8, 9)])
    assert found.terms.patch == (slice(9, 14), slice(12, 17)) and image[found.terms.patch].any()
    assert np.array_equal(found.terms.inputs[0], image[9:14, 12:17]) and np.allclose(found.terms.weights, weight[2])
    assert [(stage.kind, stage.cell) for stage in found.stages] == [
        ("sum", (9, 12)),
        ("pool", (4, 6)),
        ("activation", (4, 6)),
    ]
    assert np.allclose(found.stages[1].pooled, sums, atol=1e-5)
    assert [stage.value for stage in found.stages] == pytest.approx(
        [sums[1, 0], sums.max(), max(sums.max(), 0)], abs=1e-5
    )


def test_a_deeper_cell_sums_over_every_channel():
    found, (weight, _) = worked(CNN, "conv2", 7, (3, 4)), weights(CNN, "conv2")
    with torch.no_grad():
        below = CNN.model.values_at(torch.tensor(CNN.test.images[5:6]), "conv1")[0].numpy()
    by_channel = (below[:, 3:8, 4:9] * weight[7]).sum((1, 2))
    assert [each.source.unit for each in found.strongest] == np.argsort(-abs(by_channel))[:10].tolist()
    assert found.terms.channel == abs(by_channel).argmax()
    assert worked(CNN, "hidden1", 0).terms.inputs.shape == (32, 4, 4)


def test_pooling_that_leaves_a_cell_out_and_pooling_twice():
    run = untrained(lambda: conv(nn.MaxPool2d(4, 1), nn.AvgPool2d(2), left=4))
    first, last = worked(run, "conv1", 0, (4, 0)), worked(run, "conv1", 0, (5, 0))
    assert [stage.cell for stage in first.stages] == [(4, 0), (1, 0), (0, 0)] and not first.dropped
    assert first.stages[2].value == pytest.approx(first.stages[2].pooled.mean())
    assert [stage.cell for stage in last.stages] == [(5, 0), (2, 0)] and last.dropped


def test_the_softmax_step_by_step():
    reading = explain_test_image(MLP, 56)
    found = softmax(reading)
    assert np.allclose(found.exponentials / found.exponentials.sum(), MLP.predict(MLP.test.images[56:57])[0], atol=1e-6)
    assert np.allclose(found.exponentials, np.exp(reading.scores)) and np.allclose(
        np.exp(-found.losses), reading.probabilities
    )


def test_huge_scores_are_shifted_before_their_exponentials():
    run = untrained(lambda: nn.Sequential(nn.Flatten(), nn.Linear(64, 10)))
    run.model.get_parameter("output.weight").data *= 1e5
    said = text_of(plot.node(run, 0).markup)
    assert re.search(r"score − \d{4,}", said) and not re.search("inf|nan", said)


def test_a_unit_that_is_switched_off_gives_nothing():
    reading = explain_test_image(MLP, 5)
    unit = diagram(MLP, reading).edges[0].source.unit
    run = MLP.without("hidden1", (unit,))
    assert unit not in [each.source.unit for each in worked(run, "output", reading.answer).strongest]
    assert "Switched off0.000" in text_of(plot.node(run, unit, image=5).markup)


@pytest.mark.parametrize("name", MODELS)
def test_every_node_of_any_model_has_its_own_weights_and_bias(name):
    run = opened(name)
    reading, parameters = explain_test_image(run, 5), dict(run.model.named_parameters())
    for layer in run.model.layers.values():
        found = worked(run, layer.name, 1, (1, 1))
        for figure in (arithmetic_figures.node(found), view(diagram(run, reading, found.place), "")):
            assert not re.search(r"\b(nan|inf|False|None)\b", text_of(figure.markup))
            assert files.content(elements.without_interface(elements.parse(figure.markup)), "svg")
        assert (found.terms is None) == (layer.kind in ("recurrent", "other"))
        if found.terms:
            bias = parameters.get(layer.weights.replace("weight", "bias"), torch.zeros(2))
            assert found.terms.bias == pytest.approx(bias[1].item(), abs=1e-4)
            assert set(found.terms.weights.ravel()) <= {0, *parameters[layer.weights][1].detach().numpy().ravel()}


def test_the_address_chooses_a_node_and_its_cell():
    assert "conv1, filter 2, at row 23, column 1" in words(visit("/?net=mnist-cnn&node=conv1,2&row=-1&column=25"))
    assert "From scores to probabilities" in words(visit("/Mistakes?versus=digits-linear&versus_node=output,3"))
    for node in ("hidden1,32", "conv1,0", "pixels,0", "hidden1", ","):
        assert refused_keys(visit("/", node=node)) == ["node"]


def test_a_figure_takes_an_image_of_your_own_and_refuses_nonsense():
    assert np.allclose(
        plot.network(MLP, torch.tensor(MLP.test.images[7])).data["score"], plot.network(MLP, 7).data["score"]
    )
    assert plot.node(MLP, 3, image=5).data["product"].sum() == pytest.approx(worked(MLP, "hidden1", 3).stages[0].value)
    for call, message in [
        (lambda: plot.network(MLP, np.zeros((28, 28))), r"shape \(8, 8\)"),
        (lambda: plot.node(MLP, 0, cell=(0, 0)), "a layer that has maps"),
        (lambda: plot.node(CNN, 0, cell=(24, 0)), "from 0 to 23"),
    ]:
        with pytest.raises(UserError, match=message):
            call()
