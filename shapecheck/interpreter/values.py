"""Abstract values.

An immutable Python value that is known stands for itself, as do builtin types, and tuples of values. A `Poly`
is an int of unknown value, and a `Shape` is a tuple of ints whose length may be unknown too. All else is one
of the classes here, or is a domain's own: a `Mutable` or a `DomainValue`, with a `Protocol`.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias, final

from shapecheck import limits
from shapecheck.algebra.dims import AnyDim
from shapecheck.algebra.shapes import Run
from shapecheck.algebra.sizes import Size, fresh

if TYPE_CHECKING:
    from types import EllipsisType

    from shapecheck.algebra.domain_value import DomainValue
    from shapecheck.algebra.shapes import Shape
    from shapecheck.algebra.sizes import Poly
    from shapecheck.interpreter.protocols import ClassHooks
    from shapecheck.source.source import Source

# mypy narrows this by `type(value) is C`, but not through a variable that holds the type. It narrows the
# other branch too if `C` is final.
Value: TypeAlias = """(
    EllipsisType | int | float | complex | str | bytes | range | slice | type | tuple[Value, ...]
    | Poly | Shape | DomainValue | Marker | Mutable | Choice | Spread | Lazy | Test
    | External | Native | Foreign | Method | Descriptor | Super | Generic | None
)"""


class Marker:
    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


MISSING: Value = Marker("missing")
# Python's own, which mypy takes for `Any`.
NOT_IMPLEMENTED: Value = NotImplemented
# Keys of cells. OPEN is set on a dict or an object that may hold more than we know. Its value is
# True, or `int` for a dict whose other values are all ints, as in a vocabulary.
OPEN, ITEMS = Marker("open"), Marker("items")


class DomainKey(Marker):
    """The key of a cell that holds a domain's own record, which is not a value of the program.

    join: gives a record that covers two. Without it, the cell is a mere cache, which loops ignore.
    anything: gives a record that covers all of its kind.
    """

    def __init__(
        self,
        name: str,
        join: Callable[[Any, Any], Any] | None = None,
        anything: Callable[[Any], Any] = lambda record: MISSING,
    ) -> None:
        super().__init__(name)
        self.join = join
        self.anything = anything


def is_cache(key: object) -> bool:
    return type(key) is DomainKey and key.join is None


# Advances with each snapshot of a heap, so an object can tell whether a snapshot has seen it.
CLOCK = [1]


class ShapeInt(int):
    """An int that was read from a tensor's shape, or computed from one.

    `dims` are those that it stands for: the dim that was read, or the ones whose product is a factor of it.
    """

    dims: tuple[AnyDim, ...] = ()

    @staticmethod
    def of(value: int, dims: tuple[AnyDim, ...]) -> ShapeInt:
        result = ShapeInt(value)
        result.dims = dims
        return result


class OptionInt(int):
    """An int computed from these command-line options, or settings of a config file."""

    options: frozenset[str]

    @staticmethod
    def of(value: int, options: frozenset[str]) -> OptionInt:
        result = OptionInt(value)
        result.options = options
        return result


class Number:
    """The kind of an unknown value that is an int or a float."""


class Mutable:
    """All that can change lives in `cells`, and is written through the heap.

    `covered` is set only for a summary of several lists or dicts, and holds those.
    """

    __slots__ = ("born", "cells", "covered")
    covered: list[List | Dict]

    def __init__(self, cells: dict[Any, Value] | None = None) -> None:
        self.cells: dict[Any, Any] = {} if cells is None else cells
        self.born = CLOCK[0]


@final
class Test:
    """An undecided condition. Tests with one `key` are one condition; `positive` is False to negate."""

    __slots__ = ("_hash", "key", "parents", "positive", "size")

    def __init__(
        self, key: object = None, parents: tuple[Value, ...] = (), positive: bool = True, size: int = 1
    ) -> None:
        self.key: Any = ("anonymous", object()) if key is None else key
        self.parents = parents
        self.positive = positive
        # How many plain tests it is made of.
        self.size = size
        self._hash = hash(self.key)

    def __invert__(self) -> Test:
        opposite = Test.__new__(Test)
        opposite.key, opposite.parents, opposite.size, opposite._hash = (
            self.key,
            self.parents,
            self.size,
            self._hash,
        )
        opposite.positive = not self.positive
        return opposite

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Test) and self.positive == other.positive and self.key == other.key

    def __hash__(self) -> int:
        return self._hash


@final
class Unknown(Mutable):
    """A value that is not known. It has an identity, so it is the same each time that it is read.

    kind: bool, float, str, `Number`, or None for anything.
    parents: what it was computed from.
    why: the reason and place where the value became unknown.
    arithmetic: the kind of number that it is if its parents are numbers.
    formula: how to compute it from its parents, if it is an int.
    test, size, array: the same value as a condition, an int and a domain's array, made when first needed.
    members: what reading an attribute or an item gave.
    """

    __slots__ = (
        "arithmetic",
        "array",
        "formula",
        "kind",
        "members",
        "name",
        "parents",
        "size",
        "test",
        "why",
    )

    def __init__(
        self, kind: type | None = None, parents: tuple[Value, ...] = (), name: str = "_", why: Any = None
    ) -> None:
        self.cells = {}
        self.born = CLOCK[0]
        self.kind = kind
        self.parents = parents
        self.name = name
        self.why = why
        self.arithmetic: type | None = None
        self.formula: Callable[[Any, Any], Any] | None = None
        self.test: Test | None = None
        self.size: Size | None = None
        self.array: Any = None
        self.members: dict[object, Any] = {}

    def __repr__(self) -> str:
        return f"<unknown {self.name}>"


@final
class Choice:
    """`then` if the test holds, and `otherwise` if not."""

    __slots__ = ("collapsed", "count", "lazy", "otherwise", "test", "then")
    count: int
    lazy: bool

    def __init__(self, test: Test, then: Value, otherwise: Value) -> None:
        self.test = test
        self.then = then
        self.otherwise = otherwise
        self.count, self.lazy = 2, False
        for arm in (then, otherwise):
            if type(arm) is Choice:
                self.count += arm.count - 1
                self.lazy |= arm.lazy
            elif type(arm) is Lazy:
                self.lazy = True
        self.collapsed: Any = None

    def __repr__(self) -> str:
        return f"<{self.then!r} or {self.otherwise!r}>"


def alternatives(value: Value) -> tuple[Value, ...]:
    return (*alternatives(value.then), *alternatives(value.otherwise)) if type(value) is Choice else (value,)


@final
class Spread:
    """In a sequence: one item that is there if `test` holds, or with no test, `count` items like `item`.

    `run` is set if the items are the dims of a shape.
    """

    __slots__ = ("count", "item", "run", "test")

    def __init__(
        self, item: Value, *, test: Test | None = None, count: Size | None = None, run: Run | None = None
    ) -> None:
        self.item = item
        self.test = test
        self.count = fresh() if count is None else count
        self.run = run

    def __repr__(self) -> str:
        return f"*{self.item!r}"


class Vague(tuple[Value, ...]):
    """Items among which is a `Spread`. A plain tuple of items has none."""

    __slots__ = ()


Items: TypeAlias = tuple[Value, ...]


def as_items(entries: Items | list[Value]) -> Items:
    return Vague(entries) if Spread in map(type, entries) else tuple(entries)


def any_items(*parents: Value) -> Items:
    return Vague((Spread(Unknown(parents=parents)),))


class IteratorType:
    """The type of a `List` that reading uses up."""


class Collector:
    """The type of a `List` that is being filled, and that nothing can read yet."""


@final
class List(Mutable):
    """A list, an iterator, or a tuple of unknown length."""

    __slots__ = ("type",)

    def __init__(self, items: Items = (), type: type = list) -> None:
        self.cells = {ITEMS: items}
        self.born = CLOCK[0]
        self.type = type

    @property
    def items(self) -> Items:
        items: Items = self.cells[ITEMS]
        return items

    def __repr__(self) -> str:
        return f"{self.type.__name__}{self.items}"


def contents(container: Items | Mutable) -> Items:
    """The items of a tuple or a list, and the values in the cells of anything else."""
    if isinstance(container, tuple):
        return container
    return container.items if type(container) is List else tuple(container.cells.values())


def make_tuple(items: Items) -> Value:
    if type(items) is not tuple:
        return List(items, tuple)
    # Tuples that share their parts can stand for far more than they take, and Python compares them in full.
    pending, count = [item for item in items if type(item) is tuple], 0
    while pending and count <= limits.MAX_NESTED_ITEMS:
        inner = pending.pop()
        count += len(inner)
        pending += (item for item in inner if type(item) is tuple)
    return Unknown() if pending else items


@final
class Dict(Mutable):
    """A dict, or a set as its keys."""

    __slots__ = ("type",)

    def __init__(self, cells: dict[Any, Value] | None = None, type: type = dict) -> None:
        self.cells = {} if cells is None else cells
        self.born = CLOCK[0]
        self.type = type

    def __repr__(self) -> str:
        return f"{self.type.__name__}{self.cells}"


class Scope(Mutable):
    """Variables. `elsewhere` maps a `global` or `nonlocal` name to the scope that owns it."""

    __slots__ = ("elsewhere", "module", "parent")

    def __init__(self, module: Module, parent: Scope | None, cells: dict[Any, Value] | None = None) -> None:
        self.cells = {} if cells is None else cells
        self.born = CLOCK[0]
        self.module = module
        self.parent = parent
        self.elsewhere: dict[str, Scope] | None = None


@final
class Module(Scope):
    """A module whose source we read. A `lazy` one, such as a library's, is evaluated name by name."""

    __slots__ = ("done", "folders", "history", "lazy", "name", "position", "source", "stars")

    def __init__(self, name: str, source: Source, folders: tuple[str, ...], lazy: bool) -> None:
        super().__init__(self, None)
        self.born = 0
        self.name = name
        self.source = source
        self.folders = folders
        self.lazy = lazy
        # The top-level statement of a lazy module that is running.
        self.position: int | None = None
        self.stars: list[str] = []
        self.done: set[int | str] = set()
        self.history: dict[str, list[tuple[int, Value]]] = {}

    def places_used(self) -> list[int]:
        """The top-level statements that the check used. A plain function counts if its name was read."""
        if self.lazy:
            return sorted(place for place in self.done if isinstance(place, int))
        entries = enumerate(self.source.outline.entries)
        return [place for place, entry in entries if entry.text[:4] != "def " or entry.binds[0] in self.done]

    def __repr__(self) -> str:
        return f"<module {self.name}>"


