"""Whether a failure is a finding, and at which line it is reported."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial

from shapecheck import limits
from shapecheck.algebra.dtypes import DType
from shapecheck.algebra.errors import SpecError, TensorError
from shapecheck.algebra.facets import Device, Layout
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, Symbol, symbol_of, symbols_of
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.findings import Finding, Note, Span
from shapecheck.interpreter.context import Context, PendingFinding
from shapecheck.interpreter.frames import Frame, Site, span_of
from shapecheck.interpreter.path_condition import LIKELY_INFEASIBLE, PathCondition
from shapecheck.interpreter.semantics import exceptions
from shapecheck.interpreter.values import (
    Choice,
    Dict,
    External,
    Instance,
    List,
    ShapeInt,
    Spread,
    Test,
    Unknown,
    Value,
    contents,
)
from shapecheck.source.source import Source
from shapecheck.tensors.state import state_of
from shapecheck.tensors.values import ARRAY, INFO, TENSOR, Tensor

_FACETS = {"tensor-dtype": DType, "tensor-device": Device, "tensor-layout": Layout}
_DEVICE_SETTING = re.compile("(?i)device|cuda|gpu|cpu")
_DEFAULT_DEVICE_SETTERS = ("set_default_device(", "set_default_tensor_type(", "with torch.device(")


class Failure:
    """What a finding was made from. `is_refusal` is set for the code's own `assert` or `raise`."""

    def __init__(
        self, error: TensorError, operands: Sequence[Tensor], frame: Frame, is_refusal: bool = False
    ) -> None:
        self.error = error
        self.operands = operands
        self.frame = frame
        self.is_refusal = is_refusal
        # What was known of each operand then. The heap may be put back later.
        self.infos: list[TensorInfo] = [tensor.cells[INFO] for tensor in operands]


def fail(
    f: Frame,
    error: TensorError,
    subject: str = "",
    operands: Sequence[Tensor] = (),
    *,
    options: frozenset[str] = frozenset(),
    about_layer: bool = True,
    labels: Mapping[Tensor, str] | None = None,
) -> None:
    """An operation must fail. If the code handles that, it raises; otherwise the caller goes on."""
    # Our own runtime raises the error as it is.
    for raised in (error.raises, type(error)):
        if exceptions.is_handled(f, raised):
            exceptions.throw(raised)
    f.ctx.control.may_raise += 1
    place = _reporting_frame(f, error, operands)
    if place is None:
        return
    from shapecheck.tensors.messages import Wording

    wording = Wording(f, place, error, operands, options)
    wording.fallbacks = labels or {}
    subject = (wording.layer_name() if about_layer and subject else "") or subject.strip()
    finding, failure = wording.finding(f"{subject} {error}".strip()), Failure(error, operands, f)
    if not _repeats_unmoved_model(finding, failure):
        _suspect(f, place, finding, failure)


def _repeats_unmoved_model(finding: Finding, failure: Failure) -> bool:
    """A model that is on the wrong device is one mistake, however many of its layers meet the input."""
    model = _outermost_layer(failure.frame) if finding.code == "tensor-device" else None
    for earlier, _, cause in failure.frame.ctx.findings if model else ():
        if earlier.code != finding.code or (earlier.span, earlier.callees) == (finding.span, finding.callees):
            continue
        if isinstance(cause, Failure) and _outermost_layer(cause.frame) is model:
            wrong = {info.device for each, info in zip(cause.operands, cause.infos) if each.parameter}
            there = [each for each, info in zip(failure.operands, failure.infos) if info.device in wrong]
            if any(each.parameter for each in ancestors(there)):
                return True
    return False


def _outermost_layer(f: Frame) -> Value:
    from shapecheck.tensors.layers import is_layer

    return next((frame.receiver for frame in reversed(list(f.stack())) if is_layer(frame.receiver)), None)


