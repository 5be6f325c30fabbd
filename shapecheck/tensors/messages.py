"""The notes of a finding: both sides, where each came from, and the calls that led there."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations, takewhile

from shapecheck import paths
from shapecheck.algebra.dtypes import COMPLEX, DType
from shapecheck.algebra.errors import DeviceError, GradientError, ShapeError, TensorError
from shapecheck.algebra.facets import CPU
from shapecheck.algebra.sizes import Poly
from shapecheck.findings import Finding, Note, Place
from shapecheck.interpreter.frames import Frame, Site, span_of
from shapecheck.interpreter.joining import elements
from shapecheck.interpreter.semantics import subtyping
from shapecheck.interpreter.values import Class, Dict, Instance, List, Value
from shapecheck.source import syntax
from shapecheck.source.source import Source
from shapecheck.tensors import layers, ops, provenance, reporting
from shapecheck.tensors.state import state_of
from shapecheck.tensors.values import Tensor

_MAX_OPERANDS = 3
_MAX_CHAIN = 6
_MAX_SETTINGS = 4
_CONTAINERS = ("Sequential", "ModuleList", "ModuleDict", "Module")

_CHANGERS = (".to", ".cuda", ".half", ".double", ".append", ".add_module", ".eval", "_")


class Wording:
    """`f` is where the operation failed, and `place` the frame that the finding stands in."""

    def __init__(
        self, f: Frame, place: Frame, error: TensorError, operands: Sequence[Tensor], options: frozenset[str]
    ) -> None:
        self.f = f
        self.place = place
        self.error = error
        self.operands = operands
        self.options = options
        # What to call an operand that the code has no name for.
        self.fallbacks: Mapping[Tensor, str] = {}
        self.inner = list(takewhile(lambda frame: frame is not place, f.stack()))

    def finding(self, message: str) -> Finding:
        calls = (note._replace(is_call=True) for note in (*self._inner_notes(), *self._caller_notes()))
        sides = (*self._operand_notes(), *self._formula_notes(), *self._config_notes())
        notes = tuple(dict.fromkeys((*sides, *calls, *self._option_notes())))
        hint = self._device_hint() or self._alignment_hint() or self.error.hint
        if site := self._bare_stft():
            message = f"stft lacks return_complex, so it refuses a real input; with a complex one, {message}"
            fix = "pass return_complex=True at {}, and take torch.view_as_real() of the result for pairs"
            notes = (*notes, provenance.at(fix, site))
        own = (frame for frame in self.inner if not self.f.ctx.is_library(frame.source))
        callees = tuple(Place(frame.source.path, span_of(frame.node)) for frame in own)
        return Finding(span_of(self.place.node), self.error.code, message, notes, hint, callees=callees)

    def layer_name(self) -> str:
        """The torch layer whose work this op is."""
        for frame in takewhile(lambda frame: frame.source.internal, self.f.stack()):
            layer = frame.receiver
            if layers.is_layer(layer) and type(layer.cls) is Class:
                known = next(
                    base for base in layer.cls.mro if type(base) is Class and base.module.source.internal
                )
                if known.name not in _CONTAINERS:
                    return subtyping.name_of(known)
        return ""

    def label_of(self, layer: Instance) -> str | None:
        """How the code reaches a layer, as in `self.features[3]`."""
        for frame in self.f.stack():
            if not frame.source.internal:
                for name, value in frame.scope.cells.items():
                    path = _path_to(value, layer, 4) if layers.is_layer(value) else None
                    if path is not None:
                        return f"{name}{path}"
        return None

    def _operand_notes(self) -> Iterator[Note]:
        f, error = self.f, self.error
        sides = [error.actual, error.expected]
        labels = {**self.fallbacks, **self._labels()}
        # Two operands may both have a size: it belongs to the one that lacks the other side.
        for place, tensor in enumerate(self.operands):
            info = ops.info_of(f, tensor)
            own = tensor.parameter or (f.source.internal and tensor not in labels)
            held = [side for side in sides if provenance.holds(side)(info)]
            if place >= _MAX_OPERANDS and not held:
                continue
            if len(held) > 1:
                rest = [ops.info_of(f, other) for other in self.operands if other is not tensor]
                held = [side for side in held if not any(map(provenance.holds(side), rest))] or held[:1]
            origin = provenance.explain(f, tensor, held[0], self.label_of) if held else None
            if isinstance(error, GradientError):
                origin = self._gradient_origin(tensor)
            if held and isinstance(error, ShapeError):
                sides.remove(held[0])
            if own and origin:
                yield origin
            elif not own or tensor in labels:
                device = " on cpu" if isinstance(error, DeviceError) and info.device is CPU else ""
                text = f"{labels.get(tensor, 'an operand')} is {info}{device}"
                yield origin._replace(text=f"{text}; {origin.text}") if origin else Note(text)

    def _formula_notes(self) -> Iterator[Note]:
        """A size that is shown as `_` conflicts through its form."""
        sides = self.error.expected, self.error.actual
        if all(isinstance(side, (int, Poly)) for side in sides) and any(
            isinstance(side, Poly) and side.formula != str(side) for side in sides
        ):
            expected, actual = (getattr(side, "formula", side) for side in sides)
            yield Note(f"the sizes are {expected} and {actual}, where _ is a size that is not known")

    def _gradient_origin(self, tensor: Tensor) -> Note | None:
        wanted = ops.info_of(self.f, tensor).grad
        for source in reporting.ancestors([tensor]):
            origin, info = source.origin, ops.info_of(self.f, source)
            if isinstance(origin, ops.Origin) and info.grad is wanted:
                flags = [ops.info_of(self.f, earlier).grad for earlier in origin.inputs]
                if wanted and True not in flags:
                    return provenance.at("it requires grad through a tensor made at {}", origin.site)
                if not wanted and True in flags:
                    cause = ", which runs under no_grad" * (origin.modes.grad is False)
                    return provenance.at(f"the gradient is lost in {origin.name} at {{}}{cause}", origin.site)
        return None

    def _labels(self) -> dict[Tensor, str]:
        """What the code calls each operand."""
        f = self.f
        if f.source.internal:
            inputs = [
                value
                for frame in takewhile(lambda frame: frame.source.internal, f.stack())
                for value in map(f.resolve, frame.arguments.values())
            ]
            given = [tensor for tensor in self.operands if tensor in inputs and not tensor.parameter]
            names = {
                f.resolve(value): name
                for name, value in reversed(f.arguments.items())
                if type(f.resolve(value)) is Tensor
            }
            return {
                tensor: f"the {names.get(tensor, 'input') if len(given) > 1 else 'input'}" for tensor in given
            }
        labels = {}
        parts = _operand_nodes(f.node)
        if len(parts) == len(self.operands):
            labels = {tensor: f.source.segment(part, 40) for tensor, part in zip(self.operands, parts)}
        elif (
            parts
            and self.operands
            and isinstance(f.node, (ast.Subscript, ast.Call))
            and isinstance(parts[0], ast.Attribute)
        ):
            labels = {self.operands[0]: f.source.segment(parts[0], 40)}
        mentioned = {node.id for node in ast.walk(f.node) if isinstance(node, ast.Name)}
        for name, value in f.scope.cells.items():
            value = f.resolve(value)
            if (
                type(value) is Tensor
                and value in self.operands
                and (name in mentioned or value not in labels)
            ):
                labels[value] = name
        return labels

    def _inner_notes(self) -> Iterator[Note]:
        frames = [frame for frame in self.inner if not frame.source.internal]
        for frame in frames[:_MAX_CHAIN]:
            verb = "fails at" if frame is frames[0] else "called from"
            yield provenance.at(f"{verb} {{}}, {frame.source.segment(_brief(frame.node))}", frame.site)

    def _caller_notes(self) -> Iterator[Note]:
        callee, count = self.place, 0
        for frame in self.place.stack():
            if (
                frame is self.place
                or frame.source.internal
                or frame.node is None
                or frame.node is callee.node
            ):
                continue
            if isinstance(callee.node, ast.GeneratorExp) or frame.statement is callee.statement:
                continue
            count += 1
            if count <= _MAX_CHAIN or frame.caller is None:
                call = frame.source.segment(_brief(frame.node))
                yield provenance.at(f"reached from {{}}, {call}{self._given(frame, callee)}", frame.site)
            callee = frame

    def _given(self, frame: Frame, callee: Frame) -> str:
        """The tensors that a call passed."""
        for inner in self.f.stack():
            if inner.caller is frame:
                callee = inner
        values = [(name, self.f.resolve(value)) for name, value in callee.arguments.items()]
        passed = {
            self.f.resolve(value): name for name, value in frame.scope.cells.items() if type(value) is Tensor
        }
        mentioned = {node.id for node in ast.walk(frame.node) if isinstance(node, ast.Name)}
        parts = [
            f"{passed[value] if passed.get(value) in mentioned else name}: {ops.info_of(self.f, value)}"
            for name, value in values
            if type(value) is Tensor
        ]
        shown = parts[:_MAX_OPERANDS] + ["..."] * (len(parts) > _MAX_OPERANDS)
        return f", with {', '.join(shown)}" if parts else ""

    def _config_notes(self) -> Iterator[Note]:
        """The lines of config files that set the sizes in conflict."""
        f, settings = self.f, self.f.ctx.files.settings
        if not settings or not isinstance(self.error, ShapeError):
            return
        sides = [side for side in (self.error.actual, self.error.expected) if isinstance(side, int)]
        names = set(self.options)
        for side in sides:
            names |= getattr(side, "options", set())
            for tensor in self.operands:
                if provenance.holds(side)(ops.info_of(f, tensor)):
                    names |= provenance.options_behind(f, tensor, side, settings)
        if not self.operands and f.source.internal:
            # A layer refuses its own settings.
            names.update(name for value in f.arguments.values() for name in getattr(value, "options", ()))
        elif not sides:
            names.update(
                name for tensor in self.operands for name in provenance.nearest_options(tensor, settings)
            )
        found = sorted((settings[name] for name in names if name in settings), key=lambda each: each[2:])
        for key, value, path, line in found[:_MAX_SETTINGS]:
            yield Note(f"{key} is {value}, set at {paths.shown(path)}:{line}", path, line)

    def _option_notes(self) -> Iterator[Note]:
        defaults = state_of(self.f).option_defaults
        if not defaults:
            return
        used = set(self.options)
        for tensor in reporting.ancestors(self.operands):
            used.update(getattr(tensor.origin, "options", ()))
        # An option that is not an int acts through a condition, or names a device or a dtype.
        used |= self.place.source.derive(_deciding_attributes, None)
        used.update(name for name in defaults if self.error.code.removeprefix("tensor-") in name)
        shown = [f"{flag}={value}" for name, (flag, value) in defaults.items() if name in used]
        if shown:
            yield Note(f"this assumes the default{'s' * (len(shown) > 1)} {', '.join(shown[:8])}")

    def _alignment_hint(self) -> str | None:
        """One operand has the leading dims of another, but broadcasting aligns them from the right."""
        if not self.error.in_broadcast:
            return None
        shapes = {tensor: ops.info_of(self.f, tensor).shape for tensor in self.operands}
        for (tensor, short), (_, long) in permutations(shapes.items(), 2):
            missing = len(long.head) - len(short.head)
            is_prefix = short.head and missing > 0 and long.head[:-missing] == short.head
            if is_prefix and not (short.run or long.run):
                label = self._labels().get(tensor, "the shorter one")
                return f"dims are aligned from the right: index {label} with [...{', None' * missing}]"
        return None

    def _bare_stft(self) -> Site | None:
        """The call of `stft` in the style of torch 1.7, which gave real pairs, behind a complex operand."""
        dtype = self.error.actual
        for tensor in self.operands if isinstance(dtype, DType) and dtype.within(COMPLEX) else ():
            origin = provenance.first_with(self.f, tensor, provenance.holds(dtype)).origin
            call = origin.site[1] if isinstance(origin, ops.Origin) and origin.name == "stft" else None
            is_bare = isinstance(call, ast.Call) and "return_complex" not in ast.unparse(call)
            if is_bare and all(
                ops.info_of(self.f, given).dtype.is_in(COMPLEX) is not True for given in origin.inputs
            ):
                return origin.site  # type: ignore[no-any-return]
        return None

    def _device_hint(self) -> str | None:
        if not isinstance(self.error, DeviceError):
            return None
        strays = {provenance.first_with(self.f, tensor, provenance.holds(CPU)) for tensor in self.operands}
        lineage = {
            source
            for tensor in self.operands
            for source in reporting.ancestors([tensor])
            if ops.info_of(self.f, source).device is CPU
        }
        owners = {getattr(tensor.origin, "layer", None) for tensor in strays | lineage if tensor.parameter}
        for frame in self.f.stack():
            layer = frame.receiver
            for name, value in layer.cells.items() if layers.is_layer(layer) else ():
                if (
                    type(value) is Tensor
                    and value in lineage
                    and not (value.parameter or (type(layer) is Instance and layers.is_buffer(layer, name)))
                ):
                    return f".to() leaves self.{name} behind: register it as a buffer"
                if type(value) in (List, Dict) and name != "_children":
                    items = elements(value.items) if type(value) is List else value.cells.values()
                    if any(
                        owners.intersection(layers.descendants(item))
                        for item in items
                        if layers.is_layer(item)
                    ):
                        kind = "ModuleList" if type(value) is List else "ModuleDict"
                        return f".to() leaves the layers in self.{name} behind: use nn.{kind}"
        return None


def _path_to(holder: Value, layer: Instance, depth: int) -> str | None:
    if holder is layer:
        return ""
    children = holder.cells.get("_children") if layers.is_layer(holder) and depth else None
    for pair in elements(children.items) if type(children) is List else ():
        if type(pair) is tuple and (path := _path_to(pair[1], layer, depth - 1)) is not None:
            name = pair[0] if isinstance(pair[0], str) else "0"
            return (f"[{name}]" if name.isdecimal() else f".{name}") + path
    return None


def _operand_nodes(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right):
            return [left, right]
        case ast.Compare(left, _, [right]):
            return [left, right]
        case ast.UnaryOp(_, operand) | ast.Subscript(operand):
            return [operand]
        case ast.Call(function, args, keywords):
            parts = [
                part
                for arg in (*args, *(keyword.value for keyword in keywords))
                for part in getattr(arg, "elts", [arg])
            ]
            is_method = isinstance(function, ast.Attribute) and not _is_library(function.value)
            parts = [function.value, *parts] if is_method else parts  # type: ignore[attr-defined]
            return [part for part in parts if not isinstance(getattr(part, "operand", part), ast.Constant)]
    return []


def _is_library(node: ast.expr) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and node.id in ("torch", "th", "F", "nn", "einops", "einx")


def _brief(node: ast.AST) -> ast.AST:
    """A definition or a block is marked on its first line."""
    return getattr(node, "test", node) if isinstance(node, ast.Assert) else node


def _deciding_attributes(source: Source, _: object) -> set[str]:
    """The attributes that are read by the conditions that pick values."""
    return {
        inner.attr
        for node in ast.walk(source.tree)
        if isinstance(node, ast.IfExp) or (isinstance(node, ast.If) and _sets_values(node))
        for inner in ast.walk(node.test)
        if isinstance(inner, ast.Attribute)
    }


def _sets_values(node: ast.If) -> bool:
    """One that only logs, saves or stops early affects no tensor."""
    return any(
        isinstance(inner, (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return))
        or (isinstance(inner, ast.Expr) and syntax.dotted_name(inner.value).endswith(_CHANGERS))
        for inner in syntax.statements([node])
    )
