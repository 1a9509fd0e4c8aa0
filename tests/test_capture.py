"""Whatever torch can export comes in exactly, and every analysis of it agrees with the original."""

import copy
import io
import json

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn
from torch.nn import functional as F

import digitviz
from digitviz import UserError
from digitviz.analysis.reading import explain
from digitviz.analysis.units import ablations
from digitviz.importing.networks import export, from_file, from_model
from digitviz.importing.networks.capture import capture
from digitviz.store import runs
from tests.models import MODELS, Custom, dense, scores_of, then, trained

DIGITS = digitviz.load_data("digits")
TEST, LABELS = DIGITS.images("test"), DIGITS.labels["test"]
_runs = {}


def opened(name):
    if name not in _runs:
        _runs[name] = from_model(trained(name), DIGITS)
    return _runs[name]


def in_evaluation(name):
    model = MODELS[name]()
    model.load_state_dict(trained(name).state_dict())
    return model.eval()


@pytest.mark.parametrize("name", MODELS)
def test_a_module_is_copied_stored_and_exported_exactly(name):
    before = copy.deepcopy(trained(name).state_dict())
    runs.save(opened(name), "mine")
    assert trained(name).training
    torch.testing.assert_close(trained(name).state_dict(), before, rtol=0, atol=0)

    run, original = digitviz.load("mine"), in_evaluation(name)
    wanted = scores_of(original, TEST).softmax(1).detach()
    for count in (1, 2, 7, 360):
        np.testing.assert_allclose(run.predict(TEST[:count]), wanted[:count], atol=2e-5)
    assert run.model.size == sum(weights.numel() for weights in original.parameters())

    again = from_file(io.BytesIO(export(run)), "mine.safetensors", DIGITS, trusted=name == "nearest centre")
    np.testing.assert_array_equal(again.predict(TEST), run.predict(TEST))


@pytest.mark.parametrize("name", ["residual", "vit", "lstm"])
def test_gradients_are_the_originals(name):
    images = [torch.tensor(TEST[:3], requires_grad=True) for _ in range(2)]
    ours, theirs = opened(name).model(images[0]), scores_of(in_evaluation(name), images[1])
    gradients = [torch.autograd.grad(scores[:, 3].sum(), x) for scores, x in zip((ours, theirs), images, strict=True)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "layers"),
    [
        ("pytorch example", "conv1 conv 4 relu, conv2 conv 6 relu, hidden1 dense 12 relu, output dense 10 none"),
        ("norm, then relu", "hidden1 dense 12 relu, output dense 10 none"),
        ("own matrices", "hidden1 dense 12 relu, output dense 10 none"),
        ("lstm", "recurrent1 recurrent 12 none, output dense 10 none"),
        ("final states", "recurrent1 recurrent 12 none, output dense 10 none"),
        ("row by row", "hidden1 sequence 5 relu, output dense 10 none"),
        ("attention", "hidden1 sequence 12 none, hidden2 sequence 36 none, output dense 10 none"),
        ("nearest centre", "dense1 dense 6 tanh, output other 10 none"),
    ],
)
def test_the_layers_that_are_found(name, layers):
    found = opened(name).model.layers.values()
    assert ", ".join(f"{each.name} {each.kind} {each.units} {each.activation.name}" for each in found) == layers


def test_where_two_paths_meet_only_the_longer_takes_the_skip_and_the_activation():
    layers = opened("residual").model.layers
    assert (layers["conv5"].activation.name, layers["conv6"].activation.name) == ("relu", "none")


def test_each_use_of_the_same_weights_is_a_layer():
    model, original, states = opened("unrolled").model, in_evaluation("unrolled"), []
    original.cell.register_forward_hook(lambda _, __, sums: states.append(sums.tanh()))
    scores_of(original, TEST)
    assert [layer.name for layer in model.hidden] == ["hidden1", *(f"hidden1-{use}" for use in range(2, 9))]
    torch.testing.assert_close([*model.activations(torch.tensor(TEST)).values()][:-1], states)
    assert sum(layer.parameters for layer in model.layers.values()) == model.size