class ClassScope(Scope):
    """A class body, whose names the functions defined in it do not see."""

    __slots__ = ("cls",)
    cls: Class


@final
class Lazy:
    """What a name is bound to, worked out when it is first read: an import, or a library's method."""

    __slots__ = ("compute", "imported", "value")

    def __init__(self, compute: Callable[[Any], Value], imported: tuple[str, str] | None = None) -> None:
        self.compute = compute
        self.imported = imported
        self.value = MISSING

    def force(self, frame: Any) -> Value:
        if self.value is MISSING:
            # Whoever asks again while this is under way, as in an import cycle, gets the unknown.
            self.value = Unknown()
            try:
                self.value = self.compute(frame)
            except BaseException:
                self.value = MISSING
                raise
        return self.value


FunctionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@final
class Function(Mutable):
    """`owner` is the class whose body defined it, which `super()` needs."""

    __slots__ = ("defaults", "node", "owner", "parameters", "scope", "signature")

    def __init__(self, node: FunctionNode, scope: Scope) -> None:
        self.cells = {}
        self.born = CLOCK[0]
        self.node = node
        self.scope = scope
        self.defaults: dict[str, Value] = {}
        self.owner: Class | None = None
        self.parameters: Any = None
        self.signature: Any = MISSING

    @property
    def name(self) -> str:
        return "<lambda>" if isinstance(self.node, ast.Lambda) else self.node.name

    def __repr__(self) -> str:
        return f"<function {self.name}>"


