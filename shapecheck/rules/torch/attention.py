"""Attention."""

from __future__ import annotations

from functools import reduce

from shapecheck.algebra.broadcasting import broadcast, broadcast_to
from shapecheck.algebra.compare import differ, divisible
from shapecheck.algebra.dims import size_of
from shapecheck.algebra.dtypes import BOOL, FLOAT32, FLOATING, DType, promote
from shapecheck.algebra.errors import DimNameError, ShapeError
from shapecheck.algebra.facets import CPU
from shapecheck.algebra.shapes import Run, Shape, unify, unify_dims, unify_shapes
from shapecheck.algebra.sizes import Size, fresh
from shapecheck.rules.core.arguments import Flag, Opaque, Scalar, Tensor
from shapecheck.rules.core.dispatch import tensors_in
from shapecheck.rules.core.registry import op
from shapecheck.rules.lib.checks import common_device, require_dtype, same_dtype
from shapecheck.rules.lib.shapes import linear, require_min_rank, require_rank
from shapecheck.rules.lib.windows import maybe_batched, require_arithmetic, weighted_dtype

_MASK_HINT = "convert it with .bool()"


@op("nn.functional.scaled_dot_product_attention", keeps_dtype=True)
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: Scalar = 0,
    is_causal: Flag = False,
    *,
    scale: Scalar | None = None,
    enable_gqa: Flag = False,
) -> Tensor:
    dtype = require_arithmetic(query, FLOATING, same_dtype(query, key, value))
    for what, tensor in (("query", query), ("key", key), ("value", value)):
        require_min_rank(tensor.shape, 2, what)
    q, k, v = query.shape.exposing(-2), key.shape.exposing(-2), value.shape.exposing(-2)
    if any(0 in shape.known_dims for shape in (q, k, v)):
        return Tensor(q[:-1] + v[-1:], dtype)
    unify(q.dim(-1), k.dim(-1), "has queries of width {0}, but keys of width {1}")
    # The fused kernel for the CPU does not compare the two.
    fused = query.device is CPU and q.rank == k.rank == v.rank == 4 and q[-1] == v[-1]
    keys = k.dim(-2) if fused else unify_dims(k.dim(-2), v.dim(-2), "has {0} keys, but {1} values")
    scores = _with_heads(q[:-2], k[:-2], "keys", enable_gqa)
    if attn_mask is not None:
        require_dtype(attn_mask.dtype, BOOL | FLOAT32 | dtype, "mask", hint=_MASK_HINT)
        message = "cannot broadcast its mask {0} to its scores {1}"
        broadcast_to(attn_mask.shape, scores + Shape([q.dim(-2), keys]), message)
    return Tensor(_with_heads(scores, v[:-2], "values", enable_gqa) + Shape([q.dim(-2), v.dim(-1)]), dtype)


def _with_heads(queries: Shape, others: Shape, what: str, grouped: bool | None) -> Shape:
    """Broadcasts the batch and head dims. In grouped attention several queries share a head."""
    if queries == others:
        return queries
    if grouped is not False and queries.rank != 0 and others.rank != 0:
        if grouped is None and not (queries.known_dims and differ(queries[-1], 1)):
            return Shape.unknown(broadcast(queries[:-1], others[:-1]).rank) + Shape.unknown(1)
        heads, shared = queries[-1], others[-1]
        if divisible(heads, shared) is False:
            raise ShapeError(f"cannot share {shared} heads of {what} among {heads} of queries", heads, shared)
        others = others[:-1] + queries[-1:]
    try:
        return broadcast(queries, others)
    except ShapeError as error:
        if isinstance(error, DimNameError):
            raise
        ours, theirs = error.expected, error.actual
        groupable = len(queries.known_dims) > 1 and ours == queries[-1] and divisible(ours, theirs)
        hint = "pass enable_gqa=True, or repeat the heads" if groupable and not grouped else None
        message = f"has batch and head dims {queries} in its queries, but {others} in its {what}"
        raise ShapeError(message, ours, theirs, hint=hint) from None


