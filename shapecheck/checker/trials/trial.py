"""One made-up call, and the script that really makes it."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from shapecheck.algebra.dtypes import BOOL, FLOAT32, INT64, DType


class Input(NamedTuple):
    """A made-up tensor. None stands for any rank, any size from `least` up, or any dtype.

    With `is_open`, any number of further dims follow.
    """

    dims: tuple[int | None, ...] | None = None
    dtype: DType | None = None
    stays_on_cpu: bool = False
    least: int = 1
    is_open: bool = False

    def __str__(self) -> str:
        return f"{self.dtype or FLOAT32}[{', '.join(str(dim or '_') for dim in self.dims or ())}]"


class Carried(NamedTuple):
    """The item at this index of what an earlier, equal call gave, as a cache is."""

    position: int


class Parts(NamedTuple):
    """A list of the other inputs with these names, or with `keys`, a dict of them."""

    names: tuple[str, ...]
    keys: tuple[str, ...] = ()


class Code(NamedTuple):
    """An expression of the checked file, such as a class that one of its own calls passes."""

    text: str


class Unspecified(Enum):
    """An argument that we cannot make up. The analysis takes it as unknown."""

    ANY = "..."


ANY = Unspecified.ANY
Arguments = Mapping[str, object]


class Trial(NamedTuple):
    """The scenario of a made-up call. An argument is a literal, or one of the classes above.

    cls: the class, which is an `nn.Module` unless `is_module` says otherwise; or "" for a function.
    options: the constructor's arguments. `config.width` is a field of the argument `config`.
    records: the class of each such argument, or "" for a plain namespace.
    dtype: what the module and its floating inputs are converted to.
    backward: whether the inputs require grad, and a backward pass follows.
    output: the item of the result that is differentiated, if it has several.
    any_state: whether the module's other methods may have changed it before the call.
    expectation: what the script asserts of the `result`.
    """

    cls: str
    function: str
    options: Mapping[str, object] = {}
    inputs: Mapping[str, object] = {}
    records: Mapping[str, str] = {}
    device: str = "cuda"
    dtype: DType | None = None
    autocast: DType | None = None
    training: bool = True
    backward: bool = False
    output: int | None = None
    any_state: bool = False
    is_module: bool = True
    expectation: str = ""

    def with_options(self, options: Arguments) -> Trial:
        return self._replace(options={**self.options, **options})

    def with_inputs(self, inputs: Arguments) -> Trial:
        return self._replace(inputs={**self.inputs, **inputs})

    @property
    def tensors(self) -> dict[str, Input]:
        return {name: value for name, value in self.inputs.items() if isinstance(value, Input)}

    @property
    def is_complete(self) -> bool:
        """Whether its script can run as it is."""
        return ANY not in (*self.options.values(), *self.inputs.values())

    @property
    def is_concrete(self) -> bool:
        """Whether a run has nothing to learn of the inputs."""
        return ANY not in self.inputs.values() and all(
            each.dims is not None and None not in each.dims and not each.is_open
            for each in self.tensors.values()
        )

    @property
    def arguments(self) -> dict[str, object]:
        """The inputs that are passed, without those that are parts of others."""
        inner = {name for value in self.inputs.values() if isinstance(value, Parts) for name in value.names}
        return {name: value for name, value in self.inputs.items() if name not in inner}

    def construction(self) -> str:
        arguments = {name: self._text(value) for name, value in self.options.items() if "." not in name}
        for record, cls in self.records.items():
            fields = {
                name.partition(".")[2]: self._text(value)
                for name, value in self.options.items()
                if name.startswith(f"{record}.")
            }
            arguments[record] = _call(cls or "SimpleNamespace", fields)
        return _call(self.cls, arguments)

    def script(self, module: str, folder: str) -> str:
        """`module` is importable from `folder`. The user's text appears only as names and through `repr`."""
        lines = ["import sys", "from importlib import import_module"]
        lines += ["from types import SimpleNamespace"] * ("" in self.records.values())
        lines += ["", "import torch", "", f"sys.path.insert(0, {folder!r})"]
        lines += [f"globals().update(vars(import_module({module!r})))", ""]
        lines += ["# Fill in each `...`, which shapecheck could not make up."] * (not self.is_complete)
        callee = self.function
        if self.cls:
            target = [repr(self.device)] * (self.device != "cpu") + [f"torch.{self.dtype}"] * bool(self.dtype)
            moved = f".to({', '.join(target)})" * bool(target and self.is_module)
            lines.append(f"model = {self.construction()}{moved}{'.eval()' * (not self.training)}")
            callee = "model" if self.function == "forward" else f"model.{self.function}"
        fresh = {
            name: self._text(value) for name, value in self.arguments.items() if type(value) is not Carried
        }
        carried = {
            name: f"first[{value.position}]" for name, value in self.inputs.items() if type(value) is Carried
        }
        calls = [f"first = {_call(callee, fresh)}"] * bool(carried) + [
            f"result = {_call(callee, fresh | carried)}"
        ]
        if self.autocast:
            lines.append(f"with torch.autocast({self.device!r}, torch.{self.autocast}):")
        lines += ["    " * bool(self.autocast) + call for call in calls]
        lines += [f"assert {self.expectation}"] * bool(self.expectation)
        output = "result" if self.output is None else f"result[{self.output}]"
        return "\n".join([*lines, *[f"{output}.sum().backward()"] * self.backward, ""])

    def dtype_of(self, tensor: Input) -> DType | None:
        return self.dtype if self.dtype and tensor.dtype is FLOAT32 else tensor.dtype

    def _text(self, value: object) -> str:
        if isinstance(value, Parts):
            items = [self._text(self.inputs[name]) for name in value.names]
            pairs = (f"{key!r}: {item}" for key, item in zip(value.keys, items))
            return f"{{{', '.join(pairs)}}}" if value.keys else f"[{', '.join(items)}]"
        if not isinstance(value, Input):
            return value.value if value is ANY else value.text if isinstance(value, Code) else _literal(value)
        dtype = self.dtype_of(value) or FLOAT32
        options = [str([dim or 2 for dim in value.dims or ()])] + [f"dtype=torch.{dtype}"] * (
            dtype is not FLOAT32
        )
        options += [f"device={self.device!r}"] * (self.device != "cpu")
        # Zeros are valid indices, and ones keep every position of a mask.
        maker = {INT64: "zeros", BOOL: "ones"}.get(dtype, "rand")
        needs_grad = self.backward and maker == "rand"
        return f"torch.{maker}({', '.join(options)})" + ".requires_grad_().clone()" * needs_grad


def _literal(value: object) -> str:
    return f"float({str(value)!r})" if value in (float("inf"), float("-inf")) else repr(value)


def _call(callee: str, arguments: Mapping[str, str]) -> str:
    return f"{callee}({', '.join(f'{name}={text}' for name, text in arguments.items())})"
