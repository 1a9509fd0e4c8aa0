"""Each test starts a process of its own, since this one has digitviz's settings."""

import os
import subprocess
import sys

import pytest
import torch

NOTEBOOK = """
import gc, os, random, sys, warnings
import numpy as np, torch
import scipy.ndimage, scipy.optimize, scipy.spatial, torch._dynamo  # what these do on import is their own affair
from threadpoolctl import threadpool_info

def state():
    return {
        "environment": dict(os.environ),
        "threads": (torch.get_num_threads(), {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}),
        "torch's random numbers": torch.get_rng_state().tolist(),
        "NumPy's random numbers": (np.random.get_state()[1].tolist(), np.random.get_state()[2]),
        "Python's random numbers": random.getstate(),
        "modes": (torch.is_grad_enabled(), torch.are_deterministic_algorithms_enabled(), np.geterr()),
        "defaults": (torch.get_default_dtype(), torch.get_default_device(), torch.backends.mkldnn.enabled),
        "denormal numbers": torch.tensor(1e-40).mul(1).item(),
        "safe globals": {*torch.serialization.get_safe_globals()},
        "warnings": list(warnings.filters),
        "collector": (gc.get_threshold(), gc.get_freeze_count()),
        "Streamlit": "streamlit" in sys.modules,
        "the model": [(each.training, len(each._forward_hooks)) for each in model.modules()],
        "its weights": [(each.tolist(), each.requires_grad, each.grad) for each in model.parameters()],
    }

model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Dropout(), torch.nn.Linear(64, 10))
before = state()

def unchanged(by):
    changed = [name for name, value in state().items() if value != before[name]]
    assert not changed, f"{by} changed: {changed}"

import digitviz
unchanged("import")
run = digitviz.load("digits-mlp")
run.predict(run.test.images), run.read([[(50, 10), (50, 90)]])
unchanged("load")
digitviz.train(digitviz.Recipe(epochs=1, shuffle="pixels"))
linear = digitviz.train(digitviz.load("digits-linear").recipe)
unchanged("train")
model[2].load_state_dict(dict(zip(["weight", "bias"], linear.model.parameters())))
before = state()
digitviz.add_network(model, data="digits")
unchanged("add_network")
"""


def python(*arguments, **settings):
    environment = {name: value for name, value in os.environ.items() if name != "MKL_CBWR"} | settings
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_notebook_is_left_as_it_was():
    python("-c", NOTEBOOK, OMP_NUM_THREADS="2")


@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="only MKL promises this")
def test_the_command_and_the_dashboard_train_the_same_weights_with_any_threads():
    python("-m", "digitviz", "train", "digits-mlp", "--epochs", "2", "--name", "two", OMP_NUM_THREADS="2")
    compare = """
import digitviz.ui, torch
stored = digitviz.load("two")
assert all(map(torch.equal, stored.model.parameters(), digitviz.train(stored.recipe).model.parameters()))
"""
    python("-c", compare, OMP_NUM_THREADS="1")
