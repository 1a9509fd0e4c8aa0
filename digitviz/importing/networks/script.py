"""The part of a Python script that some names need, so that a training script can define its model and not train."""

import __future__

import ast
import copy
import dis
from collections.abc import Iterator
from types import CodeType

_BUILDING = {"add_argument", "set_defaults", "add_module", "append", "extend", "insert"}  # the only bare calls kept
_ALWAYS = {"*", "sys"}  # `from layers import *` may bring any name, and sys.path decides what is imported


def needed_for(names: set[str], statements: list[ast.stmt]) -> list[ast.stmt]:
    """The statements that set or change these names, those that these need in turn, and so on, in their order."""
    kept = list(_pruned(statements, names | _ALWAYS))
    more = {name for statement in kept for name in names_read(compiled(statement, "script"))} - names
    return needed_for(names | more, statements) if more else kept


def compiled(statement: ast.stmt, filename: str) -> CodeType:
    module = ast.fix_missing_locations(ast.Module([statement], []))
    return compile(module, filename, "exec", __future__.annotations.compiler_flag)


def names_read(code: CodeType) -> Iterator[str]:
    """The global names that some code reads. A function's own variables are not among them."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_NAME", "LOAD_GLOBAL"))
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from names_read(inner)


def _pruned(statements: list[ast.stmt], names: set[str]) -> Iterator[ast.stmt]:
    for statement in statements:
        match statement:
            case ast.If(test, body) if ast.unparse(test) == "__name__ == '__main__'":
                yield from _pruned(body, names)
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):  # apart, so that one can fail alone
                for alias in aliases:
                    if (alias.asname or alias.name).partition(".")[0] in names:
                        single = copy.copy(statement)
                        single.names = [alias]
                        yield single
            case ast.For(body=body) | ast.While(body=body) if any(_pruned(body, names)):
                refusal = ast.parse("raise RuntimeError('digitviz runs no loop outside a function')")
                yield ast.increment_lineno(refusal.body[0], statement.lineno - 1)
            case ast.If() | ast.With() | ast.Try() | ast.Match():
                yield from _hollowed(statement, names)
            case _ if names.intersection(_changed(statement)):
                yield statement


def _hollowed(statement: ast.stmt, names: set[str]) -> Iterator[ast.stmt]:
    """A statement with blocks, less all in them that is not needed. Nothing, if that leaves them all empty."""
    statement, needed = copy.deepcopy(statement), False
    for part in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        for block in ("body", "orelse", "finalbody"):
            if inside := getattr(part, block, None):
                kept = list(_pruned(inside, names))
                inside[:], needed = kept or [ast.Pass()], needed or bool(kept)
    if needed:
        yield statement


def _changed(node: ast.AST) -> Iterator[str]:
    """The names that a statement sets or changes: `model` for `model[2] = nn.Tanh()`."""
    match node:
        case ast.Name(id=name) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name
        case ast.Assign(targets=targets) | ast.Delete(targets=targets) | ast.Tuple(targets) | ast.List(targets):
            for target in targets:
                if not (isinstance(node, ast.Delete) and isinstance(target, ast.Name)):  # `del model` only frees it
                    yield from _changed(target)
        case ast.AugAssign(target=inner) | ast.AnnAssign(target=inner):
            yield from _changed(inner)
        case ast.Attribute(inner) | ast.Subscript(inner) | ast.Starred(inner):
            yield from _changed(inner)
        case ast.Expr(ast.Call(ast.Attribute(inner, method))) if method in _BUILDING:
            yield from _changed(inner)
