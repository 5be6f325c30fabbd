"""The order of a check: the file's top level, and then each function and class without a caller."""

from __future__ import annotations

import ast
import math
import os
import re
from collections.abc import Callable, Sequence

from shapecheck import limits
from shapecheck.algebra.facets import CPU
from shapecheck.checker import unknown_context
from shapecheck.checker.merging import failure_of
from shapecheck.checker.project import Project
from shapecheck.checker.top_level import contained, run_top_level
from shapecheck.interpreter import imports
from shapecheck.interpreter.context import Context, PendingFinding
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.haste import Experience, Haste
from shapecheck.interpreter.observer import Observer
from shapecheck.interpreter.semantics import attributes, calls, classes, flow, functions, statements
from shapecheck.interpreter.values import (
    MISSING,
    OPEN,
    Class,
    Function,
    Instance,
    Method,
    Module,
    Scope,
    Unknown,
    Value,
)
from shapecheck.rules.core.modes import UNKNOWN_MODES
from shapecheck.scenario import Scenario
from shapecheck.source import syntax
from shapecheck.source.finder import Finder
from shapecheck.source.source import Source
from shapecheck.tensors import layers, ops
from shapecheck.tensors.annotations import parsing, signatures
from shapecheck.tensors.domain import TensorDomain
from shapecheck.tensors.state import modes_of, set_modes, state_of

Definition = ast.FunctionDef | ast.AsyncFunctionDef
# The ops that commonly count a dim of an image from the front.
_BY_PLACE = ("flatten(", "view(", "reshape(", "cat(", "mean(")
_EXPECTED_TO_FAIL = ("xfail", "expectedFailure", "overload")


def open_module(ctx: Context) -> Frame:
    """The frame of the checked file's top level."""
    source = ctx.source
    folders = (os.path.dirname(source.path),) if os.path.basename(source.path) == "__init__.py" else ()
    module = ctx.imports.modules[source.path] = Module(ctx.finder.module_name, source, folders, lazy=False)
    ctx.imports.running.append(module)
    return Frame(ctx, module)


def run_script(new_context: Callable[[], Context], haste: Haste, steps: float = math.inf) -> Frame:
    """The frame of the top level, once that has run. If haste leaves a failure in doubt, it runs again."""
    ctx = new_context()
    ctx.haste, top = haste, open_module(ctx)
    run_top_level(top, ctx.source.tree.body, steps)
    failures = [failure_of(ctx.source.path, pending.finding) for pending in ctx.findings]
    endings, confirmed = list(ctx.trace.raises), haste.experience.confirmed
    sure_failures, sure_endings = haste.began or (None, None)
    confirmed.update(failures[:sure_failures], endings[:sure_endings])
    if not confirmed.issuperset([*failures, *endings]):
        return run_script(new_context, Haste(haste.experience), steps)
    haste.careful_passes = math.inf
    return top


def evaluate_file(
    project: Project,
    source: Source,
    finder: Finder,
    observer: Observer | None,
    preview: Callable[[Context], None],
) -> Context:
    """`preview` is called where the findings so far are worth showing ahead of slower work."""
    given = [launch for launch in project.runs or () if launch.script == source.path]
    scenario = given[0].scenario if given else Scenario()
    # What an observer is shown is never confirmed.
    haste = Haste(Experience(), math.inf if observer else limits.CAREFUL_PASSES)
    top = run_script(
        lambda: Context(source, finder, TensorDomain(), observer, scenario, debug=project.debug), haste
    )
    ctx = top.ctx
    if (given or ctx.trace.consulted) and not (observer and observer.is_partial):
        from shapecheck.checker.launches.checking import Launches

        ctx.trace.outcomes = Launches(ctx).check(given, may_use_documented=project.runs is None)
    is_idle = source not in ctx.trace.ops.values()
    _check_without_caller(top, preview)
    # A file that does nothing by itself shows what the project's scripts do in it.
    if is_idle and observer and observer.sees_launches:
        from shapecheck.checker.launches.reaching import observe_launches

        observe_launches(project, ctx, preview, thorough=observer.is_thorough)
    return ctx


