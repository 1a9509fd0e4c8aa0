"""Torch modules and scikit-learn classifiers come in as exact copies, or are refused with the cause."""

import copy
import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from torch import nn
from torch.nn import functional as F

import digitviz
from digitviz.datasets import built_in
from digitviz.errors import UserError
from digitviz.importing.networks import export, from_file, from_model
from digitviz.store import runs

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

DIGITS = built_in("digits")
X, Y, TEST = DIGITS.images("train").reshape(-1, 64), DIGITS.labels["train"], DIGITS.images("test")


class Custom(nn.Module):
    """A class with its own forward, which is `steps(self, x)`."""

    def __init__(self, steps, **layers):
        super().__init__()
        self.steps = steps
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, x):
        return self.steps(self, x)


def pytorch_example(self, x):
    x = F.max_pool2d(F.relu(self.conv2(F.relu(self.conv1(x)))), 2)
    x = F.relu(self.fc1(torch.flatten(self.dropout(x), 1)))
    return F.log_softmax(self.fc2(self.dropout(x)), dim=1)


def norm(kind, units):
    """A batch-norm that has seen data, with scales of both signs."""
    layer = kind(units)
    layer.weight.data = torch.linspace(-1, 2, units) + 0.1
    layer.bias.data.normal_(), layer.running_mean.normal_(0, 0.2), layer.running_var.uniform_(0.5, 2)
    return layer


def dense(*steps, width=12):
    return nn.Sequential(nn.Flatten(), nn.Linear(64, width), *steps, nn.Linear(width, 10))


def conv(*steps, left):
    return nn.Sequential(nn.Conv2d(1, 4, 3), *steps, nn.Flatten(), nn.Linear(left, 10))


with torch.random.fork_rng():
    torch.manual_seed(0)
    MODELS = {
        "pytorch example": Custom(
            pytorch_example,
            conv1=nn.Conv2d(1, 4, 3),
            conv2=nn.Conv2d(4, 6, 3),
            dropout=nn.Dropout(0.25),
            fc1=nn.Linear(24, 12),
            fc2=nn.Linear(12, 10),
        ),
        "scales its own pixels": Custom(
            lambda self, x: self.fc((x.view(-1, 64) - 0.3) / 0.4), fc=nn.Linear(64, 10, bias=False)
        ),
        "every activation": dense(nn.ReLU(True), nn.LeakyReLU(0.2), nn.Tanh(), nn.GELU(), nn.ELU(), nn.SiLU()),
        "no activation": dense(),
        "one unit": dense(nn.Sigmoid(), width=1),
        "float64": dense(nn.ReLU()).double(),
        "norm, then relu": dense(norm(nn.BatchNorm1d, 12), nn.ReLU(), nn.Dropout()),
        "relu, then norm": dense(nn.ReLU(), norm(nn.BatchNorm1d, 12)),
        "conv, norm": conv(norm(nn.BatchNorm2d, 4), nn.ReLU(), nn.AvgPool2d(2), nn.Dropout2d(), left=36),
        "pool, then norm": conv(nn.MaxPool2d(2), norm(nn.BatchNorm2d, 4), nn.ReLU(), left=36),
        "strides and groups": conv(nn.ReLU(), nn.Conv2d(4, 4, (3, 2), 2, 1, groups=2), left=48),
        "only convolutions": nn.Sequential(
            nn.Conv2d(1, 4, 3, padding="same"), nn.ReLU(), nn.Conv2d(4, 10, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten()
        ),
    }


@pytest.mark.parametrize("name", MODELS)
def test_a_torch_module_is_copied_stored_and_exported_exactly(name):
    model = copy.deepcopy(MODELS[name])
    runs.save(from_model(model, DIGITS), "mine")
    assert model.training
    torch.testing.assert_close(model.state_dict(), MODELS[name].state_dict(), rtol=0, atol=0)

    run = digitviz.load("mine")
    wanted = model.eval()(torch.tensor(TEST[:, None], dtype=next(model.parameters()).dtype)).softmax(1)
    np.testing.assert_allclose(run.predict(TEST), wanted.detach(), atol=1e-5)

    again = from_file(io.BytesIO(export(run)), "mine.safetensors", DIGITS)
    assert again.model.steps == run.model.steps
    np.testing.assert_array_equal(again.predict(TEST), run.predict(TEST))


def test_a_network_for_flat_images_that_ends_in_softmax():
    model = nn.Sequential(*MODELS["no activation"][1:], nn.Softmax(1))
    wanted = model(torch.tensor(TEST).flatten(1)).detach()
    np.testing.assert_allclose(from_model(model, DIGITS).predict(TEST), wanted, atol=1e-5)


def test_a_batch_norm_is_folded_so_that_its_layer_keeps_its_activation():
    run = from_model(MODELS["norm, then relu"], DIGITS)
    assert [step.kind for step in run.model.steps] == ["flatten", "dense", "relu", "dense"]
    assert "folded" in run.origin


def diverged():
    model = dense()
    model[1].weight.data[0, 0] = torch.nan
    return model


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (dense(nn.LayerNorm(12)), r"layer '2' \(LayerNorm\)"),
        (dense(nn.Softmax(1)), r"layer '3' \(Linear\)"),
        (nn.Sequential(nn.Conv2d(1, 1, 3, padding=1, padding_mode="reflect"), dense()), r"layer '0' \(Conv2d\)"),
        (dense(Custom(lambda self, x: x + self.fc(x), fc=nn.Linear(12, 12))), r"layer '2' \(Custom\) joins two paths"),
        (dense(nn.BatchNorm1d(12, track_running_stats=False)), r"layer '2' \(BatchNorm1d\)"),
        (nn.Linear(784, 10), "does not run on images of 8×8"),
        (nn.Linear(64, 3), "3 outputs, but digits has 10 classes"),
        (nn.Flatten(), "no linear or convolutional layer"),
        (diverged(), "'1.weight' holds NaN"),
        (dense().state_dict(), "not OrderedDict"),
        (SVC(), "not SVC"),
        (MLPClassifier(), "not been fitted"),
        (LogisticRegression().fit(X[:99, :20], Y[:99]), "takes 20 inputs"),
        (LogisticRegression().fit(X[:99], Y[:99] % 3), "3 classes"),
    ],
)
def test_a_refusal_names_the_layer_or_the_cause(model, message):
    with pytest.raises(UserError, match=message):
        from_model(model, DIGITS)


