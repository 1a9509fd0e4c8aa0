"""`--model net.py:Net`: the user's own class, with a file's weights in it. Only the command line runs such code."""

import ast
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

from torch import nn

from digitviz.errors import UserError
from digitviz.networks import Weights

_DEFINITIONS = ast.FunctionDef | ast.ClassDef


def load(reference: str, weights: Weights) -> nn.Module:
    if not (parts := re.fullmatch(r"(.+\.py):(\w+)(\(.*\))?", reference)):
        raise UserError(f"--model should name a Python file and a class in it, as in net.py:Net, not {reference!r}.")
    path, name, arguments = Path(parts[1]), parts[2], parts[3]
    folders = [str(path.resolve().parent), str(Path.cwd())]
    # As `python net.py` would find things: with no arguments to parse, and its neighbours there to import.
    with patch.object(sys, "argv", [str(path)]), patch.object(sys, "path", [*folders, *sys.path]):
        model = _construct(_run_until_used(path, name), name, arguments, path)
    _fill(model, weights, name)
    return model


def _run_until_used(path: Path, name: str) -> dict[str, Any]:
    """Run a file up to the first statement that uses the class, so that a training script does not train."""
    module = sys.modules["users_model"] = ModuleType("users_model")
    module.__file__, users, line = str(path), {name}, ""
    try:
        for statement in ast.parse(path.read_bytes(), path).body:
            read = {
                node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
            }
            if read & users:
                if not isinstance(statement, _DEFINITIONS):
                    break
                users.add(statement.name)
            line = f" at line {statement.lineno}"
            exec(compile(ast.Module([statement], []), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise UserError(
            f"{path} stopped{line} with {type(error).__name__}: {error}\n"
            f"If {name} does not need that, put the class in a file of its own."
        ) from error
    return vars(module)


def _construct(names: dict[str, Any], name: str, arguments: str | None, path: Path) -> nn.Module:
    if name not in names:
        classes = [key for key, value in names.items() if isinstance(value, type) and issubclass(value, nn.Module)]
        raise UserError(f"{path} has no {name}. Its torch modules are: {', '.join(classes) or 'none'}.")
    try:
        model = names[name] if isinstance(names[name], nn.Module) else eval(name + (arguments or "()"), names)
    except Exception as error:
        raise UserError(
            f"{name}{arguments or '()'} failed with {type(error).__name__}: {error}\n"
            f'Any arguments go after the name, as in --model "{path}:{name}(128, dropout=0.2)".'
        ) from error
    if not isinstance(model, nn.Module):
        raise UserError(f"{name} gives a {type(model).__name__}, not a torch module.")
    return model


def _fill(model: nn.Module, weights: Weights, name: str) -> None:
    """Either side may have been wrapped in another module, which puts a prefix before all of its keys."""
    ours, theirs = _prefix(model.state_dict()), _prefix(weights)
    renamed = {ours + key.removeprefix(theirs): values for key, values in weights.items()}
    try:
        model.load_state_dict(renamed if renamed.keys() <= model.state_dict().keys() else weights)
    except RuntimeError as error:
        causes = [cause.strip()[:300] for cause in str(error).splitlines()[1:6]]
        raise UserError("\n".join([f"The file's weights do not fit {name}:", *causes])) from error


def _prefix(weights: Weights) -> str:
    prefix = next(iter(weights), "").rpartition(".")[0]
    while prefix and not all(key.startswith(f"{prefix}.") for key in weights):
        prefix = prefix.rpartition(".")[0]
    return f"{prefix}." if prefix else ""
