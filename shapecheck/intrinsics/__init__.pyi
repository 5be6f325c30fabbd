"""What a stub can ask of the interpreter. `libraries/intrinsics.py` implements it."""

from typing import Any

def unknown(reason: str = ...) -> Any: ...
def unknown_size(minimum: int = ..., name: str = ...) -> int: ...
def unknown_flag() -> bool: ...
def unknown_tensor() -> Any: ...
def unknown_attribute(owner: object, name: str) -> Any:
    """An unknown that may be absent: the `__getattr__` of a stub that leaves some attributes out."""

def is_known(value: object) -> bool: ...
def is_number(value: object) -> bool: ...
def overrides(instance: object, *names: str) -> bool:
    """Whether a class that is not a stub gives it one of these attributes."""

def surely(condition: object) -> bool:
    """True only if the condition is decided and holds. It never splits the path."""

def forget(*values: object) -> None:
    """Everything reachable from these values becomes unknown."""

def may_call(*values: object) -> None:
    """The functions among these may run at times that we do not follow. What they change becomes unknown."""

def steps_left() -> int:
    """The steps that are left of the present budget."""

def one_of(*dtypes: Any) -> Any:
    """A dtype that is any of these."""

def perhaps_objects(array: Any) -> Any:
    """An unknown that may be an array of objects. Where torch takes it, it is this array."""

def constructor_arguments(instance: object) -> Any:
    """A dict of the arguments of its `__init__` methods that are running now, or an unknown if none is."""

def in_subprocess(action: Any) -> None:
    """Calls it, and then undoes all that it changed."""

def refuse(
    code: str,
    message: str,
    *operands: object,
    subject: str = ...,
    expected: object = ...,
    actual: object = ...,
    hint: str = ...,
    raises: type[Exception] = ...,
) -> Any:
    """Reports an error, and gives an unknown. Its subject is the layer, or else `subject`."""

def describe(tensor: object) -> str:
    """A shape, or that of a tensor, for a message."""

def with_facets(
    tensor: object, *, shape: object = ..., dtype: object = ..., device: object = ..., grad: object = ...
) -> Any:
    """An alias of a tensor with these facets in place of its own."""

def made_after(tensor: Any, output: Any) -> bool:
    """True only if the output surely does not depend on the tensor, which was made after it."""

def made_by(tensor: Any, maker: str) -> Any:
    """Returns the tensor, with this description as its origin in messages."""

def with_rank(tensor: object, ranks: tuple[int, ...]) -> bool:
    """Requires one of these ranks, if any are given. False if that has been reported to fail."""

def maybe_batched(tensor: object, rank: int) -> None:
    """It has this rank, or one more. In code with no caller, both may be tried."""

def divides(divisor: Any, *sizes: Any) -> bool:
    """False only if one of the sizes surely leaves a remainder."""

def per_dim(value: Any, rank: int) -> Any:
    """A tuple of `rank` sizes, from one or a sequence. A string stays as it is."""

def keeping_modes(result: Any) -> Any:
    """If the result is a generator, its body will run under the present modes."""

def on_backward(hook: object, *args: object) -> Any:
    """Any later backward pass may call the hook with these arguments."""

def recomputed(action: Any) -> Any:
    """Calls it, and so may any later backward pass."""

def enter_context(manager: object) -> tuple[Any, Any]:
    """The result of entering a context manager, and the function that exits it."""

def swap_grad_mode(enabled: object, inference: bool = ...) -> bool | None:
    """Gives the mode that was set before. None is unknown."""

def as_context_manager(generator: object) -> Any: ...
def option_default(name: str, flag: str, value: object) -> Any:
    """The value, marked so that a finding which depends on it says so."""

# These take a layer first, and serve as its methods.
def call_layer(layer: Any, *args: Any, **kwargs: Any) -> Any: ...
def call_forward(layer: Any, *args: Any, **kwargs: Any) -> Any:
    """The same, but bypassing a `_call_impl` that it overrides."""

def add_buffer(layer: Any, name: str, tensor: Any, persistent: bool = ...) -> None: ...
def add_child(layer: Any, name: str, child: Any) -> None: ...
def set_children(layer: Any, items: Any) -> None:
    """Numbers them from 0, in place of the present ones."""

def contents(layer: Any) -> Any:
    """A list of the children, repeats included."""

def children(layer: Any) -> Any: ...
def named_children(layer: Any) -> Any: ...
def modules(layer: Any) -> Any: ...
def named_modules(layer: Any, memo: object = ..., prefix: str = ...) -> Any: ...
def parameters(layer: Any, recurse: bool = ...) -> Any: ...
def named_parameters(
    layer: Any, prefix: str = ..., recurse: bool = ..., remove_duplicate: bool = ...
) -> Any: ...
def buffers(layer: Any, recurse: bool = ...) -> Any: ...
def named_buffers(
    layer: Any, prefix: str = ..., recurse: bool = ..., remove_duplicate: bool = ...
) -> Any: ...
def move_layer(layer: Any, *args: Any, **kwargs: Any) -> Any: ...
def set_training(layer: Any, mode: bool = ...) -> Any: ...
def set_requires_grad(layer: Any, requires_grad: bool = ...) -> Any: ...
