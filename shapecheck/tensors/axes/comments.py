"""Shape comments name a tensor's axes, and are compared with its shape."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from shapecheck.algebra.compare import differ
from shapecheck.algebra.dims import AnyDim, size_of
from shapecheck.algebra.shapes import Shape
from shapecheck.algebra.sizes import Poly, symbol_of
from shapecheck.interpreter.frames import Frame
from shapecheck.source.shape_comments import ShapeComment, shape_comment
from shapecheck.tensors import ops, reporting
from shapecheck.tensors.axes.identity import label, labelled, made_by, places_of
from shapecheck.tensors.axes.labels import give_label
from shapecheck.tensors.values import Tensor


def read_comment(f: Frame, node: ast.Assign, tensor: Tensor) -> None:
    comment = f.source.derive(shape_comment, node)
    shape = ops.info_of(f, tensor).shape if comment else None
    if comment is None or shape is None or shape.run:
        return
    fixed = _corrected(f, comment.sizes, shape)
    if fixed is None:
        for word, dim in zip(comment.sizes, shape.dims) if len(shape) == len(comment.sizes) else ():
            if word.isidentifier():
                give_label(f, dim, word)
    elif set(fixed) == {"_"}:
        # We would have nothing to write in its place.
        return
    elif _holds_for_every_call(f) and not _describes_an_input(f, comment, tensor, node.value):
        text = f"{comment.text[0]}{', '.join(fixed)}{',' * (len(fixed) == 1)}{comment.text[-1]}"
        message = (
            f"the comment says {comment.text}, but {f.source.segment(node.targets[0])} is {labelled(shape)}"
        )
        reporting.warn_of_text(f, "tensor-comment", message, f"write {text}", comment.span)


def _holds_for_every_call(f: Frame) -> bool:
    """With one caller's sizes, a comment may still be right for the sizes that its author had in mind."""
    if (made := getattr(f.receiver, "made", None)) and made.arguments:
        return False
    return f.caller is None and (f.function is None or f.ctx.without_caller)


def _describes_an_input(f: Frame, comment: ShapeComment, tensor: Tensor, value: ast.expr) -> bool:
    """Some authors note what goes into a line, and not what comes out."""
    origin = made_by(tensor)
    shapes = [operand.shape for operand in origin.operands[:1]] if origin else []
    match value:
        case ast.Call(args=[ast.Name(name), *_]) if (
            type(given := f.resolve(f.scope.cells.get(name))) is Tensor
        ):
            shapes.append(ops.info_of(f, given).shape)
    return any(
        shape.rank == len(comment.sizes) and _corrected(f, comment.sizes, shape) is None for shape in shapes
    )


def _corrected(f: Frame, words: Sequence[str], shape: Shape) -> list[str] | None:
    """What the comment should say, if it is surely wrong. Dims of size 1 may be left out, or put in."""
    if len(words) != len(shape):
        # It may list the elements, as `[x0, y0, x1, y1]` does.
        may_fit = len(shape) == 1 and not differ(shape[0], len(words))
        if (may_fit or shape.head[-1:] == (len(words),)) and all(_meaning(f, word) is None for word in words):
            return None
        wrong = len(words) < sum(size != 1 for size in shape) or sum(word != "1" for word in words) > len(
            shape
        )
        return [label(dim) for dim in shape.dims] if wrong and shape.head else None
    meant = [_meaning(f, word) for word in words]
    # A word is out of place if the axis that it names is another dim of this tensor.
    moved = {
        found[0]: word
        for place, (word, dim) in enumerate(zip(words, meant))
        if dim is not None
        and not word.isdecimal()
        and len(found := places_of(dim, shape.dims)) == 1
        and found != [place]
    }
    if len(moved) < 2:
        moved = {}
    fixed = [
        moved.get(place) or (label(dim) if word in moved.values() or _is_other_number(word, dim) else word)
        for place, (word, dim) in enumerate(zip(words, shape.dims))
    ]
    return None if fixed == list(words) else fixed


def _meaning(f: Frame, word: str) -> AnyDim | None:
    """The size that a variable of this name was read from."""
    value = f.resolve(f.scope.cells.get(word))
    if type(value) is Poly:
        return value if symbol_of(value) else None
    dims: Sequence[AnyDim] = getattr(value, "dims", ()) if isinstance(value, int) else ()
    return dims[0] if len(dims) == 1 and dims[0] == value != 1 else None


def _is_other_number(word: str, dim: AnyDim) -> bool:
    return (
        word.isdecimal()
        and len(word) < 10
        and isinstance(size := size_of(dim), int)
        and differ(size, int(word))
    )