@final
class Class(Mutable):
    """`mro` may hold builtin types and externals too. `complete` is whether we see all of it.

    `intercepts` is whether it has a `__getattribute__`.
    `maker`, if set, builds the instances of this class and its subclasses.
    """

    __slots__ = (
        "bases",
        "complete",
        "hooks",
        "intercepts",
        "maker",
        "metaclass",
        "module",
        "mro",
        "name",
        "node",
    )

    def __init__(self, name: str, module: Module, node: ast.ClassDef | None, cells: dict[Any, Value]) -> None:
        super().__init__(cells)
        self.name = name
        self.module = module
        self.node = node
        self.mro: list[Value] = [self]
        self.bases: tuple[Value, ...] = ()
        self.complete = True
        self.intercepts = False
        self.hooks: ClassHooks | None = None
        self.metaclass: Value = None
        self.maker: Callable[..., Value] | None = None

    def __repr__(self) -> str:
        return f"<class {self.name}>"


@final
class Instance(Mutable):
    """`payload` is the builtin value inside a subclass of one. `made` is the call that built it."""

    __slots__ = ("cls", "made", "payload")

    def __init__(self, cls: Class | type, payload: Value = MISSING) -> None:
        self.cells = {}
        self.born = CLOCK[0]
        self.cls = cls
        self.payload = payload
        self.made: Any = None

    def __repr__(self) -> str:
        return f"<{self.cls!r} object>"


