"""The parameters of a constructor or a function, and values to try for them.

Names and usage only suggest values here. A finding always comes from a run.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from shapecheck.checker.trials.argument_usage import ARRAY_MEMBERS, Usage, code_of
from shapecheck.checker.trials.trial import ANY
from shapecheck.findings import CannotCheck
from shapecheck.interpreter.values import MISSING
from shapecheck.source import syntax
from shapecheck.source.source import Source, parse

Definition = ast.FunctionDef | ast.AsyncFunctionDef

WIDTH = 64
_DEPTH = (
    r"depths?|(n|num|nb)(_\w*)?(layers?|blocks?|repeats|stacks|maps|stages|scales)"
    r"|layers|levels|\w+_(depth|layers)"
)
_HEADS = r"\w*heads?(_num)?|head_\w*num|h"
_IMAGE_SIZE = r"(img|image|im|sample)_?(size|res\w*)|resolution"
_WIDTH = (
    r"\w*(dims?|chans?|channels?|chs?|feat\w*|ftrs|width|hidden|hid|embed\w*|embd|emb|planes|filters|units|rank)"
    r"(_?(in|out|size|num|\d))?|(dim|d|ch|c|chan|channels|hidden|embed)_\w+|[dc]\d?|(in|out)_?c|c(in|out)"
    r"|\w*(input|output|in|out|embedding|encoding|rnn)_size"
    r"|\w*(latent|state|action|model|inner|intermediate|proj\w*|cell|obs|ff\w*)_size"
    r"|n[cfz]|n[gd]f|n_?(inp?|out|inputs?|outputs?|state|inner|mels?)|num_(inputs|outputs)|inp|oup|size"
)
_INPUT_WIDTH = r"(in|input|img|image)_?(ch\w*|features|dim|planes|nc)|d(im)?_in|(n|num)_?channels|channels"
_WIDTHS = r"\w*(dims|channels|chs|features|feature_maps|widths|filters|hidden_sizes)(_list)?"
# The first pattern that matches a name gives its value.
_GUESSES: Sequence[tuple[str, object]] = (
    (r"\w*(drop\w*|eps|epsilon|prob|momentum|temperature|tau|alpha|beta|gamma|margin|std)(_\w+)?|p", 0.1),
    (r"(use|is|has|with|add|do|return|no|enable)_\w+|\w*(bias|causal)", False),
    (_DEPTH, 2),
    (r"\w*(head_(dim|size)|dim_head|d_head|d_[kv])", 16),
    (_HEADS, 4),
    (r"\w*kernel\w*|k|ksize", 3),
    (r"\w*(stride|dilation|groups|padding)s?|s", 1),
    (r"\w*(patch|window)_size|\w*(ratio|mult|expansion|reduction|experts)", 4),
    (r"\w*(factor|upscale|spatial_dims|top_?k|src|speakers)|ndims?|dimensions|scale", 2),
    (r"\w*(pad\w*_(idx|id|index))", 0),
    (_IMAGE_SIZE, 32),
    (r"\w*(class|classes|labels|actions|categories)", 10),
    (r"\w*(vocab\w*|tokens?|embeddings|words)", 100),
    (r"\w*(len|length|block_size|positions?|ctx)", 384),
    (r"(n|num)_(times|points)", 1024),
    (_WIDTH, WIDTH),
    (r"(n|num|max)_\w+|\w+_(size|count|num)", 8),
)
_TENSOR_METHODS = (
    r"size\(|dim\(|view|unsqueeze|permute|contiguous|device\b|to\(|float\(|long\(|detach|clone|masked_fill"
    r"|expand|type_as|new_|is_cuda|numel|pow\(|t\(\)|unbind|chunk|softmax|sigmoid|topk|bool\("
    r"|(exp|log|sqrt|abs|clamp|div|mul|mm|matmul|gather|scatter|cpu|numpy|type|norm)_?\("
    r"|\w+\([^()]*\b(keep)?dim ?="
)
# The functions of torch whose first argument is not a tensor.
_FACTORIES = (
    r"zeros|ones|empty|full|eye|randn?|randint|randperm|arange|linspace|tensor|as_tensor|from_numpy|device"
    r"|load|\w*Tensor|Size|manual_seed|is_tensor|[fi]info|(hann|hamming)_window|cuda\.\w+"
)
_TENSOR_TYPE = (
    r"(\w+\.)?((Optional|Union|Annotated|Float|Int|Bool|Shaped)\[)*'?((\w+\.)*\w*Tensor|torch\.tensor)'?"
    r"((,| \|) (?!.*(ndarray|int\b|float\b)).*|\]*)"
)
_TAKE_TWO = r"matmul|b?mm|\w+_loss|\w*cross_entropy\w*|cosine_similarity|cdist|grid_sample"
_NO_DIMS = frozenset(("int", "float", "optional", "Tensor", "None", "*"))


class Parameter(NamedTuple):
    """`default` is MISSING if there is none, and ANY if it is not a literal."""

    name: str
    annotation: str
    default: object

    @property
    def is_required(self) -> bool:
        return self.default is MISSING


def text_of(source: Source, node: ast.stmt) -> str:
    return "\n".join(source.lines[node.lineno - 1 : node.end_lineno])


def parameters_of(node: Definition, *, is_method: bool) -> list[Parameter]:
    args = node.args
    positional = [*args.posonlyargs, *args.args]
    defaults = [None] * (len(positional) - len(args.defaults)) + [*args.defaults, *args.kw_defaults]
    pairs = list(zip((*positional, *args.kwonlyargs), defaults))[is_method:]
    return [
        Parameter(arg.arg, ast.unparse(arg.annotation) if arg.annotation else "", literal(default))
        for arg, default in pairs
    ]


def fields_of(node: ast.ClassDef) -> Iterator[Parameter]:
    """Those of a dataclass."""
    for member in node.body:
        if isinstance(member, ast.AnnAssign):
            stated = (each.value for each in getattr(member.value, "keywords", ()) if each.arg == "default")
            default = literal(next(stated, member.value))
            yield Parameter(syntax.dotted_name(member.target), ast.unparse(member.annotation), default)


def literal(node: ast.expr | None) -> object:
    if node is None:
        return MISSING
    with suppress(ValueError, TypeError):
        return ast.literal_eval(node)
    return ANY


def is_depth(name: str) -> bool:
    return bool(re.fullmatch(_DEPTH, _last(name)))


def is_image_size(name: str) -> bool:
    return bool(re.fullmatch(_IMAGE_SIZE, _last(name)))


def usual_value(name: str) -> object:
    return next((value for pattern, value in _GUESSES if re.fullmatch(pattern, _last(name))), ANY)


def is_width(name: str) -> bool:
    return usual_value(name) == WIDTH


def is_widths(name: str) -> bool:
    return bool(re.fullmatch(_WIDTHS, _last(name)))


def is_input_width(name: str) -> bool:
    return bool(re.fullmatch(_INPUT_WIDTH, _last(name)))


def _last(name: str) -> str:
    return name.rpartition(".")[2].lower()


def guess(parameter: Parameter, text: str) -> object:
    """A value for a required parameter. `text` is the code that uses it."""
    name, annotation = parameter.name, parameter.annotation
    if choices := compared_values(parameter, text):
        return choices[0]
    is_number = re.search(r"\b(int|float|bool)\b", annotation) and not re.match(
        r"(?i)(\w+\.)?(list|tuple|seq|dict)", annotation
    )
    usage = Usage.of(name, text)
    if items := re.match(r"(?i)(?:\w+\.)?tuple\[(int|float)((, \1)+)\]", annotation):
        side = 224 if is_image_size(name) else guess(parameter._replace(annotation=items[1]), "")
        return (side,) * (1 + items[2].count(","))
    if re.fullmatch(_WIDTHS, _last(name)) and re.fullmatch(
        r"(?i)(\w+\.)?(list|sequence)\[int\]|tuple\[int, \.\.\.\]", annotation
    ):
        return [WIDTH // 2, WIDTH, WIDTH * 2]
    if not is_number and (annotation or usage.is_object or usage.matches(r"@\[")):
        return ANY
    value = usual_value(name)
    typical = {"int": 8, "float": 0.5, "bool": False}.get(annotation, value)
    return value if type(value) is type(typical) else typical


def fields_read(name: str, text: str) -> list[str]:
    """The attributes that code reads of an argument that is a plain record, such as a config."""
    text = code_of(text)
    reads = re.findall(rf"(?<![\w.])(?:self\.)?{name}\.(\w+)(\(|\.\w)?", text)
    is_record = reads and not any(use == "(" for _, use in reads) and not re.search(rf"\b{name}[(\[]", text)
    return list(dict.fromkeys(field for field, _ in reads)) if is_record else []


def compared_values(parameter: Parameter, text: str) -> list[str]:
    """The strings that the code compares an option with, or that its annotation lists."""
    word, string = parameter.name.rpartition(".")[2], r"""["']([\w .+-]+)["']"""
    compared = (
        rf"""\b_?{word}(?:\.lower\(\))? (?:[=!]= (["'][^"']*["'])|(?:not )?in [(\[{{]([^()\[\]{{}}]*))"""
    )
    listed = [parameter.annotation] * ("Literal[" in parameter.annotation)
    listed += (one or many for one, many in re.findall(compared, text))
    return list(dict.fromkeys(re.findall(string, " , ".join(listed))))


def documented_values(parameter: Parameter, text: str) -> list[str]:
    """The strings that a docstring lists for an option. Its default must be one of them."""
    if type(parameter.default) is not str:
        return []
    entry = rf"(?m)^( +)(?::param )?{parameter.name}(?: \(.*\))? ?:(.*(?:\n\1 +\S.*)*)"
    listed = (re.findall(r"""["'`]([\w-]+)["'`]""", words) for _, words in re.findall(entry, text))
    return next((list(dict.fromkeys(each)) for each in listed if parameter.default in each and each[1:]), [])


def stated_value(name: str, text: str) -> object:
    """The first list, tuple or string that a file gives to a keyword of this name, or ANY."""
    found = re.search(rf"""[(, ]{name} ?= ?([(\[][\d, .()\[\]]*?[)\]]|["'][\w-]+["'])(?=[,)\n])""", text)
    try:
        return literal(parse(found[1]).body[0].value) if found else ANY  # type: ignore[attr-defined]
    except CannotCheck:
        return ANY


def documented_shapes(names: Sequence[str], text: str) -> dict[str, list[int | str]]:
    """The shapes that docstrings, comments and messages give for arguments, as in `x: (B, 3, H, W)`."""
    listed = re.search(r"(?m)^[\s-]*Inputs?: (.*)", text)
    shapes = dict(zip(names, _shapes_in(listed[1]))) if listed else {}
    for name in names:
        # A description may go on in the next line, unless that starts another one.
        descriptions = re.findall(rf"\b{re.escape(name)}\b(.*(?:\n(?!\s*\w+ ?[:(]).*)?)", text)
        found = next(filter(None, map(_shapes_in, descriptions)), None)
        if found:
            shapes[name] = max(found, key=len) if len(names) == 1 else found[0]
    return shapes


def documented_ranks(name: str, text: str) -> set[int]:
    """Those of all the shapes in an argument's entry in a docstring."""
    entries = re.findall(rf"(?m)^( +)(?::param |- )?{name}\b(.*(?:\n\1 +\S.*)*)", text)
    return {len(dims) for _, words in entries for dims in _shapes_in(words)}


def _shapes_in(text: str) -> list[list[int | str]]:
    groups = (
        re.findall(r"[\w*/]+", re.sub(r"(?<=\w) ([*/]) (?=\w)", r"\1", group))
        for group in re.findall(r"""(?<![\w\]])[(\[]([\w*/" ]+(?:,[\w*/" ]+)+)[)\]]""", text)
    )
    return [
        [int(dim) if dim.isdecimal() else dim.lower() for dim in dims]
        for dims in groups
        if _NO_DIMS.isdisjoint(dims)
    ]


def is_tensor(parameter: Parameter, text: str) -> bool:
    """Whether its annotation or its use in `text` shows that an argument is a tensor, and not an array."""
    if parameter.annotation:
        return bool(re.fullmatch(_TENSOR_TYPE, parameter.annotation))
    name = re.escape(parameter.name)
    if re.search(rf"(?m)^\s*(:type |:param )?{name} ?[:({{] ?(torch\.[tT]|T)ensor[)}},]?(\s|:|$)", text):
        return True
    # As in `x[0].cumsum(1).clamp(0)` or `(x == 1).float()`.
    subject = rf"(?<![\w.]){name}(\[[^\n\x22']*?\])?|(?<![\w\])])\({name} [=!<>]=? [\w.-]+\)"
    by_method = rf"({subject})(\.{ARRAY_MEMBERS}(\([^()]*\))?)*\.({_TENSOR_METHODS})"
    given = rf"(\b(torch|F|th)\.(?!({_FACTORIES})\()[\w.]+|\brearrange)\([(\[]?{name} ?[,)\]]"
    second = rf"\b(torch|F|th)\.({_TAKE_TWO})\([\w.]+, {name} ?[,)]"
    return bool(re.search(f"{by_method}|{given}|{second}", code_of(text)))
