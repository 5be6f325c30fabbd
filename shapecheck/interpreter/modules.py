"""Modules and their globals. A library is evaluated name by name, so importing it does not cost all of it."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable

from shapecheck import limits
from shapecheck.interpreter import externals, imports, registries
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.heap import Version
from shapecheck.interpreter.joining import elements
from shapecheck.interpreter.protocols import array_protocol
from shapecheck.interpreter.semantics import attributes, flow, iteration, statements
from shapecheck.interpreter.values import (
    CLOCK,
    MISSING,
    OPEN,
    Choice,
    Class,
    Dict,
    External,
    Instance,
    Lazy,
    List,
    Module,
    Test,
    Unknown,
    Value,
    external,
)
from shapecheck.source.finder import Finder, Location
from shapecheck.source.source import Source
from shapecheck.source.stubs import OWN_PACKAGE, OWN_STUBS, closest

_MANY_STARS = 8


def import_module(f: Frame, name: str) -> Module | External:
    """A `Module` if we read its source, and otherwise an `External`."""
    modules = f.ctx.imports.modules
    if name not in modules:
        _follow_sys_path(f)
        modules[name] = _import(f, name)
        f.ctx.finder.imported.add(name)
    module = modules[name]
    if type(module) is Module and not f.ctx.is_library(module.source):
        if parent := _parent_name(name):
            import_module(f, parent)
        if not module.lazy:
            imports.run_module(f, module)
    return module


def _parent_name(name: str) -> str:
    folder, anchor, dotted = name.rpartition("\0")
    return dotted and folder + anchor + dotted.rpartition(".")[0]


def _follow_sys_path(f: Frame) -> None:
    """Tells the finder what the program has put before and after the entries that Python starts with."""
    ctx = f.ctx
    path = ctx.settings.cells.get("sys.path", ctx.imports.externals.get("sys.path"))
    if path is None:
        return
    entries = elements(iteration.items_of(f, path))
    known = [entry if isinstance(entry, str) else None for entry in entries]
    middle = entries.index(externals.INITIAL_PATH) if externals.INITIAL_PATH in entries else len(entries)
    ctx.finder.set_sys_path(known[:middle], known[middle + 1 :])


def _import(f: Frame, name: str) -> Module | External:
    finder, package = f.ctx.finder, name.partition(".")[0]
    if name == OWN_PACKAGE:
        # The parent of every stub, for `from . import helpers` in one at the top of its folder.
        return _module_at(f, name, Location(None, (OWN_STUBS,)), True)
    if name.startswith(f"{OWN_PACKAGE}."):
        return stub_module(f, name.removeprefix(f"{OWN_PACKAGE}.")) or external(name)
    if "\0" not in name:
        top = None if finder.is_unread(name) and not _is_own(f, name) else finder.find(package)
        followed = closest(name, finder.library(package).manifest.follow)
        if top is None or not (followed or finder.depends_on_torch(package, top) or _is_own(f, name)):
            return external(name)
    return from_source(f, name)


def stub_module(f: Frame, name: str) -> Module | None:
    """The stub of the module with this dotted name."""
    location = f.ctx.finder.stub(name)
    return _module_at(f, f"{OWN_PACKAGE}.{name}", location, True) if location else None


def _is_own(f: Frame, name: str) -> bool:
    """A project may well have its own `datasets.py`. One that it has stubs for is not read."""
    finder, package = f.ctx.finder, name.partition(".")[0]
    if package in f.ctx.domain.packages or finder.library(package).root not in ("", OWN_STUBS):
        return False
    found = finder.find(name) or finder.find(package)
    path = found and (found.path or "".join(found.folders[:1]))
    return bool(path) and not finder.is_library(path or "")


def from_source(f: Frame, name: str, *, internal: bool = False) -> Module | External:
    location = f.ctx.finder.find(name)
    if location is None or not (location.path or location.folders):
        return external(name.rpartition("\0")[2])
    return _module_at(f, name, location, internal)


def at_path(f: Frame, path: str) -> Module:
    folders = (os.path.dirname(path),) if os.path.basename(path) == "__init__.py" else ()
    name = Finder(f.ctx.workspace, path).module_name
    module = _module_at(f, name, Location(path, folders), False)
    if not module.lazy:
        imports.run_module(f, module)
    return module


def _module_at(f: Frame, name: str, location: Location, internal: bool) -> Module:
    ctx, key = f.ctx, location.path or location.folders[0]
    if key not in ctx.imports.modules:
        source = ctx.workspace.source(location.path, internal=internal) if location.path else Source(key, "")
        lazy = source is None or not _runs_in_order(f, source)
        module = ctx.imports.modules[key] = Module(name, source or Source(key, ""), location.folders, lazy)
        if source is None:
            module.cells[OPEN] = True
        elif lazy and not internal:
            _apply_outside_effects(f, module)
    found = ctx.imports.modules[key]
    assert type(found) is Module
    return found


def _runs_in_order(f: Frame, source: Source) -> bool:
    """A module that puts another object in its own place is read for what it lists under `TYPE_CHECKING`."""
    replaced = "sys.modules[__name__]" in source.text
    return not (f.ctx.is_library(source) or replaced or f.ctx.finder.is_in_large_package(source.path))


def _apply_outside_effects(f: Frame, module: Module) -> None:
    """`config.WIDTH = 8` and `torch.set_default_dtype(...)` bind no name, so nothing else would run them."""
    outline = module.source.outline
    for place in outline.outside_effects:
        run_entry(f, module, place)
    for place in () if f.ctx.is_library(module.source) else outline.mode_settings:
        statements.execute(_top_level_frame(f, module, place), [outline.entries[place].statement])


def absolute_name(module: Module, node: ast.ImportFrom) -> str:
    if not node.level:
        return node.module or ""
    package = [] if "\0" in module.name else module.name.split(".")[: None if module.folders else -1]
    if node.level <= len(package):
        return ".".join([*package[: len(package) - node.level + 1], *filter(None, [node.module])])
    folder = module.source.path
    for _ in range(node.level):
        folder = os.path.dirname(folder)
    return f"{folder}\0{node.module or ''}"


def lazy_import(name: str, member_name: str) -> Lazy:
    def compute(f: Frame) -> Value:
        module = import_module(f, name)
        # `from . import x` in a package's own `__init__` binds the very name that it looks up.
        if isinstance(module, Module):
            bound = module.cells.get(member_name)
            if type(bound) is Lazy and bound.imported == (name, member_name):
                return submodule(f, module, member_name) or Unknown()
        value = attributes.find(f, module, member_name)
        return Unknown(why=(f"{member_name} is not found in {name}", f.site)) if value is MISSING else value

    return Lazy(compute, (name, member_name))


def member(f: Frame, module: Module, name: str) -> Value:
    """`module.name`, or MISSING."""
    if not module.lazy:
        if name not in module.cells:
            imports.run_module(f, module)
        value = global_value(f, module, name)
        return (submodule(f, module, name) or MISSING) if value is MISSING else value
    # A submodule is far cheaper to find than a name behind hundreds of star imports.
    explicit = name in module.source.outline.places or name in module.cells
    value = MISSING if explicit else submodule(f, module, name) or MISSING
    if value is not MISSING and len(module.source.outline.stars) > _MANY_STARS:
        # `from .vgg import *` may bind a function `vgg` over the module.
        starred = any(star.module == name for star in module.source.outline.stars)
        found = (
            exported(f, value.name, name)
            if starred and type(value) is Module and not value.folders
            else MISSING
        )
    else:
        found = global_value(f, module, name)
    return value if found is MISSING else found


def submodule(f: Frame, module: Module, name: str) -> Value:
    dotted = module.name + ("" if module.name.endswith("\0") else ".") + name
    stubbed = dotted.removeprefix(f"{OWN_PACKAGE}.")
    found = module.folders and (
        f.ctx.finder.find(dotted) if stubbed == dotted else f.ctx.finder.stub(stubbed)
    )
    return import_module(f, dotted) if found else None


def global_value(f: Frame, module: Module, name: str, position: int | None = None) -> Value:
    """A global, as it is at the end of the module, or before its top-level statement at `position`."""
    position = module.position if position is None else position
    if module.lazy and name not in module.done:
        _load(f, module, name, position)
    elif not module.lazy:
        module.done.add(name)
    value = module.cells.get(name, MISSING)
    if position is not None and (history := module.history.get(name)) and history[-1][0] > position:
        value = next((earlier for place, earlier in reversed(history) if place < position), MISSING)
    if value is MISSING:
        return _special(f, module, name) if name.startswith("__") else _from_stars(f, module, name)
    value = value.force(f) if type(value) is Lazy else value
    return _as_configured(f, name, value) if f.ctx.is_past_top_level and type(value) is Instance else value


def _as_configured(f: Frame, name: str, value: Instance) -> Value:
    """A global config holds mere defaults until a script fills it in, which a function's caller may have."""
    is_importing = f.ctx.imports.lazy_depth or f.ctx.imports.running
    if is_importing or not (type(value.cls) is Class and attributes.defines(value.cls, "_config_")):
        return value
    why = (f"a script may have filled in the global config {name}", f.site)
    return f.ctx.files.configured.setdefault(value, Unknown(name=name, why=why))