@final
class External:
    """A module, class or function whose source we do not read, by its dotted name. Interned."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"<{self.name}>"


external = cache(External)


@final
class Native:
    """A function that the interpreter implements. It takes the calling frame, and then the call's arguments.

    A `raw` one takes them as `args, kwargs`, which may be vague. NotImplemented makes it an opaque call.
    """

    __slots__ = ("function", "name", "raw")

    def __init__(self, name: str, function: Callable[..., Value], raw: bool = False) -> None:
        self.name = name
        self.function = function
        self.raw = raw

    def __repr__(self) -> str:
        return f"<{self.name}>"


@final
class Foreign:
    """A real object, such as a compiled pattern, that only pure functions make and use."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value


@final
class Method:
    __slots__ = ("function", "receiver")

    def __init__(self, function: Value, receiver: Value) -> None:
        self.function = function
        self.receiver = receiver


@final
class Descriptor:
    """A `property`, `cached_property`, `staticmethod` or `classmethod`."""

    __slots__ = ("function", "kind", "setter")

    def __init__(self, kind: str, function: Value, setter: Value = None) -> None:
        self.kind = kind
        self.function = function
        self.setter = setter


@final
class Super:
    __slots__ = ("after", "receiver")

    def __init__(self, after: Value, receiver: Value) -> None:
        self.after = after
        self.receiver = receiver


@final
class Generic:
    """A subscripted type, such as `Optional[Tensor]`."""

    __slots__ = ("args", "origin")

    def __init__(self, origin: Value, args: tuple[Value, ...]) -> None:
        self.origin = origin
        self.args = args


# Gives an item to whoever runs a generator, and returns what is sent in.
Emit: TypeAlias = Callable[[Value], Value]


@final
class Generator(Mutable):
    """`produce(frame, emit)` runs the body from its start, and calls `emit` at each yield.

    Its ITEMS are the values sent in so far, one for each item taken. `manager` marks a `@contextmanager`.
    `is_plain` is set once its items are taken to be unknown.
    """

    __slots__ = ("is_plain", "manager", "produce")

    def __init__(self, produce: Callable[..., Value]) -> None:
        super().__init__({ITEMS: ()})
        self.produce = produce
        self.manager = self.is_plain = False


CONSTANTS = frozenset(
    (int, ShapeInt, OptionInt, float, complex, bool, str, bytes, type(None), type(...), range)
)
