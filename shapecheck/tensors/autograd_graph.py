"""Autograd's graph, as far as is needed to know that `backward()` will miss a tensor that an op saved.

Either an earlier `backward()` has freed it, or an in-place op has changed it. The graph is read from the
origins of tensors, and stops at a tensor that is a join or a summary of others.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterator
from typing import NamedTuple

from shapecheck import limits
from shapecheck.algebra.dtypes import FLOAT32
from shapecheck.algebra.errors import GradientError
from shapecheck.interpreter.frames import Frame
from shapecheck.tensors import ops, reporting
from shapecheck.tensors.state import state_of
from shapecheck.tensors.values import INFO, Tensor

_SAVE_RESULT = frozenset(["relu", "sigmoid", "tanh", "exp", "sqrt", "rsqrt", "softmax", "log_softmax"])
_SAVE_INPUT = frozenset(["log", "abs", "gelu", "silu", "leaky_relu", "elu", "softplus", "norm"])
PRODUCTS = frozenset(["linear", "matmul", "mm", "bmm", "mul", "conv1d", "conv2d", "conv3d"])
_SAVE_OTHERS = frozenset(["lstm", "lstm_cell", "batch_norm", "layer_norm", "embedding"])
_SAVING = _SAVE_RESULT | _SAVE_INPUT | PRODUCTS | _SAVE_OTHERS | {"cross_entropy", "mse_loss", "pow", "div"}
_OVERWRITING = _SAVE_RESULT | {"add", "sub", "mul", "div", "masked_fill", "clamp", "setitem", "leaky_relu"}
# Their later operands give only a shape or a dtype.
_BORROWING = ("_as", "to", "_like")
# What is saved under these is not checked for changes.
_SAVING_HOOKS = ("torch.autograd.graph.saved_tensors_hooks", "torch.autograd.graph.save_on_cpu")
_FREED, _CHANGED = "freed", "changed"


class _Change(NamedTuple):
    """The latest in-place op on a tensor, and an earlier one that saved its result."""

    origin: ops.Origin
    saver: ops.Origin | None


def note_change(f: Frame, tensor: Tensor, origin: ops.Origin) -> None:
    if _name(origin) in _OVERWRITING:
        earlier = f.ctx.knowledge.cells.get((_CHANGED, tensor))
        saver = earlier and (earlier.origin if _name(earlier.origin) in _SAVE_RESULT else earlier.saver)
        f.write(f.ctx.knowledge, (_CHANGED, tensor), _Change(origin, saver))


def backward(f: Frame, output: Tensor, *, frees: bool) -> None:
    from shapecheck.tensors.provenance import at

    knowledge = f.ctx.knowledge
    passes, saving = knowledge.cells.get(_FREED, ()), set()
    hooked = any(name in f.ctx.imports.externals for name in _SAVING_HOOKS)
    for user, tensor in _edges(f, output, set()):
        origin, error = tensor.origin, None
        change = not hooked and knowledge.cells.get((_CHANGED, tensor))
        if change and (saver := _spoiled(tensor, user, change)):
            message = at(f"needs a tensor that {_name(saver)} saved at {{}}", saver.site).text
            message += at(", but it was changed in place at {}", change.origin.site).text
            error = GradientError(message, hint="write that op out of place, as in x = x + y")
        if _saves(origin):
            saving.add(origin)
            if site := next((site for freed, site in passes if origin in freed), None):
                message = at(f"goes back through {_name(origin)} at {{}} a second time", origin.site).text
                message += at(", but the backward at {} has freed that graph", site).text
                error = GradientError(message, hint="use .detach() on what is kept from the earlier pass")
        if error:
            reporting.fail(f, error, "backward")
            return
    if frees and saving:
        f.write(knowledge, _FREED, ((frozenset(saving), f.site), *passes[: limits.BACKWARD_PASSES_KEPT - 1]))


def is_spent(f: Frame, tensor: Tensor) -> bool:
    """Whether a `backward()` has gone through it."""
    if not (tensor.traced or tensor.link):
        return False
    passes, state = f.ctx.knowledge.cells.get(_FREED, ()), state_of(f)
    if state.unspent[0] is not passes:
        state.unspent = passes, set()
    edges = _edges(f, tensor, state.unspent[1]) if passes else ()
    spent = any(source.origin in freed for _, source in edges for freed, _ in passes)
    if spent:
        state.unspent[1].clear()
    return spent


def _edges(f: Frame, output: Tensor, seen: set[ops.Origin]) -> Iterator[tuple[ops.Origin | None, Tensor]]:
    """Each tensor that the gradient surely reaches, with the op that used it. The latest come first.

    It does not go on through the ops that are `seen`, and adds to those.
    """
    pending: list[tuple[ops.Origin | None, Tensor]] = [(None, output)]
    for user, tensor in pending:
        if tensor.traced and tensor.cells[INFO].grad:
            yield user, tensor
            origins = [tensor.origin]
            change = f.ctx.knowledge.cells.get((_CHANGED, tensor))
            if change and change.origin.modes.grad and (user is None or user.serial > change.origin.serial):
                origins.append(change.origin)
            for origin in (origin for origin in origins if origin not in seen):
                seen.add(origin)
                pending += ((origin, source) for source in _inputs(origin) if source is not tensor)
        elif tensor.link and tensor.link not in seen and tensor.cells[INFO].grad:
            seen.add(tensor.link)
            pending += ((tensor.link, source) for source in tensor.link.inputs)


def links(
    f: Frame, copies: dict[Tensor, Tensor], given: Collection[object]
) -> list[tuple[Tensor, list[Tensor]]]:
    """For the copy of each tensor that a call made, those of the `given` that its gradient surely reaches."""
    sources = [each for each in given if type(each) is Tensor and (each.traced or each.link)]
    found = []
    for tensor, copy in copies.items() if sources else ():
        seen = {source.origin if source.traced else source.link for source in sources}
        ends = set(seen)
        deque(_edges(f, tensor, seen), 0)
        used = {each for origin in seen - ends for each in _inputs(origin) if each.cells[INFO].grad}
        if inputs := [source for source in sources if source in used]:
            found.append((copy, inputs))
    return found


def _inputs(origin: ops.Origin) -> list[Tensor]:
    return origin.inputs[:1] if origin.name.endswith(_BORROWING) else origin.inputs


def _name(origin: ops.Origin) -> str:
    return origin.name.strip("_")


def _saves(origin: ops.Origin) -> bool:
    # A product of which only the bias needs a gradient saves nothing.
    operands = origin.inputs[:2] if _name(origin) in PRODUCTS else origin.inputs
    return _name(origin) in _SAVING and any(operand.cells[INFO].grad for operand in operands)


def _spoiled(tensor: Tensor, user: ops.Origin | None, change: _Change) -> ops.Origin | None:
    """The op on the gradient's path that saved the tensor before it was changed."""
    if _name(tensor.origin) in _SAVE_RESULT and not tensor.base:
        return tensor.origin  # type: ignore[no-any-return]
    if change.saver and (user is None or user.serial > change.saver.serial):
        return change.saver
    if user and user.serial < change.origin.serial and user.inputs[0] is tensor:
        # Under autocast, an op may save a converted copy.
        return user if _name(user) in _SAVE_INPUT and tensor.cells[INFO].dtype is FLOAT32 else None
    return None