def refusal(f: Frame, code: str, what: str, words: str, tensors: Sequence[Tensor]) -> bool:
    """The code's own check on a tensor is sure to fire. Says whether that is a finding."""
    error = TensorError(what)
    error.code = code
    place = _reporting_frame(f, error, tensors)
    # Under the function's own undecided test of a shape, this is how it refuses some other shape.
    own_tests = [test for test, clock, _ in _conditions(f) if clock > f.born]
    if place is None or any(type(source) is Shape for source in _sources(own_tests)):
        return False
    from shapecheck.tensors.messages import Wording

    wording = Wording(f, place, error, tensors, frozenset())
    subject = wording.layer_name() or (f.function.name if f.function and f is not place else "")
    if not f.source.internal or not words:
        words = f"{what}: {words}" if words else what
        subject = subject or "this"
    _suspect(f, place, wording.finding(f"{subject} {words}".strip()), Failure(error, tensors, f, True))
    return True


def warn(
    f: Frame,
    code: str,
    message: str,
    notes: Iterable[Note] = (),
    hint: str | None = None,
    site: Site | None = None,
    *,
    guardable: bool = True,
) -> None:
    """An operation of the project's own is almost surely a mistake. `notes` say what makes it one.

    `site` is where it is reported, if it only shows at a later operation. With `guardable`, an undecided
    condition on the arguments may be what keeps the program from the mistake.
    """
    if site and site[0] is not f.ctx.source and f.ctx.is_library(site[0]):
        return
    if f.author.source is not f.ctx.source and f.ctx.is_library(f.author.source):
        return
    error = TensorError(message, hint=hint)
    error.code = code
    place = _reporting_frame(f, error, (), guardable=guardable)
    if place is None:
        return
    from shapecheck.tensors.messages import Wording

    finding = Wording(f, place, error, (), frozenset()).finding(message)
    if site and site[0] is f.ctx.source:
        finding = finding._replace(span=span_of(site[1]), notes=(), callees=())
    _suspect(f, place, finding._replace(notes=(*notes, *finding.notes), severity="warning"))


def warn_of_text(f: Frame, code: str, message: str, hint: str, span: Span) -> None:
    """Some text of the checked file, such as a comment, does not agree with the code."""
    if _reporting_frame(f, TensorError(message), ()):
        _suspect(f, f, Finding(span, code, message, hint=hint, severity="warning"))


def malformed(f: Frame, error: SpecError, span: Span | None = None) -> None:
    if f.source is f.ctx.source:
        f.ctx.findings.append(PendingFinding(Finding(span or span_of(f.node), error.code, str(error)), 0))


def _reporting_frame(
    f: Frame, error: TensorError, operands: Sequence[Tensor], *, guardable: bool = True
) -> Frame | None:
    """The innermost frame of the checked file, unless there is nothing to report."""
    ctx = f.ctx
    if LIKELY_INFEASIBLE in ctx.knowledge.cells:
        ctx.knowledge.consult(LIKELY_INFEASIBLE)
        return None
    devices_unknown = ctx.without_caller and not ctx.scenario.device
    if devices_unknown and error.code == "tensor-device" and _project_sets_default_device(f):
        return None
    place = next((frame for frame in f.stack() if frame.source is ctx.source), None)
    supplied = cache(partial(_supplied_unknowns, f, operands))
    for test, clock, source in _conditions(f) if place else ():
        if _is_lost_in(ctx, source) or (guardable and _guards(f, test, clock, error, operands, supplied)):
            ctx.knowledge.consult(("guard", test))
            return None
    return place


def _is_lost_in(ctx: Context, source: Source) -> bool:
    """Whether a condition of that file may be undecided only since we lost track of what the file knows.

    That goes for a library. With no caller, it goes for any other file, which has a check of its own.
    """
    is_other = ctx.is_library(source) or (ctx.without_caller and source is not ctx.source)
    return is_other and not source.internal


