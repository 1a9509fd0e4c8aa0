"""`--model net.py:Net`: the user's own class, with a file's weights in it. Only the command line runs such code."""

import __future__

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType
from unittest.mock import patch

from torch import nn

from digitviz.errors import UserError
from digitviz.networks import Weights


def load(reference: str, weights: Weights) -> nn.Module:
    if not (parts := re.fullmatch(r"(.+\.py):(\w+)(\(.*\))?", reference, re.IGNORECASE)):
        raise UserError(f"--model should name a Python file and a class in it, as in net.py:Net, not {reference!r}.")
    path, name, call = Path(parts[1]), parts[2], parts[2] + (parts[3] or "()")
    module = sys.modules["users_model"] = ModuleType("users_model")
    module.__file__, names, skipped = str(path), vars(module), []
    folders = [str(path.resolve().parent), str(Path.cwd())]
    # As `python net.py` would find things: with no arguments to parse, and its neighbours there to import.
    with patch.object(sys, "argv", [str(path)]), patch.object(sys, "path", [*folders, *sys.path]):
        for line, code in _statements_before_use(path, name):
            try:
                exec(code, names)
            except (Exception, SystemExit) as error:  # such as loading data, which the model can do without
                skipped.append(f"Line {line} of {path} failed with {type(error).__name__}: {error}")
        try:
            model = names[name] if isinstance(names.get(name), nn.Module) else eval(call, names)
        except Exception as error:
            hint = f'Any arguments go after the name, as in --model "{path}:{name}(128, dropout=0.2)".'
            causes = [hint] if isinstance(error, TypeError) else skipped[:5]
            raise UserError("\n".join([f"{call} failed with {type(error).__name__}: {error}", *causes])) from error
    if not isinstance(model, nn.Module):
        raise UserError(f"{call} gives a {type(model).__name__}, not a torch module.")
    _fill(model, weights, name)
    return model


def _statements_before_use(path: Path, name: str) -> Iterator[tuple[int, CodeType]]:
    """A file up to the first statement that uses the class, so that a training script does not train."""
    try:
        tree = ast.parse(path.read_bytes(), path)
        whole = compile(tree, path, "exec")
    except (OSError, SyntaxError, ValueError) as error:
        raise UserError(f"Could not read {path}: {error}") from error
    if name not in whole.co_names:
        classes = [statement.name for statement in tree.body if isinstance(statement, ast.ClassDef)]
        raise UserError(f"{path} has no {name}. Its classes are: {', '.join(classes) or 'none'}.")
    users, futures = {name}, whole.co_flags & __future__.annotations.compiler_flag
    for statement in tree.body:
        loads = (node for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
        if any(node.id in users for node in loads):
            if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
                return
            users.add(statement.name)
        yield statement.lineno, compile(ast.Module([statement], []), path, "exec", futures)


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