def _check_without_caller(top: Frame, preview: Callable[[Context], None]) -> None:
    ctx, source = top.ctx, top.source
    top.node = top.statement = source.tree.body[-1]
    contained(top, top.node, limits.VISIT_STEPS, lambda: imports.finish_imports(top))
    ctx.without_caller = ctx.is_past_top_level = True
    called = set(ctx.called)
    shared = limits.SHARED_FOLLOWING_STEPS // (source.text.count("def ") + 1)
    ctx.budget.inlining_per_visit = max(shared, limits.FOLLOWING_STEPS)
    unknown_context.forget_changing_globals(top)
    set_modes(top, UNKNOWN_MODES._replace(default_device=modes_of(top).default_device | CPU))
    for layer in list(state_of(top).idle_layers):
        _visit_idle_layer(top, layer)
    _visit_definitions(top, ctx.source.tree.body)
    if "def " in source.text and (ctx.observer is None or ctx.observer.wants_trials):
        from shapecheck.checker.trials import driver

        if ctx.observer and ctx.observer.is_partial:
            preview(ctx)
        found = driver.findings(top, called, lambda: _visit_definitions(top, source.tree.body))
        ctx.findings += map(PendingFinding, found)


def _isolated(f: Frame, node: ast.stmt | ast.Lambda, action: flow.Action) -> None:
    """Analyses one entry point, and then restores the heap for the next."""
    ctx = f.ctx
    start, found = ctx.heap.snapshot(), len(ctx.findings)
    state_of(f).maybe_batched.clear()
    state_of(f).memo.clear()
    contained(f, node, limits.VISIT_STEPS, action)
    open_rank = any(ops.info_of(f, tensor).shape.run for tensor, _ in state_of(f).maybe_batched)
    ctx.heap.restore(start)
    if open_rank and len(ctx.findings) == found and _counts_from_front(f.source, node):
        _try_both_ranks(f, node, action)


def _counts_from_front(source: Source, node: ast.AST) -> bool:
    return "Flatten(" in source.text or any(source.mentions(word, node) for word in _BY_PLACE)


def _try_both_ranks(f: Frame, node: ast.stmt | ast.Lambda, action: flow.Action) -> None:
    """A convolution takes a batch or one image. A failure for a batch is a finding if one image fails too."""
    ctx = f.ctx
    observer, ctx.observer = ctx.observer, None
    start, found = ctx.heap.snapshot(), len(ctx.findings)

    def findings(batched: bool) -> list[PendingFinding]:
        state_of(f).batched = batched
        contained(f, node, limits.VISIT_STEPS, action)
        ctx.heap.restore(start)
        new, ctx.findings[found:] = ctx.findings[found:], []
        return [pending for pending in new if pending.finding.code]

    for_a_batch = findings(True)
    if for_a_batch and findings(False):
        ctx.findings += for_a_batch
    ctx.observer, state_of(f).batched = observer, None


def _visit_idle_layer(top: Frame, layer: Instance) -> None:
    """A model that the file builds, and leaves for other code to call, runs with its real sizes."""
    forward = attributes.inherited(top, layer.cls, "forward") if type(layer.cls) is Class else None
    if (
        layer in state_of(top).idle_layers
        and type(forward) is Function
        and "_children" in layer.cells
        and forward.scope.module is top.scope
    ):

        def visit() -> None:
            unknown_context.forget_mutable_fields(top, layer, keep_facets=True)
            # Its sizes are real, so all of it is worth following.
            top.ctx.budget.inlined_from = top
            _run(top, forward, layer)

        _isolated(top, forward.node, visit)


def _visit_definitions(f: Frame, body: Sequence[ast.stmt]) -> None:
    for node in syntax.statements(body):
        if isinstance(node, ast.ClassDef):
            _visit_class(f, node)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            _visit_function(f, node, None, MISSING)


def _visit_function(f: Frame, node: Definition, cls: Class | None, receiver: Value) -> None:
    if f.ctx.observer and not f.ctx.observer.visits(node):
        return
    decorators = [syntax.dotted_name(decorator).rpartition(".")[2] for decorator in node.decorator_list]
    if any(name in _EXPECTED_TO_FAIL for name in decorators) or node.name in f.source.derive(_raising, None):
        return
    function = Function(node, f.scope)
    function.owner = cls
    if "staticmethod" in decorators or node.name == "__new__":
        receiver = MISSING
    elif cls and ("classmethod" in decorators or node.name == "__init_subclass__"):
        receiver = Unknown(name="cls")
    if unknown_context.is_worth_visiting(f, node):
        _isolated(f, node, lambda: _run(f, function, receiver))
    _visit_nested(f, node)


def _raising(source: Source, _: object) -> list[str]:
    """The functions that a test expects to raise, as in `assertRaises(ValueError, function)`."""
    return re.findall(r"aises\([\w.]+, (?:\w+\.)*(\w+)[,)]", source.text)


