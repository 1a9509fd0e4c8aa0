"""A model or a Run into the store, together with any data of its own."""

import dataclasses
from contextlib import suppress
from typing import Any

import torch

from digitviz.analysis.units import measure_all
from digitviz.errors import UserError
from digitviz.importing import networks
from digitviz.importing.networks import checks
from digitviz.importing.networks.capture import capture
from digitviz.networks import blueprints
from digitviz.own.data import data_for
from digitviz.run import Run
from digitviz.store import data as stored_data
from digitviz.store import folders, runs


def add_network(model: Any, source: Any, name: str, scaling: str | None, untrained: bool, replace: bool) -> Run:
    if name not in folders.added_networks():
        folders.check_free(name)
    elif not replace:
        raise UserError(f"The name {name!r} is taken. Choose another, or pass replace=True.")
    if isinstance(model, Run):
        run = model.current()
        if scaling is not None or (source is not None and not _is_on(run, source)):
            raise UserError("A run has its own data and scaling. Leave those out, or add run.model in its place.")
        run = _storable(run)
    else:
        data, given = data_for(model, "mnist" if source is None else source)
        run = networks.from_model(model, data, scaling, untrained, given=given)
    measure_all(run)
    with folders.locked():
        data = stored_data.attach(run.data)
        stored = dataclasses.replace(run, data=data, recipe=dataclasses.replace(run.recipe, data=data.name))
        stored.measurements.update(run.measurements)
        try:
            return runs.save(stored, name, replace)
        finally:
            folders.remove_unused_data()


def _is_on(run: Run, source: Any) -> bool:
    return data_for(run.model, source)[0].fingerprint == run.data.fingerprint


def _storable(run: Run) -> Run:
    """The store makes a network from its blueprint. One that would then answer otherwise is copied step by step."""
    if run.circumstances:
        run = run.alone(f"It is {run.name}{run.circumstances}.")
    images = checks.sample(run.data, run.recipe)[: checks.COMPARED].images
    checks.runs(run.model, images, run.data)
    with suppress(UserError, ValueError, KeyError, RuntimeError), torch.no_grad():
        rebuilt = blueprints.restore(blueprints.describe(run.model), run.model.snapshot())
        checks.same(rebuilt, images, run.model(torch.from_numpy(images)).softmax(1))
        if not run.model.off:
            return run
    graph, wanted = capture(run.model, images, len(run.data.classes))
    checks.same(graph, images, wanted)
    return dataclasses.replace(run.alone(run.origin or f"It began as {run.name}, and was then changed."), model=graph)
