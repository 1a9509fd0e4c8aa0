"""Our architectures behave as modules, and their activations are what one gets by hand."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

import digitviz
from digitviz import Recipe, UserError
from digitviz.importing.networks import export, from_file
from digitviz.networks import build
from digitviz.networks.building import arguments_for, class_of
from digitviz.networks.cost import cost_of
from digitviz.recipe import CHOICES
from digitviz.store import runs

DIGITS = digitviz.load_data("digits")
X = torch.tensor(DIGITS.images("test")[:5])
every_architecture = pytest.mark.parametrize("architecture", CHOICES["architecture"])


def network(architecture):
    return build(Recipe(architecture=architecture, filters=(3, 4), widths=(6,)), (8, 8), 10, seed=5)


@every_architecture
def test_it_starts_as_pytorch_would_start_it(architecture):
    recipe = Recipe(architecture=architecture, filters=(3, 4), widths=(6,))
    with torch.random.fork_rng():
        torch.manual_seed(5)
        plain = class_of(architecture)(**arguments_for(recipe, (8, 8), 10))
    torch.testing.assert_close(network(architecture).state_dict(), plain.state_dict(), rtol=0, atol=0)
    torch.testing.assert_close(network(architecture)(X), plain.eval()(X[:, None]))


@every_architecture
def test_a_run_is_stored_and_exported_whole(architecture):
    run = digitviz.train(Recipe(architecture=architecture, epochs=3, optimiser="adam", rate=0.01))
    runs.save(run, "mine")
    again = digitviz.load("mine")
    assert isinstance(again.model, class_of(architecture))
    assert again.cache_key == run.renamed("mine").cache_key
    imported = from_file(io.BytesIO(export(again)), "mine.safetensors", DIGITS)
    np.testing.assert_array_equal(imported.predict(X.numpy()), run.predict(X.numpy()))


def test_each_stage_of_a_convolution_has_a_name():
    model = network("cnn")
    sums = F.conv2d(X[:, None], model.conv1.weight, model.conv1.bias, padding=1)
    pooled = F.max_pool2d(sums, 2)
    wanted = {"pixels": X[:, None], "conv1.sum": sums, "conv1.pool": pooled, "conv1.activation": pooled.relu()}
    torch.testing.assert_close(model.activations(X, [*wanted, "conv1"]), wanted | {"conv1": pooled.relu()})
    assert list(model.activations(X)) == ["conv1", "conv2", "hidden1", "output"]


def test_a_residual_layer_passes_on_the_skip_with_its_correction():
    model = network("resnet")
    found = model.activations(X, ["halve1", "block1.sum", "block1.skip", "block1"])
    torch.testing.assert_close(found["block1.skip"], found["halve1"] + found["block1.sum"])
    torch.testing.assert_close(found["block1"], found["block1.skip"].relu())
    no_correction = model.activations(X, ["block1"], {"block1.sum": torch.zeros_like})
    torch.testing.assert_close(no_correction["block1"], found["halve1"])


@every_architecture
def test_a_patch_from_other_images_at_the_last_layer_gives_their_scores(architecture):
    model, others = network(architecture), X.flip(0)
    name = model.hidden[-1].name if model.hidden else "pixels"
    theirs = model.values_at(others, name)
    torch.testing.assert_close(model.activations(X, patches={name: lambda _: theirs})["output"], model(others))
    torch.testing.assert_close(model.resume_after(name, X)[1](theirs), model(others))


def test_resuming_inside_a_block_keeps_the_skip_connection():
    model = network("resnet")
    values, scores_from = model.resume_after("inner1", X)
    torch.testing.assert_close(scores_from(values), model(X))
    torch.testing.assert_close(scores_from(values * 0), model.without("inner1", (0, 1, 2))(X))
    assert not torch.allclose(scores_from(values * 0), model(X))


def test_a_patch_in_one_thread_is_not_seen_in_another():
    model = network("mlp")
    with ThreadPoolExecutor(1) as pool:
        seen = []
        model.activations(
            X, patches={"hidden1": lambda values: seen.append(pool.submit(model, X).result()) or values * 0}
        )
    torch.testing.assert_close(seen[0], model(X))


def test_replacing_a_layer_takes_effect():
    model = digitviz.load("digits-mlp").model
    assert model.layers["hidden1"].activation.name == "relu"
    model.hidden1, model.output = nn.Linear(64, 7), nn.Linear(7, 10)
    torch.testing.assert_close(model(X), model.output(model.hidden1(X.flatten(1)).relu()))
    assert model.activations(X)["hidden1"].shape == (5, model.layers["hidden1"].units) == (5, 7)


def test_a_students_own_hook_moves_no_name():
    model, seen = network("cnn"), []
    wanted = model.activations(X)

    def hook(module, _, output):
        module.kept = output
        seen.append(F.relu(-output))

    with model.conv1.register_forward_hook(hook):
        model(X)
        torch.testing.assert_close(model.activations(X), wanted)
    torch.testing.assert_close(model.activations(X), wanted)
    assert len(seen[-1]) == len(X)


def test_a_patch_keeps_its_shape_and_leaves_the_callers_images_alone():
    model, images = network("mlp"), X.clone()
    model.activations(images, patches={"pixels": torch.Tensor.zero_})
    assert torch.equal(images, X)
    with pytest.raises(UserError, match=r"shape \(5, 6\)"):
        model.activations(X, patches={"hidden1": torch.t})


def test_torch_can_save_it(tmp_path):
    model = network("cnn").without("conv1", (0,))
    torch.save(model, tmp_path / "model.pt")
    again = torch.load(tmp_path / "model.pt", weights_only=False)
    torch.testing.assert_close(again.activations(X), model.activations(X))


def test_it_works_in_inference_mode():
    with torch.inference_mode():
        assert digitviz.load("digits-mlp").model.activations(X, "hidden1")["hidden1"].shape == (5, 32)


@pytest.mark.parametrize("shape", [(8, 8), (2, 16, 8), (2, 4, 16), (2, 3, 8, 8), (128,)])
def test_a_batch_of_the_wrong_shape_is_an_error(shape):
    with pytest.raises(UserError, match=r"shape \(n, 8, 8\)"):
        network("mlp")(torch.zeros(shape))


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(UserError, match=r"no activation 'fc1'.*hidden1\.sum"):
        network("mlp").activations(X, ["fc1"])


def test_the_cost_of_a_pass():
    cost = cost_of(network("cnn"), torch.zeros(1, 1, 8, 8))
    assert cost.multiply_adds == 64 * 3 * 9 + 16 * 4 * 27 + 16 * 6 + 6 * 10


def test_a_stored_network_is_not_opened_with_an_edited_forward(monkeypatch):
    monkeypatch.setattr(class_of("mlp"), "forward", lambda self, x: self.output(self.hidden1(x.flatten(1)).tanh()))
    with pytest.raises(UserError, match="architecture has been edited"):
        digitviz.load("digits-mlp")
