"""Models in memory: scikit-learn's, our own, and the pixels that they were trained on. test_capture.py has torch's."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler
from sklearn.svm import SVC
from torch import nn

import digitviz
from digitviz.datasets import built_in
from digitviz.errors import UserError
from digitviz.importing.networks import from_model

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

DIGITS = built_in("digits")
X, Y, TEST = DIGITS.images("train").reshape(-1, 64), DIGITS.labels["train"], DIGITS.images("test")


@pytest.mark.parametrize("architecture", ["mlp", "cnn", "resnet"])
def test_a_network_of_ours_keeps_its_answers(architecture):
    run = digitviz.train(digitviz.Recipe(architecture=architecture, optimiser="adam", rate=0.01, epochs=3))
    run = run.without(run.model.first.name, (0,))
    added = digitviz.add_network(run.model, "digits")
    np.testing.assert_allclose(added.predict(TEST), run.predict(TEST), atol=1e-5)
    assert added.model.size == run.model.size


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (nn.Linear(64, 10).state_dict(), "not OrderedDict"),
        (SVC(), "not SVC"),
        (make_pipeline(Normalizer(), LogisticRegression()).fit(X[:99], Y[:99]), "only scalers.*not Normalizer"),
        (MLPClassifier(), "not been fitted"),
        (LogisticRegression().fit(X[:99, :20], Y[:99]), "takes 20 inputs"),
        (LogisticRegression().fit(X[:99], Y[:99] % 3), "3 classes"),
    ],
)
def test_a_refusal_names_the_cause(model, message):
    with pytest.raises(UserError, match=message):
        from_model(model, DIGITS)


@pytest.mark.parametrize(
    "model",
    [
        MLPClassifier((16, 12), kind, max_iter=5, learning_rate_init=0.03, random_state=0)
        for kind in ("relu", "tanh", "logistic", "identity")
    ]
    + [LogisticRegression(max_iter=20), make_pipeline(StandardScaler(), MinMaxScaler((-1, 2)), LogisticRegression())],
)
def test_a_scikit_learn_classifier_makes_its_own_mistakes(model):
    found = from_model(model.fit(X, Y), DIGITS).predict(TEST)
    np.testing.assert_allclose(found, model.predict_proba(TEST.reshape(-1, 64)), atol=1e-5)
    np.testing.assert_array_equal(found.argmax(1), model.predict(TEST.reshape(-1, 64)))


@pytest.mark.parametrize(
    "model", [LogisticRegression(), MLPClassifier((8,), max_iter=5, learning_rate_init=0.03, random_state=0)]
)
def test_two_classes_known_by_name_keep_the_order_of_the_data(model):
    labels = {split: (digits % 2 == 0).astype(np.int64) for split, digits in DIGITS.labels.items()}
    data = replace(DIGITS, name="parity", fingerprint="parity", labels=labels, classes=("odd", "even"))
    model.fit(X, np.array(data.classes)[labels["train"]])
    wanted = model.predict_proba(TEST.reshape(-1, 64))[:, ::-1]  # scikit-learn sorts "even" first
    np.testing.assert_allclose(from_model(model, data).predict(TEST), wanted, atol=1e-5)


def test_sparse_weights_and_classes_that_were_renamed_as_the_refusal_says():
    model = LogisticRegression().fit(X, np.array(list("jihgfedcba"))[Y]).sparsify()
    with pytest.raises(UserError, match="set the classifier's classes_"):
        from_model(model, DIGITS)
    model.classes_ = np.arange(9, -1, -1)
    np.testing.assert_array_equal(from_model(model, DIGITS).predict(X).argmax(1), model.predict(X))


def test_a_classifier_without_its_scaler_is_warned_of():
    model = LogisticRegression().fit(StandardScaler().fit_transform(X), Y)
    with pytest.warns(UserWarning, match="low enough"):
        from_model(model, DIGITS, "0-1")


def trained_on(scale, offset):
    """digits-mlp, rewritten for pixels × scale + offset."""
    model = nn.Sequential(nn.Flatten(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10))
    model.load_state_dict(
        dict(zip(model.state_dict(), digitviz.load("digits-mlp").model.snapshot().values(), strict=True))
    )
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
    with pytest.raises(UserError, match=f"With scaling {scaling} it reads"):
        from_model(trained_on(scale, 0), DIGITS)


def test_an_unsure_model_is_kept_as_it_is_with_a_warning():
    model = LogisticRegression(C=0.01).fit(X, Y)
    with pytest.warns(UserWarning, match="Say which is true with scaling="):
        run = from_model(model, DIGITS)
    np.testing.assert_allclose(run.predict(TEST), model.predict_proba(TEST.reshape(-1, 64)), atol=1e-5)


@pytest.mark.parametrize("scaling", ["", "255", "0,0", "nan,1", "1,2,3", [0.1, 0.3]])
def test_an_unknown_scaling_is_refused(scaling):
    with pytest.raises(UserError, match="scaling must be one of"):
        from_model(trained_on(1, 0), DIGITS, scaling)