def _special(f: Frame, module: Module, name: str) -> Value:
    if name == "__name__":
        return "__main__" if module.source is f.ctx.source else module.name.rpartition("\0")[2]
    return module.source.path if name == "__file__" else MISSING


def _load(f: Frame, module: Module, name: str, before: int | None) -> None:
    outline = module.source.outline
    places = outline.places.get(name, ())
    if places and not outline.is_import(name):
        stub = externals.replacement(f, module, name)
        if stub is not MISSING:
            module.cells[name], places = stub, ()
    for place in places:
        if before is not None and place >= before:
            return
        run_entry(f, module, place)
    module.done.add(name)
    value = module.cells.get(name)
    if (type(value) in (Dict, List, Instance) or array_protocol(value)) and not module.source.internal:
        # Any statement that uses a mutable value may change it, or depend on how it is now.
        for place in outline.users(name):
            run_entry(f, module, place)
            for alias in outline.entries[place].binds:
                global_value(f, module, alias)


def run_entry(f: Frame, module: Module, place: int) -> None:
    if place in module.done:
        return
    outline = module.source.outline
    entry = outline.entries[place]
    module.done.add(place)
    for name in entry.binds:
        if outline.places[name][0] < place:
            _load(f, module, name, place)

    def run() -> None:
        frame = _top_level_frame(f, module, place)
        outcome = flow.within_budget(
            frame,
            limits.IMPORT_STEPS,
            lambda: flow.attempt(lambda: statements.execute(frame, [entry.statement])),
        )
        if outcome is not None:
            changed = (name for name, places in outline.places.items() if place in places)
            module.cells.update({name: Unknown() for name in changed})

    outer, module.position = module.position, place
    try:
        at_import_time(f, run)
    finally:
        module.position = outer
    for name in entry.binds:
        value = module.cells.get(name, MISSING)
        module.history.setdefault(name, []).append((place, value))
        if not module.source.internal:
            registries.note(f, module, name, value)


