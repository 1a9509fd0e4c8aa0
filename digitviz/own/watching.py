"""Log: a model's weights, recorded from the user's own loop. They are only copied there, and are measured later."""

import operator
import warnings
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from torch import nn

from digitviz.datasets import to_floats
from digitviz.errors import UserError
from digitviz.examples import examples
from digitviz.importing import networks
from digitviz.importing.networks import checks, scaling
from digitviz.importing.networks.capture import capture_states, copy_in_state, outputs_of, state_of
from digitviz.networks import Network, Weights
from digitviz.own.data import data_for
from digitviz.own.opening import name_of
from digitviz.own.states import States
from digitviz.run import Run
from digitviz.training.trainer import evaluator

CURVES = {"most": 64, "megabytes": 64}  # the states that a log holds
TIMELINE = {"most": 21, "megabytes": 16}  # those of them that its run keeps


class Log:
    """What `digitviz.watch` gives."""

    def __init__(self, model: Any, source: Any, stated: str | None, name: str | None) -> None:
        if not isinstance(model, nn.Module):
            raise UserError(f"Only a torch module can be watched, not {type(model).__name__}.")
        if any(map(nn.parameter.is_lazy, state_of(model).values())):
            raise UserError("The model's lazy layers have no weights yet. Pass it one batch before watching it.")
        self.model, self.name, self.scaling, self.clock = model, name_of(model, name), stated, "record"
        self._data, self._given = data_for(model, source)
        self._shapes = {name: values.shape for name, values in state_of(model).items()}
        self._states = States(self._now(), **CURVES)
        self._made: dict[tuple[int, str | None], Run] = {}
        classes = len(self._data.classes)  # what would spoil the run is better found before the training than after
        self._first_images = self._images()
        self._first_outputs = outputs_of(model, self._first_images, classes)
        if (outputs := self._first_outputs.shape[1]) != classes:
            raise UserError(f"This network has {outputs} outputs, but {self._data.name} has {classes} classes.")

    def record(self, *, epoch: int | None = None, step: int | None = None) -> None:
        """Note the weights after so many epochs, or so many steps. With neither, the records are simply counted."""
        latest = self._states.latest
        if epoch is not None and step is not None:
            raise UserError("Give record an epoch or a step, not both.")
        clock, count = "record", latest + 1
        if epoch is not None:
            clock, count = "epoch", epoch
        elif step is not None:
            clock, count = "step", step
        if latest and clock != self.clock:
            raise UserError(f"This log counts {self.clock}s, so it cannot also count {clock}s. Call record in one way.")
        try:
            number = operator.index(count)
        except TypeError:
            raise UserError(f"{clock} must be a whole number, not {count!r}.") from None
        if number > latest:
            self._states.add(number, self._now())
        elif number < latest or self._has_changed():
            raise UserError(
                f"The log is already at {clock} {latest}, so {clock} {number} cannot follow. Give the number of "
                f"{clock}s done since watch(), such as {clock}={clock} + 1, or call watch() again to start afresh."
            )
        self.clock = clock

    @property
    def run(self) -> Run:
        """The model as it was at the latest record, with its curves and timeline."""
        if self._has_changed():
            warnings.warn(f"The model has changed since {self._end}, where this run ends. Record again.", stacklevel=2)
        if (key := (self._states.latest, self.scaling)) not in self._made:
            with torch.inference_mode(False), torch.autocast("cpu", enabled=False):
                self._made = {key: self._make()}
        run = self._made[key]
        if run.kept < self._states.latest:
            warnings.warn(f"Training diverged after {self.clock} {run.kept}, so the run ends there.", stacklevel=2)
        return run

    def __repr__(self) -> str:
        return f"Log of {self.name} on {self._data.name}, up to {self._end}. Its .run has the curves and the timeline."

    @property
    def _end(self) -> str:
        return f"{self.clock} {self._states.latest}"

    def _now(self) -> Weights:
        state = state_of(self.model)
        if {name: values.shape for name, values in state.items()} != self._shapes:
            raise UserError("The model's layers have changed since watch() was called. Call it again.")
        return state

    def _has_changed(self) -> bool:
        now, then = self._now(), self._states[self._states.latest]
        return not all(now[name].cpu().double().allclose(then[name].double(), 0, 0, equal_nan=True) for name in now)

    def _images(self) -> np.ndarray:
        """A few, as the model gets them."""
        pixels = scaling.taken(self.scaling, self._data, self._given)
        return to_floats(self._data.pixels("test")[: checks.COMPARED], self._data.peak) * pixels.scale + pixels.offset

    def _make(self) -> Run:
        graphs = self._graphs()
        kept = max(graphs)
        model = copy_in_state(self.model, self._states[kept])
        how = 'The records are safe: set log.scaling = "…" to the true one, and read log.run again.'
        run = networks.from_model(
            model, self._data, self.scaling, untrained=True, given=self._given, strict=False, how=how
        )
        row = evaluator(*(examples(run.data, run.recipe, split) for split in ("train", run.watched)))
        history = tuple(row(number, run.model.with_weights(graph.state_dict())) for number, graph in graphs.items())
        timeline = States(graphs.pop(0).state_dict(), **TIMELINE)
        for number, graph in graphs.items():
            timeline.add(number, graph.state_dict())
        origin = f"It was watched in a training loop up to {self.clock} {kept}"
        origin += f"{', after which it diverged' if kept < self._states.latest else ''}. {run.origin}"
        snapshots = {number: weights for number, weights in timeline.items() if number != kept}
        return replace(
            run, name=self.name, kept=kept, history=history, snapshots=snapshots, origin=origin, clock=self.clock
        )

    def _as_it_began(self) -> nn.Module:
        """The model in its first state. If that answers otherwise than it did, the states leave something out."""
        first = copy_in_state(self.model, self._states[0])
        outputs = outputs_of(first, self._first_images, len(self._data.classes))
        if not outputs.allclose(self._first_outputs, rtol=1e-4, atol=1e-4, equal_nan=True):
            raise UserError(
                "Something other than the model's parameters and buffers has changed since watch(), so its past "
                "cannot be shown. Keep weights in nn.Parameter and lists of layers in nn.ModuleList, and call watch() "
                "again after changing a layer or a setting. from_model opens the model as it is now."
            )
        return first

    def _graphs(self) -> dict[int, Network]:
        """Of each state, up to where training diverged."""
        images, first = self._images(), self._as_it_began()
        graphs = capture_states(first, images, len(self._data.classes), self._states.values())
        checks.runs(graphs[0], images, self._data)

        def is_sound(graph: Network) -> bool:
            try:
                checks.runs(graph, images, self._data)
            except UserError:
                return False
            return True

        return dict(zip(self._states, takewhile(is_sound, graphs), strict=False))