@pytest.mark.parametrize(
    ("name", "layer", "module", "arrange"),
    [
        ("final states", "recurrent1", "rnn", lambda output: torch.cat([*output[1][0][-2:]], 1)),
        ("row by row", "hidden1.sum", "row", lambda output: output.view(-1, 8, 5).transpose(1, 2)[:, :, None]),
        ("vit", "hidden2.sum", "encoder.layers.0.self_attn", lambda output: output[0].transpose(1, 2)[:, :, None]),
    ],
)
def test_images_and_units_are_found_wherever_they_lie(name, layer, module, arrange):
    original, wanted = in_evaluation(name), []
    original.get_submodule(module).register_forward_hook(lambda _, __, output: wanted.append(arrange(output)))
    scores, images = scores_of(original, TEST), torch.tensor(TEST)
    torch.testing.assert_close(opened(name).model.values_at(images, layer), wanted[0], atol=1e-4, rtol=1e-4)
    patched = opened(name).model.activations(images, ["output"], {layer: lambda _: wanted[0]})
    torch.testing.assert_close(patched["output"], scores, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "field", "sees_every_pixel"),
    [
        ("scales its own pixels", (8, 8), True),
        ("own matrices", (8, 8), True),
        ("residual", (3, 3), False),
        ("three channels", None, False),
        ("lstm", None, False),
        ("attention", None, False),
    ],
)
def test_only_weights_over_pixels_are_pictures(name, field, sees_every_pixel):
    assert (opened(name).model.field, opened(name).model.sees_every_pixel) == (field, sees_every_pixel)


@pytest.mark.parametrize(
    ("name", "layer", "module", "axis"),
    [
        ("residual", "conv3", "2", 1),
        ("vit", "hidden3", "encoder.layers.0.linear1", 2),
        ("attention", "hidden1", "embed", 2),
        ("row by row", "hidden1", "row", 1),
        ("scores and features", "hidden1", "fc1", 1),
    ],
)
def test_an_ablation_is_what_a_hook_on_the_original_gives(name, layer, module, axis):
    original = in_evaluation(name)
    wanted = []
    for unit in range(opened(name).model.layers[layer].units):
        with original.get_submodule(module).register_forward_hook(
            lambda _, __, output, unit=unit: output.index_fill(axis, torch.tensor(unit), 0)
        ):
            wanted.append(int((scores_of(original, TEST).argmax(1).numpy() == LABELS).sum()))
    assert ablations(opened(name), layer)[:, 0].tolist() == wanted
    assert len(set(wanted)) > 1
    assert (opened(name).without(layer, (1,)).predict(TEST).argmax(1) == LABELS).sum() == wanted[1]


NOT_LINEAR = {
    "rarer activations",
    "layer norm",
    "branches",
    "skip to the end",
    "final states",
    "vit",
    "attention",
    "nearest centre",
}


@pytest.mark.parametrize("name", MODELS)
def test_contributions_add_up_or_are_not_offered(name):
    readings = [explain(opened(name), image) for image in TEST[:40]]
    if name in NOT_LINEAR:
        assert readings[0].contributions is None
        return
    biases = {}  # what is left of the gap must not depend on the image
    for each in readings:
        left = each.scores[each.answer] - each.scores[each.rival] - each.contributions.sum()
        assert biases.setdefault((each.answer, each.rival), left) == pytest.approx(left, abs=1e-3)
    assert len(biases) < len(readings)


@pytest.mark.parametrize("end", [nn.Softmax(1), then(lambda x: x.exp() / x.exp().sum(1, keepdim=True))])
def test_a_network_for_flat_images_that_ends_in_probabilities(end):
    model = nn.Sequential(*trained("no activation")[1:], end)
    wanted = model(torch.tensor(TEST).flatten(1)).detach()
    np.testing.assert_allclose(from_model(model, DIGITS).predict(TEST), wanted, atol=1e-5)


def test_filters_that_are_used_with_two_strides():
    def twice(self, x):
        return self.fc(torch.cat([F.conv2d(x, self.w, stride=stride).flatten(1) for stride in (1, 2)], 1))

    graph, wanted = capture(Custom(twice, w=nn.Parameter(torch.ones(1, 1, 3, 3)), fc=nn.Linear(45, 10)), TEST[:9], 10)
    torch.testing.assert_close(graph(torch.tensor(TEST[:9])).softmax(1), wanted)