def test_a_copy_that_gives_other_outputs_is_refused():
    fickle = Custom(lambda self, x: self.net(x) * (1 if len(x) < 10 else 9), net=dense())
    with pytest.raises(UserError, match="differ from the model's"):
        from_model(fickle, DIGITS)


@pytest.mark.parametrize(
    "model",
    [MLPClassifier((16, 12), kind, max_iter=5, random_state=0) for kind in ("relu", "tanh", "logistic", "identity")]
    + [LogisticRegression(max_iter=20)],
)
def test_a_scikit_learn_classifier_makes_its_own_mistakes(model):
    found = from_model(model.fit(X, Y), DIGITS).predict(TEST)
    np.testing.assert_allclose(found, model.predict_proba(TEST.reshape(-1, 64)), atol=1e-5)
    np.testing.assert_array_equal(found.argmax(1), model.predict(TEST.reshape(-1, 64)))


@pytest.mark.parametrize("model", [LogisticRegression(), MLPClassifier((8,), max_iter=5, random_state=0)])
def test_two_classes_known_by_name_keep_the_order_of_the_data(model):
    labels = {split: (digits % 2 == 0).astype(np.int64) for split, digits in DIGITS.labels.items()}
    data = replace(DIGITS, name="parity", fingerprint="parity", labels=labels, classes=("odd", "even"))
    model.fit(X, np.array(data.classes)[labels["train"]])
    wanted = model.predict_proba(TEST.reshape(-1, 64))[:, ::-1]  # scikit-learn sorts "even" first
    np.testing.assert_allclose(from_model(model, data).predict(TEST), wanted, atol=1e-5)


def trained_on(scale, offset):
    """digits-mlp, rewritten for pixels × scale + offset."""
    model = copy.deepcopy(nn.Sequential(*digitviz.load("digits-mlp").model.chain))
    model[1].weight.data /= scale
    model[1].bias.data -= offset * model[1].weight.data.sum(1)
    return model


@pytest.mark.parametrize(
    ("scaling", "scale", "offset"),
    [
        ("0-16", 16, 0),
        ("0-255", 255, 0),
        ("-1-1", 2, -1),
        ("standard", 1 / X.std(), -X.mean() / X.std()),
        ("0.25,0.5", 2, -0.5),
    ],
)
def test_a_network_can_say_how_its_pixels_were_scaled(scaling, scale, offset):
    found = from_model(trained_on(scale, offset), DIGITS, scaling).predict(TEST)
    np.testing.assert_allclose(found, digitviz.load("digits-mlp").predict(TEST), atol=1e-4)


@pytest.mark.parametrize(("scaling", "scale"), [("0-16", 16), ("0-255", 255)])
def test_a_wrong_scaling_is_given_as_the_cause_of_a_bad_score(scaling, scale):
    with pytest.raises(UserError, match=f"--scaling={scaling}"):
        from_model(trained_on(scale, 0), DIGITS)
    assert from_model(trained_on(scale, 0), DIGITS, "0,1").model.steps[0].kind == "flatten"


@pytest.mark.parametrize("scaling", ["", "255", "0,0", "nan,1", "1,2,3"])
def test_an_unknown_scaling_is_refused(scaling):
    with pytest.raises(UserError, match="scaling must be one of"):
        from_model(dense(), DIGITS, scaling)
