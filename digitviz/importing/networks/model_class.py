"""`--model net.py:Net`: the user's own class, with a file's weights in it. Only the command line runs such code."""

import ast
import builtins
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

import safetensors.torch
import torch
from torch import nn

from digitviz.errors import UserError
from digitviz.importing.networks import script
from digitviz.networks import Weights


def load(reference: str, weights: Weights) -> tuple[nn.Module, list[str]]:
    """The model, and any reasons why it may differ from the one that the script trained."""
    if not (parts := re.fullmatch(r"(.+\.py):(\w+)(\(.*\))?", reference, re.IGNORECASE)):
        raise UserError(f"--model should name a Python file and a class in it, as in net.py:Net, not {reference!r}.")
    path, name, call = Path(parts[1]), parts[2], parts[2] + (parts[3] or "()")
    try:
        whole = ast.parse(path.read_bytes(), path).body
        needed = script.needed_for(set(script.names_read(compile(call, "--model", "eval"))), whole)
    except (OSError, SyntaxError, ValueError) as error:
        raise UserError(f"Could not read {path}: {error}") from error
    module = sys.modules["users_model"] = ModuleType("users_model")
    module.__file__, names, doubts = str(path), vars(module), []
    folders = [str(path.resolve().parent), str(Path.cwd())]
    # As `python net.py` would find things: with no arguments to parse, and its neighbours there to import.
    with patch.object(sys, "argv", [str(path)]), patch.object(sys, "path", [*folders, *sys.path]), _no_training():
        for statement in needed:
            line = f"Line {statement.lineno} of {path}"
            try:
                exec(script.compiled(statement, str(path)), names)
                if re.search(r"\.parse_(known_)?args\(", ast.unparse(statement)):
                    doubts.append(f"{line} leaves the script's options at their defaults.")
            except (Exception, SystemExit) as error:  # such as moving to a GPU, which the model can do without
                doubts.append(f"{line} failed with {type(error).__name__}: {error}")
        if name not in names and not doubts:
            classes = ", ".join(each.name for each in whole if isinstance(each, ast.ClassDef)) or "none"
            raise UserError(f"{path} has no {name} outside its functions. Its classes are: {classes}.")
        try:
            model = names[name] if isinstance(names.get(name), nn.Module) else eval(call, names)
        except (Exception, SystemExit) as error:
            hint = f'Any arguments go after the name, as in --model "{path}:{name}(128, dropout=0.2)".'
            causes = [*doubts[:5], hint] if isinstance(error, TypeError) else doubts[:5]
            raise UserError("\n".join([f"{call} failed with {type(error).__name__}: {error}", *causes])) from error
    if not isinstance(model, nn.Module):
        raise UserError(f"{call} gives a {type(model).__name__}, not a torch module.")
    _fill(model, weights, name, doubts[:5])
    return model, doubts[:5]


@contextmanager
def _no_training() -> Iterator[None]:
    """What the model needs may itself train, as `model = fit(Net())` does. This stops accidents, and is no sandbox."""
    usual_open = open

    def refuse(*_: Any, **__: Any) -> None:
        raise PermissionError("digitviz does not let a script train, save or overwrite a file")

    def careful_open(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if "w" in mode and not isinstance(file, int) and Path(os.fsdecode(file)).is_file():
            refuse()
        return usual_open(file, mode, *args, **kwargs)

    with ExitStack() as stack:
        for owner, function in ((torch.autograd, "backward"), (torch, "save"), (safetensors.torch, "save_file")):
            stack.enter_context(patch.object(owner, function, refuse))
        for owner in (builtins, io):
            stack.enter_context(patch.object(owner, "open", careful_open))
        yield


def _fill(model: nn.Module, weights: Weights, name: str, doubts: list[str]) -> None:
    """Either side may have been wrapped in another module, which puts a prefix before all of its keys."""
    ours, theirs = _prefix(model.state_dict()), _prefix(weights)
    renamed = {ours + key.removeprefix(theirs): values for key, values in weights.items()}
    try:
        model.load_state_dict(renamed if renamed.keys() <= model.state_dict().keys() else weights)
    except RuntimeError as error:
        causes = [cause.strip()[:300] for cause in str(error).splitlines()[1:6]]
        raise UserError("\n".join([f"The file's weights do not fit {name}:", *causes, *doubts])) from error


def _prefix(weights: Weights) -> str:
    prefix = next(iter(weights), "").rpartition(".")[0]
    while prefix and not all(key.startswith(f"{prefix}.") for key in weights):
        prefix = prefix.rpartition(".")[0]
    return f"{prefix}." if prefix else ""