def _visit_nested(f: Frame, node: Definition) -> None:
    if any(isinstance(inner, syntax.DEFINITIONS) for inner in syntax.statements(node.body)):
        local_names = (*syntax.bound_names(node.body), *(arg.arg for arg in syntax.parameters(node)))
        frame = Frame(
            f.ctx, Scope(f.scope.module, f.scope, {name: Unknown(name=name) for name in local_names})
        )
        imports = [inner for inner in node.body if isinstance(inner, (ast.Import, ast.ImportFrom))]
        contained(frame, node, limits.VISIT_STEPS, lambda: statements.execute(frame, imports))
        _visit_definitions(frame, node.body)


def _run(f: Frame, function: Function, receiver: Value) -> None:
    frame = functions.new_frame(f.ctx, None, function, {})
    frame.emit = (lambda item: Unknown()) if functions.parameters_of(function).yields else None
    frame.arguments.update(unknown_context.arguments(frame, function, receiver))
    signature = signatures.signature_of(frame, function)
    if signature is not None:
        frame.arguments.update(signatures.declare(frame, signature))
    frame.scope.cells.update(frame.arguments)
    functions.finish(frame)


def _visit_class(f: Frame, node: ast.ClassDef) -> None:
    ctx = f.ctx
    if ctx.observer and not ctx.observer.visits(node):
        return
    start = ctx.heap.snapshot()
    if f.scope.parent or node not in ctx.classes:
        ctx.classes.pop(node, None)
        contained(f, node, limits.VISIT_STEPS, lambda: classes.execute_class(f, node))
    cls = ctx.classes.get(node)
    members = list(syntax.statements(node.body))
    methods = [member for member in members if isinstance(member, (ast.FunctionDef, ast.AsyncFunctionDef))]
    contained(f, node, limits.VISIT_STEPS, lambda: _read_field_specs(f, members))
    instance: Value = Unknown(name="self")
    # A class that intercepts every attribute is a proxy or a config: costly, and with no tensors.
    ordinary = cls and not cls.maker and (cls.hooks or not cls.intercepts)
    if cls and ordinary and any(unknown_context.is_worth_visiting(f, method) for method in methods):
        instance = _construct(f, cls)
    for method in methods:
        if method.name == "__init__" and type(instance) is Instance:
            _visit_nested(f, method)
        else:
            _visit_function(f, method, cls, instance)
    if layers.is_layer(instance) and cls and "forward" not in cls.cells:
        forward = attributes.inherited(f, cls, "forward")
        if type(forward) is Function and forward.owner and forward.owner.name == "Sequential":
            f.node = f.statement = node
            _isolated(f, node, lambda: calls.call(f, instance, (Unknown(name="input"),), {}))
    ctx.heap.restore(start)
    for member in members:
        if isinstance(member, ast.ClassDef):
            _visit_class(f, member)


def _read_field_specs(f: Frame, members: list[ast.stmt]) -> None:
    """So that a malformed one is reported."""
    for member in members:
        if isinstance(member, ast.AnnAssign):
            parsing.read(f, member.annotation)


def _construct(f: Frame, cls: Class) -> Value:
    """An instance built from unknown arguments, as any method may find it."""
    assert cls.node
    members = cls.node.body
    f.node = f.statement = cls.node
    instance = (
        classes.allocate(f, cls) if not any(base in (tuple, str, int, float) for base in cls.mro) else None
    )
    if instance is None:
        return Unknown(name="self")
    instance.made = classes.Made(f, (), instance.born)
    unknown_context.leave_to_subclasses(f, cls)
    before = set(f.ctx.called)
    f.ctx.called.clear()

    def initialize() -> None:
        initializer = attributes.inherited(f, cls, "__init__")
        own = next(
            (member for member in reversed(members) if getattr(member, "name", "") == "__init__"), None
        )
        if isinstance(own, ast.FunctionDef):
            initializer = Function(own, f.scope)
            initializer.owner = cls
        if type(initializer) is Function:
            _run(f, initializer, instance)
        elif initializer is not MISSING:
            calls.call(f, Method(initializer, instance), (), {OPEN: True})

    outcome = contained(f, cls.node, limits.VISIT_STEPS, initialize)
    during_init, f.ctx.called = f.ctx.called, before | f.ctx.called
    if outcome is not None:
        return Unknown(
            name="self", why=(f"{cls.name}.__init__ was not followed to its end", (f.source, cls.node))
        )
    contained(
        f,
        cls.node,
        limits.VISIT_STEPS,
        lambda: unknown_context.forget_mutable_fields(f, instance, during_init=during_init),
    )
    return instance
