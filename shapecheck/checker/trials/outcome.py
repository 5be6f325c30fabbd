"""How a trial ended."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from shapecheck.algebra.facets import CPU, CUDA, Device
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.tensor import TensorInfo
from shapecheck.checker.trials.trial import Trial
from shapecheck.findings import Finding
from shapecheck.interpreter.frames import Site
from shapecheck.interpreter.values import Value
from shapecheck.tensors import layers
from shapecheck.tensors.reporting import Failure, ancestors
from shapecheck.tensors.values import Tensor

# "refused": the code's own `assert` or `raise` stopped it. "unknown": it took too long.
Status = Literal["passed", "failed", "refused", "unknown"]


class Outcome(NamedTuple):
    """`finding` and `failure` are those of the first error.

    python_errors: how often Python itself would have raised, for instance on an attribute of None.
    built: whether it got past the constructor.
    shapes: what the run inferred for each argument that it used as a tensor.
    batched: for an argument that a convolution took with or without a batch dim, its rank with one.
    ops: the names of the ops that ran, in order.
    """

    trial: Trial
    status: Status
    finding: Finding | None = None
    failure: Failure | None = None
    warnings: Sequence[Finding] = ()
    python_errors: int = 0
    built: bool = False
    shapes: Mapping[str, Shape] = {}
    batched: Mapping[str, int] = {}
    arguments: Mapping[str, Value] = {}
    result: Value = None
    ops: Sequence[str] = ()

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def failed(self) -> bool:
        return self.status == "failed"

    @property
    def code(self) -> str | None:
        return self.finding.code if self.finding else None

    @property
    def operands(self) -> Sequence[Tensor]:
        return self.failure.operands if self.failure else ()

    @property
    def infos(self) -> Sequence[TensorInfo]:
        return self.failure.infos if self.failure else ()

    @property
    def in_layer(self) -> bool:
        """Whether one of the module's own weights does not fit what it is applied to."""
        is_torch_layer = self.failure is not None and self.failure.frame.source.internal
        return is_torch_layer or any((tensor.base or tensor).parameter for tensor in self.operands)

    @property
    def is_of_reshape(self) -> bool:
        """Whether it reshapes a tensor to another number of elements."""
        message = self.finding.message if self.finding and self.code == "tensor-shape" else ""
        return message.startswith(("view", "reshape"))

    @property
    def in_reshape(self) -> bool:
        """The same, for what one of its layers gave."""
        return self.is_of_reshape and any(each.parameter for each in ancestors(self.operands))

    @property
    def views_what_it_transposed(self) -> bool:
        is_view = self.finding and self.code == "tensor-layout" and self.finding.message.startswith("view ")
        return bool(is_view) and getattr(self.operands[0].origin, "name", "") in ("permute", "transpose")

    @property
    def wants_other_rank(self) -> bool:
        return self.finding is not None and "-d input" in self.finding.message

    @property
    def layer_site(self) -> Site | None:
        """Where the layer of torch's that failed was built."""
        frame = self.failure.frame if self.failure else None
        made = getattr(frame.receiver, "made", None) if frame and frame.source.internal else None
        return made.site if made else None

    @property
    def rejects_input(self) -> bool:
        """Whether the failing op was given a made-up tensor as it is, or a view of one."""
        given = set(map(id, self.arguments.values()))
        return any(id(tensor.base or tensor) in given for tensor in self.operands)

    def fails_like(self, other: Outcome) -> bool:
        mine, theirs = self.finding, other.finding
        if mine is None or theirs is None or self.status != other.status:
            return False
        return (mine.span, mine.callees[:1], mine.code) == (theirs.span, theirs.callees[:1], theirs.code)

    def comes_from(self, op: str) -> bool:
        return any(getattr(tensor.origin, "name", "") == op for tensor in ancestors(self.operands))

    def inputs_behind(self, operands: Sequence[Tensor]) -> list[str]:
        """The made-up tensors that these were computed from, the last argument first."""
        sources = set(ancestors(operands))
        return [name for name in reversed(self.trial.tensors) if self.arguments.get(name) in sources]


def mixes_devices(failure: object, inputs: Device = CUDA) -> bool:
    """Whether an op got tensors on a GPU and on the CPU, in a trial whose inputs are on that device."""
    if not isinstance(failure, Failure) or failure.is_refusal or failure.error.code != "tensor-device":
        return False
    devices = {info.device for info in failure.infos if info.kind == "tensor"}
    # A collective has one operand, and needs it on a GPU.
    needs_gpu = inputs is CUDA and failure.error.expected is CUDA
    return CPU in devices and (needs_gpu or any(each.type == "cuda" for each in devices))


def needs_cpu(failure: object) -> bool:
    """Whether an op such as `numpy` got a tensor on a GPU."""
    if not isinstance(failure, Failure) or failure.is_refusal:
        return False
    return failure.error.expected is CPU and not mixes_devices(failure)


def is_in_shared_layer(failure: object) -> bool:
    """Whether another file's module makes a tensor on the CPU and fails on it. That file reports it, once."""
    if not isinstance(failure, Failure):
        return False
    source = failure.frame.ctx.source
    inner = takewhile(lambda frame: frame.source is not source, failure.frame.stack())
    in_layer = any(not frame.source.internal and layers.is_layer(frame.receiver) for frame in inner)
    on_cpu = [tensor for tensor, info in zip(failure.operands, failure.infos) if info.device is CPU]
    sites = (getattr(tensor.origin, "site", None) for tensor in ancestors(on_cpu))
    return in_layer and not any(site and site[0] is source for site in sites)
