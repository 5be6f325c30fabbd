"""Checks for mistakes that raise nothing. Each is a function of a frame and a call, and may warn.

A check changes nothing that the interpreter knows. Its module is imported when a call that it watches is met.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.values import Value
from shapecheck.tensors import reporting
from shapecheck.tensors.state import state_of
from shapecheck.tensors.values import Tensor

if TYPE_CHECKING:
    from shapecheck.tensors.ops import Origin

# Stands for every elementwise op on several tensors.
POINTWISE = "<pointwise>"
# The calls that each check watches: ops by the last part of their name, and some methods of torch's classes.
WATCHES = {
    "axes.alignment.check_broadcast": POINTWISE,
    "axes.alignment.check_merged": POINTWISE,
    "axes.alignment.check_product": "matmul mm bmm",
    "axes.alignment.check_recount": "sum",
    "axes.alignment.check_squeeze": "squeeze",
    "axes.alignment.check_total": "mean sum mse_loss l1_loss smooth_l1_loss huber_loss",
    "axes.alignment.note_spread_sum": "add sub",
    "axes.dropped_dims.check": POINTWISE,
    "axes.normalizing.check_contraction": "matmul mm bmm einsum linear scaled_dot_product_attention",
    "axes.normalizing.check_mixture": "sum",
    "axes.normalizing.check_softmax": "softmax log_softmax",
    "axes.reshapes.check_patches": "rearrange",
    "axes.reshapes.check_reshape": "view reshape view_as reshape_as",
    "axes.samples.check_attention": "multi_head_attention_forward",
    "axes.samples.check_centering": "sub",
    "axes.samples.check_order": "flip cumsum cumprod",
    "axes.samples.check_pooling": "__getitem__ mean",
    "axes.samples.check_positions": "embedding",
    "axes.samples.check_recurrent": "lstm",
    "axes.samples.note_padded": "pad_sequence",
    "checks.degenerate.check": "std var std_mean var_mean",
    "checks.detached.check": "add backward item __float__ tensor",
    "checks.discarded.check": (
        "to cuda cpu float double half bfloat16 long type type_as detach contiguous "
        "view reshape flatten squeeze unsqueeze permute transpose "
        "masked_fill masked_scatter scatter scatter_add index_add index_copy index_fill "
        "clamp clip clamp_min clamp_max add sub mul div tril triu nan_to_num"
    ),
    "checks.dropout.check": "dropout dropout1d dropout2d dropout3d scaled_dot_product_attention",
    "checks.fractions.check": "long int short byte to type astype",
    "checks.masks.check": "scaled_dot_product_attention multi_head_attention_forward bitwise_not",
    "checks.optimizers.check": (
        "backward Optimizer.__init__ Optimizer.add_param_group Module.parameters Module.eval "
        "Module.load_state_dict"
    ),
    "checks.overflow.check": "add sub subtract mul multiply pow power square",
    "checks.probabilities.check": (
        "cross_entropy nll_loss kl_div binary_cross_entropy binary_cross_entropy_with_logits "
        "softmax log_softmax gumbel_softmax sigmoid logsumexp multinomial"
    ),
    "checks.truncation.check": "__setitem__ copy_ fill full_like new_full masked_fill",
    "checks.unregistered.check": "Module.__init__ Module.__call__ Module.__setattr__",
}
WATCHERS: dict[str, list[str]] = {}
for _check, _names in WATCHES.items():
    for _name in _names.split():
        WATCHERS.setdefault(_name, []).append(_check)

# These mistakes do not depend on sizes, so they are mistakes under any condition.
warn = partial(reporting.warn, guardable=False)


class Call(NamedTuple):
    """A call that has just succeeded. An op's arguments are as its rule saw them, except for the tensors.

    Only an op has an `origin`, and `written`, its positional arguments as the program gave them.
    """

    name: str
    args: Sequence[Any]
    kwargs: Mapping[str, Any] = {}
    result: Value = None
    in_place: bool = False
    origin: Origin = None  # type: ignore[assignment]
    written: Sequence[Value] = ()

    def argument(self, place: int, name: str, default: Any = None) -> Any:
        return self.args[place] if place < len(self.args) else self.kwargs.get(name, default)

    def tensor(self, place: int = 0, name: str = "input") -> Tensor | None:
        value = self.argument(place, name)
        return value if type(value) is Tensor else None


def run(f: Frame, call: Call) -> None:
    """The one hook."""
    checks, origin = WATCHERS.get(call.name, []), call.origin
    if origin and origin.pointwise and len(origin.operands) > 1:
        checks = WATCHERS[POINTWISE] + checks
    for check in checks:
        # Whatever has a shape has axes, so those checks hold for a value that may be no tensor, too.
        if check.startswith("axes."):
            applies = bool(origin.operands) or call.name in ("pad_sequence", "rearrange")
        else:
            applies = not state_of(f).supposing_tensor
        if applies:
            _imported(check)(f, call)


@cache
def _imported(check: str) -> Callable[[Frame, Call], None]:
    module, _, name = f"shapecheck.tensors.{check}".rpartition(".")
    return getattr(import_module(module), name)  # type: ignore[no-any-return]