def _top_level_frame(f: Frame, module: Module, place: int) -> Frame:
    frame = Frame(f.ctx, module)
    frame.position = place
    frame.node = frame.statement = module.source.outline.entries[place].statement
    return frame


def at_import_time(f: Frame, action: Callable[[], Value]) -> Value:
    """Runs an action as at import time: under no branch and no mode, and on a budget of its own."""
    ctx = f.ctx
    if ctx.imports.lazy_depth > limits.IMPORT_DEPTH:
        return Unknown()
    saved = (
        ctx.heap.head,
        ctx.control.handlers,
        ctx.control.forks,
        ctx.budget.steps,
        ctx.without_caller,
        ctx.control.may_raise,
        ctx.control.unroll_signals,
        ctx.control.key_sum,
    )
    ctx.heap.head = Version(None, None, 0, None, None)
    ctx.control.handlers, ctx.control.forks, ctx.budget.steps, ctx.without_caller = (
        [],
        0,
        limits.IMPORT_STEPS,
        False,
    )
    ctx.imports.lazy_depth += 1
    try:
        return ctx.domain.at_import_time(f, action)
    finally:
        ctx.imports.lazy_depth -= 1
        (
            ctx.heap.head,
            ctx.control.handlers,
            ctx.control.forks,
            ctx.budget.steps,
            ctx.without_caller,
            ctx.control.may_raise,
            ctx.control.unroll_signals,
            ctx.control.key_sum,
        ) = saved
        CLOCK[0] += 1


def _from_stars(f: Frame, module: Module, name: str) -> Value:
    if module.lazy:
        stars = [absolute_name(module, node) for node in module.source.outline.stars]
    else:
        stars = module.stars
    # Modules that star-import each other are each searched once.
    searched = f.ctx.imports.starred.get(name, set())
    if not stars or module in searched:
        return MISSING
    order = stars[::-1]
    if len(order) > _MANY_STARS:
        order.sort(key=lambda star: -_resemblance(star, name))
    searched_all = len(order) <= limits.STAR_IMPORTS
    if not searched_all:
        order = [star for star in order if _resemblance(star, name)]
    outermost = not searched
    f.ctx.imports.starred.setdefault(name, searched).add(module)
    try:
        found = (value for star in order if (value := exported(f, star, name)) is not MISSING)
        return next(found, MISSING if searched_all else Choice(Test(), Unknown(name=name), MISSING))
    finally:
        if outermost:
            del f.ctx.imports.starred[name]


def _resemblance(star: str, name: str) -> int:
    stem = star.rpartition(".")[2].replace("_", "")
    return len(stem) if stem in name.lower().replace("_", "") else 0


def exported(f: Frame, star: str, name: str) -> Value:
    """What `from star import *` binds to `name`."""
    module = import_module(f, star)
    if isinstance(module, External):
        return externals.exported(f, module.name, name)
    if not module.lazy:
        return global_value(f, module, name) if imports.is_public(f, module, name) else MISSING
    text = module.source.text
    if name not in text and "import *" not in text:
        return MISSING
    if name in module.source.outline.places and "__all__" in module.source.outline.places:
        public = global_value(f, module, "__all__")
        names = public.items if type(public) is List else public
        # Decorators may add to it, so only a plain name is known to be left out.
        decorated = module.source.outline.entries[module.source.outline.places[name][0]].text.startswith("@")
        if type(names) is tuple and not decorated:
            return global_value(f, module, name) if name in names else MISSING
    return MISSING if name.startswith("_") else global_value(f, module, name)
