"""All that a call could read as it began, and whether a later state is the same but for identities."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from shapecheck import limits
from shapecheck.algebra.errors import Undecided
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.heap import Cell
from shapecheck.interpreter.joining import same
from shapecheck.interpreter.values import (
    CONSTANTS,
    MISSING,
    Choice,
    Class,
    Dict,
    Function,
    Instance,
    Lazy,
    List,
    Method,
    Module,
    Mutable,
    Spread,
    Test,
    Unknown,
    Vague,
    Value,
    alternatives,
)
from shapecheck.tensors import autograd_graph, ops
from shapecheck.tensors.reuse.templates import parts_in
from shapecheck.tensors.values import INFO, Tensor

_OBJECTS = frozenset((Instance, List, Dict, Tensor, Class, Module, Unknown, Function))
_LEAVES = frozenset((*CONSTANTS, TensorInfo))
_SYMBOLIC = frozenset((Poly, Shape, Test))
_WRAPPERS = {
    Choice: ("test", "then", "otherwise"),
    Spread: ("test", "item", "count"),
    Method: ("receiver",),
    Lazy: ("value",),
}


class Snapshot:
    """The objects that some values reach, each with its cells. `parts` are those and all their parts."""

    def __init__(self, f: Frame, roots: Iterable[Value]) -> None:
        objects, self.parts = _reachable(f, roots)
        self.cells = {each: dict(each.cells) for each in objects}
        tensors = [each for each in objects if type(each) is Tensor]
        self.infos = {tensor: ops.info_of(f, tensor) for tensor in tensors}
        self.spent = {tensor for tensor in tensors if autograd_graph.is_spent(f, tensor)}


class Matching:
    """Pairs the objects of a snapshot with those that have taken their places. `renamed` has the pairs.

    attributes: the names that the call read.
    written: the cells that it wrote.
    assumed: the parts of which it used some fact, and for which no other can stand.
    """

    def __init__(
        self,
        f: Frame,
        snapshot: Snapshot,
        attributes: Collection[str],
        written: Collection[Cell],
        assumed: Collection[object],
    ) -> None:
        self.f = f
        self.snapshot = snapshot
        self.attributes = attributes
        self.written = written
        self.assumed = assumed
        self.renamed: dict[Any, Any] = {}
        self.successors: set[object] = set()

    def rest_is_alike(self) -> bool:
        """Whether the objects that nothing has replaced are as they were."""
        return all(
            owner in self.renamed or self._holds_alike(owner, owner)
            for owner, then in self.snapshot.cells.items()
            if owner.cells != then
        )

    def pair(self, old: Any, new: Any) -> bool:
        if old is new:
            return True
        kind = type(old)
        if kind is not type(new) or kind in CONSTANTS:
            return same(old, new)
        if isinstance(old, tuple):
            return len(old) == len(new) and all(map(self.pair, old, new))
        if kind is Choice:
            arms = (old.then, old.otherwise), (new.then, new.otherwise)
            return self._pair_tests(old.test, new.test) and self.pair(*arms)
        if kind is Method:
            return old.function is new.function and self.pair(old.receiver, new.receiver)
        if kind not in (Tensor, Instance, List, Dict, Unknown) or old not in self.snapshot.cells:
            return same(old, new)
        if old in self.renamed or new in self.successors:
            return self.renamed.get(old) is new
        self.renamed[old] = new
        self.successors.add(new)
        return self._is_of_a_kind(old, new) and self._holds_alike(old, new)

    def _is_of_a_kind(self, old: Any, new: Any) -> bool:
        if type(old) is Tensor:
            # A second pass through a graph that is freed is a mistake, which only evaluation finds.
            is_sound = old in self.snapshot.spent or not autograd_graph.is_spent(self.f, new)
            return is_sound and old.parameter == new.parameter and old.cls is new.cls
        if type(old) is Instance:
            return old.cls is new.cls and self.pair(old.payload, new.payload)
        if type(old) is Unknown:
            is_bare = not (old in self.assumed or old.members or old.array or new.array) and old.size is None
            return is_bare and old.kind is new.kind and self._is_undecided(old, new)
        return old.type is new.type

    def _is_undecided(self, old: Unknown, new: Unknown) -> bool:
        """Also gives what depends on the old one's truth a condition of its own."""
        if self.f.resolve(new) is not new:
            return False
        return old.test is None or self._pair_tests(old.test, new.test or Test())

    def _pair_tests(self, old: Test, new: Test) -> bool:
        if old == new:
            return True
        old, new = (old, new) if old.positive else (~old, ~new)
        is_free = old not in self.assumed and self.f.ctx.knowledge.decide(new) is None
        return is_free and self.renamed.setdefault(old, new) == new

    def _holds_alike(self, old: Mutable, new: Mutable) -> bool:
        then, now = self.snapshot.cells[old], new.cells
        keys: Iterable[Any] = then.keys() | now.keys()
        if type(old) is Tensor and type(new) is Tensor:
            if not _same_facts(self.snapshot.infos[old], ops.info_of(self.f, new)):
                return False
            keys = [key for key in keys if type(key) is str]
        elif type(old) is Dict and list(then) != list(now):
            return False
        for key in keys:
            before, after = then.get(key, MISSING), now.get(key, MISSING)
            if not (before is after or self._is_unread(old, key, before, after) or self.pair(before, after)):
                return False
        return True

    def _is_unread(self, owner: Mutable, name: object, *values: Value) -> bool:
        """Whether it is a counter or a flag that the call has left alone."""
        return (
            type(owner) is Instance
            and type(name) is str
            and not (
                name in self.attributes or "__dict__" in self.attributes or (owner, name) in self.written
            )
            and all(map(_is_scalar, values))
        )


def _same_facts(a: TensorInfo, b: TensorInfo) -> bool:
    return (
        a.shape == b.shape
        and (a.dtype, a.device, a.layout, a.grad, a.leaf) == (b.dtype, b.device, b.layout, b.grad, b.leaf)
        and (a.strides, a.values, a.bounds, a.kind) == (b.strides, b.values, b.bounds, b.kind)
        and (a.estimates, a.backwards) == (b.estimates, b.backwards)
    )


def _is_scalar(value: Value) -> bool:
    return all(
        type(option) in CONSTANTS
        or type(option) is Poly
        or option is MISSING
        or bool(type(option) is Unknown and option.kind)
        for option in alternatives(value)
    )


def _reachable(f: Frame, values: Iterable[Value]) -> tuple[set[Mutable], set[object]]:
    """The objects that these values reach, and all their parts."""
    pending: list[Any] = list(values)
    reached, others = set[Mutable](), list[object]()
    for value in pending:
        kind = type(value)
        if kind in _OBJECTS:
            if value in reached or (kind in (Class, Module) and f.ctx.is_library(value.module.source)):
                continue
            reached.add(value)
            pending += [held for held in value.cells.values() if type(held) not in _LEAVES]
            if kind is Tensor:
                others.append(value.cells[INFO].shape)
            elif kind is Instance:
                pending += value.payload, value.cls
            elif kind is Unknown:
                pending += value.array, value.size, value.test, *value.members.values()
            elif kind is Function:
                pending += value.defaults.values()
            elif kind is Class:
                pending += value.bases
            if len(reached) > limits.MEMO_OBJECTS:
                raise Undecided
        elif kind is tuple or kind is Vague:
            pending += [item for item in value if type(item) not in _LEAVES]
        elif kind in _SYMBOLIC:
            others.append(value)
        elif kind in _WRAPPERS:
            pending += [getattr(value, name) for name in _WRAPPERS[kind]]
    return reached, parts_in(others).union(reached)