def test_dropout_is_off_even_if_forward_forgets():
    first, activation, last = trained("data parallel").module[1:]
    model = nn.Sequential(nn.Flatten(), first, activation, then(F.dropout), last)
    np.testing.assert_array_equal(from_model(model, DIGITS).predict(TEST), opened("data parallel").predict(TEST))


@pytest.mark.parametrize(("channels", "side"), [(1, 32), (3, 8), (3, 32)])
def test_the_two_lines_that_wrap_a_model_for_other_images_work(channels, side):
    model = nn.Sequential(nn.Conv2d(channels, 2, 3), nn.Flatten(), nn.Linear(2 * (side - 2) ** 2, 10))
    with pytest.raises(UserError, match=f"{channels}×{side}×{side}") as refusal:
        capture(model, TEST[:9], 10)
    names = {"nn": nn}
    exec("\n".join(str(refusal.value).splitlines()[-2:]), names)
    graph, wanted = capture(names["Wrapped"](model), TEST[:9], 10)
    torch.testing.assert_close(graph(torch.tensor(TEST[:9])).softmax(1), wanted)


def diverged():
    model = dense()
    model[1].weight.data[0, 0] = torch.nan
    return model


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (torch.jit.ScriptModule, "TorchScript"),
        (lambda: dense(then(lambda x: x if x.sum() > 0 else -x)), "cannot export"),
        (lambda: dense(nn.BatchNorm1d(12, track_running_stats=False)), "differ|batch|other images"),
        (lambda: Custom(lambda self, x: self.net(x) * (1 if len(x) < 10 else 9), net=dense()), "differ"),
        (lambda: dense(then(lambda x: torch.stack(list(x)))), "other numbers of images"),
        (lambda: dense(then(lambda x: x + torch.randn_like(x))), "differ"),
        (lambda: nn.Linear(784, 10), "each image of 8×8"),
        (lambda: nn.Linear(64, 3), "3 outputs, but digits has 10 classes"),
        (lambda: then(lambda x: x.flatten(1)[:, :10]), "no Linear, Conv or recurrent layer"),
        (diverged, "holds NaN"),
    ],
)
def test_a_refusal_names_the_cause(make, message):
    with pytest.raises(UserError, match=message):
        from_model(make(), DIGITS)


def with_step(step):
    """An exported file with one more step after its first."""
    run = opened("no activation")
    packed = export(run)
    about = json.loads(json.loads(packed[8 : 8 + int.from_bytes(packed[:8], "little")])["__metadata__"]["digitviz"])
    about["network"]["steps"].append({"kwargs": {}, **step})
    return io.BytesIO(safetensors.torch.save(run.model.state_dict(), {"digitviz": json.dumps(about)}))


@pytest.mark.parametrize(
    ("step", "trusted", "message"),
    [
        ({"op": "from_file", "args": ["notes.txt", False, 10]}, True, "cannot store"),
        ({"op": "add_.Tensor", "args": [{"step": 1}, 1]}, True, "cannot store"),
        ({"op": "sort", "args": [{"step": 1}]}, False, "may not bring"),
        ({"op": "slice.Tensor", "args": [{"step": 1}, 0, {"batch": 1}]}, False, "may not bring"),
        ({"op": "zeros", "args": [[10**6, 10**6]]}, False, "^This network has .* values from one step"),
        ({"op": "repeat", "args": [{"step": 0}, [1, 1, 10**4, 10**4]]}, False, "values from one step"),
        ({"op": "max_pool2d", "args": [{"step": 0}, 10**4, 1, 5000]}, False, "operations for each image"),
        ({"op": "reshape", "args": [{"step": 0}, [3, 11]]}, False, "do not fit together"),
    ],
)
def test_a_files_operations_are_checked_before_any_runs(step, trusted, message):
    with pytest.raises(UserError, match=message):
        from_file(with_step(step), "mine.safetensors", DIGITS, trusted=trusted)


def test_an_untrained_model_is_let_in_but_not_one_that_is_sure_and_wrong():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        assert (from_model(MODELS["residual"](), DIGITS).predict(TEST).argmax(1) == LABELS).mean() < 0.2
    for_other_data = nn.Sequential(then(lambda x: x.transpose(2, 3)), trained("no activation"))
    with pytest.raises(UserError, match="where chance gives"):
        from_model(for_other_data, DIGITS, "0-1")