def _project_sets_default_device(f: Frame) -> bool:
    """Code without a caller makes its tensors on the CPU, unless the project arranges otherwise."""
    return f.ctx.finder.project_mentions(_DEFAULT_DEVICE_SETTERS, f.ctx.also_read)


def _suspect(f: Frame, place: Frame, finding: Finding, failure: Failure | None = None) -> None:
    conditions = _conditions(f)
    pending = PendingFinding(finding, max((clock for _, clock, _ in conditions), default=0), failure)
    # A tensor stays on the CPU until a pass of a loop takes such a branch, so no other pass can clear it.
    is_final = _is_device_trial(f, finding.code) and all(_is_setting(f, test) for test, _, _ in conditions)
    (state_of(f).device_failures if is_final else f.ctx.findings).append(pending)


def _is_device_trial(f: Frame, code: str | None) -> bool:
    return bool(f.ctx.scenario.device) and f.ctx.without_caller and code == "tensor-device"


def _is_setting(f: Frame, test: Test) -> bool:
    """Whether a condition reads only named values that are older than the call."""
    roots = [each for each in _sources([test]) if not getattr(each, "parents", ())]
    return all(type(each) is Unknown and each.name != "_" and each.born <= f.born for each in roots)


def _conditions(f: Frame) -> list[tuple[Test, int, Source]]:
    """The undecided conditions that this path is under, with when and in which file each was met."""
    cells = f.ctx.knowledge.cells
    return [(key[1], *met) for key, met in cells.items() if type(key) is tuple and key[0] == "guard"]


def _guards(
    f: Frame,
    test: Test,
    clock: int,
    error: TensorError,
    operands: Sequence[Tensor],
    supplied: Callable[[Frame, bool], set[Value | Symbol]],
) -> bool:
    """Whether a condition could be what keeps the program from this conflict."""
    if _is_device_trial(f, error.code):
        return asks_for_device(test)
    if _asks_for(test, error.expected):
        return True
    sources = list(_sources([test]))
    conflict = {symbol for side in (error.expected, error.actual) for symbol in _symbols(side)}
    if not isinstance(error.expected, (int, Poly)) and error.code not in _FACETS:
        conflict.update(symbol for tensor in operands for symbol in _symbols(tensor.cells[INFO].shape))
    for source in sources:
        # A test of a joined size tells the paths apart, and we have lost track of how.
        if type(source) is Symbol and (source.joined or source in conflict):
            return True
        if type(source) is _FACETS.get(error.code):
            return True
        if type(source) is Unknown and _looked_at_facets(source):
            return True
    # A known shape that is compared with an unknown one may never match it.
    shapes = [source for source in sources if type(source) is Shape and source.concrete]
    if (
        shapes
        and error.code == "tensor-shape"
        and any(each.cells[INFO].shape in shapes for each in ancestors(operands))
    ):
        return True
    unknown = {source for source in sources if type(source) in (Unknown, Symbol)} - state_of(f).free_settings
    # A loop's counter says when the code runs, and not what it is given.
    unknown = {source for source in unknown if getattr(source, "role", None) != "counter"}
    declared = any(symbol.declared for symbol in conflict)
    frames = (frame for frame in f.stack() if frame.born < clock and (frame.caller or declared))
    # A rank follows from what a function is given, even where we have lost track of how.
    tests_rank = any(source in f.ctx.knowledge.runs for source in unknown)
    return bool(unknown) and any(
        tests_rank or not unknown.isdisjoint(supplied(frame, declared)) for frame in frames
    )


def asks_for_device(value: Value, depth: int = 3) -> bool:
    """Whether a condition reads a device, or a setting such as `use_gpu`."""
    if type(value) is Device or (
        isinstance(value, (Unknown, External)) and _DEVICE_SETTING.search(value.name)
    ):
        return True
    parts = (
        (value.test, value.then, value.otherwise) if type(value) is Choice else getattr(value, "parents", ())
    )
    depth -= type(value) is Unknown
    return depth >= 0 and any(asks_for_device(part, depth) for part in parts)


