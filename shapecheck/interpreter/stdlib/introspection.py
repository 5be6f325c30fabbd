"""`inspect`, and what a program can ask about its environment."""

from __future__ import annotations

import ast
import json
import os
import re
from collections.abc import Sequence

from shapecheck.findings import CannotCheck
from shapecheck.interpreter import externals
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.natives import define, native
from shapecheck.interpreter.semantics import attributes, expressions, functions
from shapecheck.interpreter.stdlib import objects, pure
from shapecheck.interpreter.values import (
    MISSING,
    Class,
    Dict,
    Function,
    Instance,
    Lazy,
    List,
    Method,
    Unknown,
    Value,
)
from shapecheck.source import syntax
from shapecheck.source.source import Source, unquoted

_ENVIRONMENT = "shapecheck.intrinsics.environment"
_KINDS = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD", "VAR_POSITIONAL", "KEYWORD_ONLY", "VAR_KEYWORD")
_EMPTY = Instance(object)
_CONSTANTS: dict[str, Value] = {**{name: kind for kind, name in enumerate(_KINDS)}, "empty": _EMPTY}
for _name, _value in _CONSTANTS.items():
    define(f"inspect.Parameter.{_name}", _value)
define("inspect._empty", _EMPTY)
define("inspect.Signature.empty", _EMPTY)


def _record(**fields: Value) -> Instance:
    record = Instance(object)
    record.cells.update(fields)
    return record


def _parameters(f: Frame, callee: Value) -> dict[str, Instance] | None:
    if type(callee) is Class:
        callee = Method(attributes.inherited(f, callee, "__init__"), None)
    if type(callee) is Method:
        parameters = _parameters(f, callee.function)
        return parameters and dict(
            list(parameters.items())[next(iter(parameters.values())).cells["kind"] < 2 :]
        )
    if type(callee) is not Function:
        return None
    if "__wrapped__" in callee.cells:
        return _parameters(f, callee.cells["__wrapped__"])
    args = callee.node.args
    groups: Sequence[Sequence[ast.arg | None]] = (
        args.posonlyargs,
        args.args,
        [args.vararg],
        args.kwonlyargs,
        [args.kwarg],
    )
    found = {}
    for kind, group in enumerate(groups):
        for name in (arg.arg for arg in group if arg):
            default = callee.defaults.get(name, _EMPTY)
            default = default.force(f) if type(default) is Lazy else default
            found[name] = _record(name=name, kind=kind, default=default, **_CONSTANTS)
    return found


@native("inspect.signature")
def _signature(f: Frame, callee: Value) -> Value:
    parameters = _parameters(f, callee)
    return Unknown() if parameters is None else _record(parameters=Dict(dict(parameters)))


@native("inspect.getfullargspec")
def _argument_spec(f: Frame, callee: Value) -> Value:
    function = callee.function if type(callee) is Method else callee
    return (
        _record(args=List(tuple(functions.parameters_of(function).positional)))
        if type(function) is Function
        else Unknown()
    )


@native("inspect.unwrap")
def _unwrap(f: Frame, function: Value) -> Value:
    return (
        _unwrap(f, function.cells["__wrapped__"])
        if type(function) is Function and "__wrapped__" in function.cells
        else function
    )


# These only look at a function, which code that we do not see might call.
for _name in ("getfile", "getsourcefile", "getsource", "getdoc", "getmodule"):
    native(f"inspect.{_name}")(lambda f, value: Unknown())
native("inspect.isclass")(lambda f, value: objects.is_instance(f, value, type))
native("inspect.isfunction")(
    lambda f, value: Unknown(bool) if type(value) is Unknown else type(value) is Function
)
native("inspect.ismethod")(
    lambda f, value: Unknown(bool) if type(value) is Unknown else type(value) is Method
)


def code_of(function: Function) -> Instance:
    """`function.__code__`, as far as it tells the parameters."""
    parameters = functions.parameters_of(function)
    body = function.node.body if isinstance(function.node.body, list) else []
    names = (*parameters.all, parameters.rest, parameters.keywords, *syntax.bound_names(body))
    return _record(
        co_varnames=tuple(dict.fromkeys(name for name in names if name)),
        co_argcount=len(parameters.positional),
    )


