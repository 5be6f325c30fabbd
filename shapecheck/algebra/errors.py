"""The errors that rules raise, and the code under which the checker reports each."""

from __future__ import annotations

from typing import Any


class TensorError(Exception):
    """A tensor is not what an operation or a spec needs.

    A rule words its message as a predicate ("needs 2 dims, but got 3"), and whoever called it
    supplies the subject. `raises` is the class of exception that torch itself would raise.
    """

    code = ""
    # Whether the two sizes met because shapes were aligned from the right.
    in_broadcast = False
    # For a call that an older torch took: the keywords that mean the same today. Checking goes on with them.
    updated: dict[str, Any] | None = None

    def __init__(
        self,
        message: str,
        expected: Any = None,
        actual: Any = None,
        *,
        hint: str | None = None,
        raises: type[Exception] = RuntimeError,
    ) -> None:
        super().__init__(message)
        self.expected = expected
        self.actual = actual
        self.hint = hint
        self.raises = raises

    def about(self, subject: str) -> TensorError:
        """Puts the subject in front of the message."""
        self.args = (f"{subject} {self.args[0]}",)
        return self


class ShapeError(TensorError):
    code = "tensor-shape"


class DimNameError(ShapeError):
    code = "tensor-name"


class DTypeError(TensorError):
    code = "tensor-dtype"


class DeviceError(TensorError):
    code = "tensor-device"


class LayoutError(TensorError):
    code = "tensor-layout"


class GradientError(TensorError):
    code = "tensor-grad"


class SpecError(ValueError):
    """A malformed spec. `token` is the offending text, and `offset` its place in the shape string."""

    code = "tensor-spec"

    def __init__(self, message: str, token: str = "", offset: int = 0) -> None:
        super().__init__(message)
        self.token = token
        self.offset = offset


class Undecided(Exception):
    """What is known does not settle the question. The result is unknown, and nothing is reported."""