def _supplied_unknowns(
    f: Frame, operands: Sequence[Tensor], frame: Frame, declared: bool
) -> set[Value | Symbol]:
    """The unknown arguments of a call, and of its layer's constructor, that the operands may depend on."""
    older = (
        frame.caller is None
        or any(tensor.born <= frame.born for tensor in ancestors(operands))
        or not operands
    )
    given = list(frame.arguments.values()) if older else []
    layer = frame.receiver
    if type(layer) is Instance and layer.made:
        # The object that is being analysed has no constructor call that could have tied its settings
        # together.
        given = [value for value in given if value is not layer or layer.made.arguments or declared]
        given += layer.made.arguments
    return set(_unknown_arguments(f.ctx.knowledge, given))


def _asks_for(test: Test, size: object) -> bool:
    """Whether the condition is that some size be the very one that the op needs. The two may well be one."""
    is_equation = test.positive and test.key[0] == "zero" and type(size) is int
    symbol = symbol_of(test.key[1] + size) if is_equation else None
    return symbol is not None and symbol.name == "_" and symbol.minimum == 0


def _looked_at_facets(value: Unknown) -> bool:
    """Whether it is the result of code that we cannot see, on something that has facets."""
    callee, *arguments = value.parents or (None,)
    # As in `"torch" in str(type(x))`.
    if value.kind is str and (callee is ARRAY or callee is TENSOR):
        return True
    unseen = type(callee) is External or (
        type(callee) is Unknown and bool(arguments) and not value.arithmetic
    )
    if type(callee) is Tensor and value.why:
        return True
    return unseen and any(type(argument) in (Tensor, Shape, ShapeInt, Instance) for argument in arguments)


def _symbols(value: object) -> Iterable[Symbol]:
    if isinstance(value, Shape):
        return [symbol for dim in value.known_dims for symbol in symbols_of(dim)]
    return value.symbols if isinstance(value, Poly) else ()


def _sources(values: Iterable[Value]) -> Iterator[Value | Symbol]:
    """All that these values were computed from."""
    pending: list[Value | Symbol] = list(values)
    seen = set[int]()
    while pending and len(seen) < limits.ANCESTOR_SEARCH:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        yield value
        if isinstance(value, (Test, Unknown)):
            pending += value.parents
        elif type(value) is Choice:
            pending += value.test, value.then, value.otherwise
        elif type(value) is tuple:
            pending += value
        pending += _symbols(value.size if type(value) is Unknown else value)


def _unknown_arguments(
    knowledge: PathCondition, values: Sequence[Value], depth: int = 2
) -> Iterator[Value | Symbol]:
    for value in values:
        if type(value) is Choice and value.collapsed:
            yield from _unknown_arguments(knowledge, [value.collapsed[1], value.then, value.otherwise], depth)
        tensor = value.array if type(value) is Unknown else value
        if type(tensor) is Tensor:
            # The condition itself may be what told a size, so the shape counts as it was too.
            yield from _symbols(tensor.cells[INFO].shape)
            yield from _symbols(knowledge.shape(tensor.cells[INFO].shape))
        if type(value) in (Unknown, Poly, Choice):
            yield from (source for source in _sources([value]) if type(source) in (Unknown, Symbol))
        elif depth and type(value) is Spread:
            yield from _unknown_arguments(knowledge, [value.item], depth - 1)
        elif depth and (type(value) is tuple or isinstance(value, (List, Dict, Instance))):
            yield from _unknown_arguments(knowledge, contents(value), depth - 1)


def ancestors(tensors: Sequence[Tensor]) -> Iterator[Tensor]:
    pending, seen = list(tensors), set(tensors)
    while pending and len(seen) < limits.ANCESTOR_SEARCH:
        tensor = pending.pop()
        yield tensor
        for source in getattr(tensor.origin, "inputs", ()):
            if source not in seen:
                seen.add(source)
                pending.append(source)