@native(f"{_ENVIRONMENT}.annotation_of")
def _annotation_of(f: Frame, cls: Value, name: Value) -> Value:
    if type(cls) is not Class or not cls.node:
        return None
    for statement in cls.node.body:
        if isinstance(statement, ast.AnnAssign) and getattr(statement.target, "id", None) == name:
            frame = Frame(f.ctx, cls.module)
            frame.node = frame.statement = statement
            return expressions.evaluate(frame, unquoted(statement.annotation) or statement.annotation)
    return None


@native(f"{_ENVIRONMENT}.unpacked_lengths")
def _unpacked_lengths(f: Frame, method: str) -> Value:
    lengths = {
        length for source in (f.ctx.source, f.site[0]) for length in source.derive(_unpackings, method)
    }
    return List(tuple(sorted(lengths)))


def _unpackings(source: Source, method: str) -> set[int]:
    lengths = set()
    for node in ast.walk(source.tree) if f".{method}(" in source.text else ():
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Call(ast.Attribute(attr=name))) if name == method:
                if not any(isinstance(target, ast.Starred) for target in targets):
                    lengths.add(len(targets))
    return lengths


@native("importlib.util.find_spec")
def _find_spec(f: Frame, name: Value, package: Value = None) -> Value:
    """A library is taken to run with the packages that it is installed beside."""
    if not isinstance(name, str) or "." in name:
        return Unknown()
    return _record() if f.ctx.finder.exists(name) else None if f.ctx.is_library(f.source) else Unknown()


@native("importlib.metadata.version")
def version_of(f: Frame, name: Value) -> Value:
    prefix = re.sub(r"[-.]", "_", name.lower()) + "-" if isinstance(name, str) else "\0"
    for folder in f.ctx.workspace.search_path:
        for entry in f.ctx.finder.listing(folder):
            if entry.endswith(".dist-info") and entry.lower().startswith(prefix):
                return entry[len(prefix) : -len(".dist-info")]
    f.ctx.control.may_raise += 1
    return Unknown(str)


@native("packaging.version.parse", "packaging.version.Version")
def _parse_version(f: Frame, text: Value) -> Value:
    """As a tuple of its release numbers, which compares in the same way."""
    release = re.match(r"\d{1,9}(\.\d{1,9}){0,3}", text) if isinstance(text, str) else None
    if not release:
        return text if type(text) is Instance else Unknown()
    numbers = (*map(int, release[0].split(".")), 0, 0, 0)[:4]
    version = Instance(tuple, numbers)
    version.cells.update(
        major=numbers[0], minor=numbers[1], micro=numbers[2], release=numbers[:3], base_version=release[0]
    )
    return version


@native("os.getenv", "os.environ.get")
def _getenv(f: Frame, key: Value, default: Value = None) -> Value:
    """A library's switches are taken to be unset. The project's own variables are there to be set."""
    if (value := externals.variable(f, key)) is not MISSING:
        return value
    return default if f.ctx.is_library(f.source) else Unknown(why=("it comes from the environment", f.site))


@native(f"{_ENVIRONMENT}.cached_config")
def _cached_config(
    f: Frame, name: Value, subfolder: Value = None, revision: Value = None, cache_dir: Value = None
) -> Value:
    if not (
        isinstance(name, str)
        and isinstance(subfolder, str | None)
        and isinstance(revision, str | None)
        and isinstance(cache_dir, str | None)
    ):
        return None
    home = os.environ.get("HF_HOME") or os.path.join(
        os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface"
    )
    cache = os.path.expanduser(cache_dir or os.environ.get("HF_HUB_CACHE") or os.path.join(home, "hub"))
    repository = os.path.join(cache, f"models--{name.replace('/', '--')}")
    commit = (
        (_read(f, os.path.join(repository, "refs", revision or "main")) or b"")
        .decode(errors="replace")
        .strip()
    )
    starts = (os.getcwd(), os.path.dirname(f.ctx.source.path), *f.ctx.finder.own_roots)
    folders = [os.path.join(start, os.path.expanduser(name)) for start in starts]
    for folder in (*folders, os.path.join(repository, "snapshots", commit or revision or "main")):
        try:
            config = json.loads(_read(f, os.path.join(folder, subfolder or "", "config.json")) or "")
        except (ValueError, RecursionError):
            continue
        return pure.from_python(config) if isinstance(config, dict) else None
    return None


def _read(f: Frame, path: str) -> bytes | None:
    if "\0" in path:
        return None
    f.ctx.also_read.add(os.path.abspath(path))
    try:
        return f.ctx.workspace.read_bytes(os.path.abspath(path))
    except CannotCheck:
        return None
