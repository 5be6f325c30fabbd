"""What the tensor domain keeps during the check of one file."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from shapecheck.algebra.facets import Device
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.semantics import flow
from shapecheck.interpreter.values import Instance, List, Value
from shapecheck.rules.core.modes import Modes
from shapecheck.tensors.values import MODES, Tensor

if TYPE_CHECKING:
    from shapecheck.interpreter.context import PendingFinding
    from shapecheck.tensors.construction import Prototype
    from shapecheck.tensors.ops import Origin
    from shapecheck.tensors.reuse.calls import Memo

_Result = TypeVar("_Result")


class TensorState:
    def __init__(self) -> None:
        # What a backward pass calls: (hook, its leading arguments).
        self.backward_hooks = List()
        self.used_inference_mode = False
        # The calls of layers that take the sequence first, by the axes of their input's first two dims.
        self.sequence_first: dict[tuple[object, ...], Origin] = {}
        # The tensors to whose every element along a dim a sum over that dim was added: the op, and the dim.
        self.spread_sums: dict[Tensor, tuple[Origin, int]] = {}
        # The functions of the checked file in which a tensor on a known device met one on an unknown device.
        self.device_candidates: dict[ast.AST, set[Device]] = {}
        # What such a function then fails on, with a device named, whichever way its loops go.
        self.device_failures: list[PendingFinding] = []
        # The convolutions' inputs of unknown rank, each with its rank if it is not a batch. If a visit is
        # being
        # tried both ways, `batched` says which way.
        self.maybe_batched: list[tuple[Tensor, Value]] = []
        self.batched: bool | None = None
        # The definitions under `@shapechecked`, and whether with `names=True`.
        self.decorated: dict[ast.AST | None, bool] = {}
        # The fields of a record with `Dim`s. Each is declared to take any value, so a test of it is not a
        # guard.
        self.free_settings: set[Value] = set()
        # The modules that the top level has built and not called.
        self.idle_layers: dict[Instance, None] = {}
        # The sizes in the shapes that the program has read from NumPy arrays.
        self.array_sizes: set[object] = set()
        # For each command-line option, its flag and default.
        self.option_defaults: dict[str, tuple[object, object]] = {}
        # The members that the program's subclasses of `Tensor` define.
        self.overridden: set[str] = set()
        # Set while an op runs on an unknown value that may not be a tensor.
        self.supposing_tensor = False
        # For `checks/`: the op that took each number out of the graph, and what each run has optimized.
        self.numbers_from_graph: dict[Value, Any] = {}
        self.training_records: dict[Frame, Any] = {}
        # The backward passes so far, and ops that are known to lead to nothing that those have freed.
        self.unspent: tuple[object, set[Origin]] = None, set()
        self.prototypes: dict[object, Prototype] = {}
        self.memo: dict[object, Memo] = {}


def state_of(f: Frame) -> TensorState:
    state: TensorState = f.ctx.domain_state
    return state


def modes_of(f: Frame) -> Modes:
    modes: Modes = f.ctx.settings.cells[MODES]
    return modes


def set_modes(f: Frame, modes: Modes) -> None:
    f.write(f.ctx.settings, MODES, modes)


def under_modes(f: Frame, modes: Modes, body: Callable[[], _Result]) -> _Result:
    outer = modes_of(f)
    set_modes(f, modes)
    return flow.with_cleanup(f, body, lambda: set_modes(f, outer))