@op("nn.functional.multi_head_attention_forward", devices="any")
def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: Size,
    num_heads: Size,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | Opaque | None,
    bias_v: Tensor | None,
    add_zero_attn: Flag,
    dropout_p: Scalar,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: Flag = True,
    key_padding_mask: Tensor | Opaque | None = None,
    need_weights: Flag = True,
    attn_mask: Tensor | Opaque | None = None,
    use_separate_proj_weight: Flag = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: Flag = True,
    is_causal: Flag = False,
) -> tuple[Tensor, object]:
    # The weights of the other kind are never read.
    by_kind = {True: [q_proj_weight, k_proj_weight, v_proj_weight], False: [in_proj_weight], None: []}
    projections = tensors_in(by_kind[use_separate_proj_weight])
    others = [in_proj_bias, bias_k, bias_v, out_proj_weight, out_proj_bias, key_padding_mask, attn_mask]
    device = common_device(tensors_in([query, key, value, *projections, *others, static_k, static_v]))
    q, k, v = _sequences(query.shape, key.shape, value.shape)
    message = "takes queries of width {0}, but got {1}"
    width = unify(embed_dim_to_check, q[-1], message, raises=AssertionError)
    if divisible(width, num_heads) is False:
        message = f"cannot split a width of {width} among {num_heads} heads"
        raise ShapeError(message, num_heads, width, raises=AssertionError)
    for what, shape, weight in (("keys", k, k_proj_weight), ("values", v, v_proj_weight)):
        if use_separate_proj_weight is not None:
            takes = (
                require_rank(weight.shape, 2, "weight")[-1] if use_separate_proj_weight and weight else width
            )
            raises = AssertionError if use_separate_proj_weight or k[-1] != v[-1] else RuntimeError
            unify(takes, shape[-1], f"takes {what} of width {{0}}, but got {{1}}", raises=raises)
    if use_separate_proj_weight:
        for weight, shape in ((q_proj_weight, q), (k_proj_weight, k), (v_proj_weight, v)):
            _require_parameter(weight, "projection", width, shape[-1])
    elif use_separate_proj_weight is False:
        _require_parameter(in_proj_weight, "in_proj_weight", 3 * width, width)
    _require_parameter(in_proj_bias, "in_proj_bias", 3 * width)
    for bias in (bias_k, bias_v):
        if isinstance(bias, Tensor) and bias.shape.rank is not None:
            unify(width, bias.shape.numel, "has a width of {0}, but a key or value bias of {1}")
    dtype = weighted_dtype(query, out_proj_weight) & same_dtype(query, key, value)
    for weight in projections:
        weighted_dtype(query, weight)
    projected = linear(out_proj_weight.shape, None, q)
    if out_proj_bias is not None:
        weighted_dtype(query, out_proj_bias)
        broadcast_to(
            out_proj_bias.shape, Shape([fresh(), projected[-1]]), "cannot add a bias {0} to its output"
        )
    output = Tensor(projected, require_arithmetic(query, FLOATING, dtype), device)
    weights = Tensor(Shape.unknown(), output.dtype, device)
    wanted = Opaque() if need_weights is None else weights if need_weights else None
    scoring = [query, key, in_proj_weight, in_proj_bias, q_proj_weight, k_proj_weight, bias_k, static_k]
    if all(tensor.grad is False for tensor in tensors_in([*scoring, key_padding_mask, attn_mask])):
        weights.grad = False
    if q.run:
        return output, wanted

    k = unify_shapes(k[:-1], v[:-1], "has keys over {0}, but values over {1}", raises=AssertionError)
    hint = "the batch is dim 1, unless the layer has batch_first=True"
    batch = unify_shapes(
        q[1:-1], k[1:], "has a batch of {0} in its queries, but of {1} in its keys", hint=hint
    )
    keys = fresh() if static_k else k.dim(0)
    _require_mask(key_padding_mask, batch + Shape([keys]), "key_padding_mask", hint, AssertionError)
    # With nothing but the causal hint to go by, torch drops the mask unread.
    may_drop = is_causal is not False and not need_weights and not isinstance(key_padding_mask, Tensor)
    if isinstance(attn_mask, Tensor) and not may_drop:
        stacked = Shape([batch.numel * num_heads] if attn_mask.shape.rank == 3 else ())
        stacked = Shape.unknown() if attn_mask.shape.run else stacked
        _require_mask(attn_mask, stacked + q[:1] + k[:1], "attn_mask", hint, RuntimeError)
    # At inference a transformer layer may take a fused path, which takes any mask.
    if (training or need_weights) and not may_drop:
        _require_addable(output.dtype, need_weights, attn_mask, key_padding_mask)

    if add_zero_attn is None or isinstance(bias_k, Opaque):
        keys = fresh()
    elif add_zero_attn or bias_k:
        keys = size_of(keys) + add_zero_attn + (bias_k is not None)
    heads = (
        Shape((), Run())
        if average_attn_weights is None
        else Shape([] if average_attn_weights else [num_heads])
    )
    weights.shape = batch + heads + Shape([q.dim(0), keys])
    return output, wanted


def _sequences(query: Shape, key: Shape, value: Shape) -> tuple[Shape, Shape, Shape]:
    """All three are [length, batch, width], or all lack the batch."""
    q, k, v = (maybe_batched(shape, 2, AssertionError) for shape in (query, key, value))
    rank = q.rank or k.rank or v.rank
    if rank is None:
        return q, k, v
    q, k, v = (require_rank(shape, rank, "query, key and value", AssertionError) for shape in (q, k, v))
    return q, k, v


def _require_parameter(parameter: Tensor | None, what: str, *sizes: Size) -> None:
    if parameter is not None:
        unify_shapes(Shape(sizes), parameter.shape, f"needs its {what} to be {{0}}, but got {{1}}")


def _require_addable(scores: DType, need_weights: Flag, *masks: object) -> None:
    """The masks are summed, a boolean one as the scores' dtype. The fused kernel also takes float32."""
    dtypes = [scores if mask.dtype is BOOL else mask.dtype for mask in masks if isinstance(mask, Tensor)]
    if dtypes and all(dtype.name for dtype in dtypes) and not any(isinstance(mask, Opaque) for mask in masks):
        allowed = scores if need_weights else scores | FLOAT32
        require_dtype(reduce(promote, dtypes), allowed, "mask", hint="convert it to the dtype of the queries")


def _require_mask(mask: object, shape: Shape, what: str, hint: str, raises: type[Exception]) -> None:
    if isinstance(mask, Tensor):
        require_dtype(mask.dtype, BOOL | FLOATING, what, hint=_MASK_HINT, raises=AssertionError)
        unify_shapes(
            shape, mask.shape, f"needs its {what} to be {{0}}, but got {{1}}", hint=hint, raises=raises
        )
