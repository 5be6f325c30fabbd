"""What the text of a function shows of its tensors and their devices."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from shapecheck.checker.trials import parameters
from shapecheck.interpreter.values import MISSING
from shapecheck.source import syntax
from shapecheck.source.source import Source

# What these make of unknown sizes or data is no scalar.
NO_SCALARS = (
    r"zeros|ones|empty|full|eye|randn?|randint|randperm|normal|arange|(lin|log)space|\w+_window|from_numpy"
    r"|([A-Z]\w+)?Tensor"
)
_FACTORY = re.compile(rf"\b(torch|th)\.({NO_SCALARS}|tensor)\((?!\(\)|\[\]|-?\d*\.\d*[,)])")
_STARTS_AS_TENSOR = re.compile(
    rf"(torch|th)\.({NO_SCALARS}|tensor(?=\(\[))\((?!\(\)|\[\])(?!.*\.(sum|mean|item)\()"
)
_PLACED = re.compile(r"device|cuda|Parameter\(|register_|\.type(_as)?\(|\.to\((?!torch\.|dtype)|\*\*\w+\)")
OFTEN_ON_CPU = re.compile(
    r"(?i)(.*(lens?|lengths?|sizes?|shapes?|idx|index|indices|cpu|host|loader|dataset)"
    r"|(.*[\W_])?(ids?|dims?|np|iter\w*))\W*"
)
_PASSED_ON = re.compile(r"\.detach\(\)|\.data\b|\.float\(\)")
_UNMOVED_NUMPY = re.compile(r"(?<!cpu\(\))\.numpy\(\)")
_READS_ARRAYS = re.compile(r"\b(np\.((as)?array|mean|concatenate|argmax|[hv]?stack)|plt\.\w+|\w+_score)\(")
_CPU_ONLY = re.compile(r"pack_padded_sequence\(|\b\w*Tensor\(([^()]|\([^()]*\))*\bdevice ?=")
_MOVES_TO_GPU = re.compile(r"\.cuda\(|\.to\(.*device")
_PLAIN_TYPES = r"(?i)list|tuple|sequence|optional|union|none|int|float|bool|np|ndarray"
_SIMPLE_STATEMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return)
_JOINS = r"cat|concat\w*|[hv]?stack|where|einsum|addmm|kron|outer|m(ax|in)imum"


def is_tensor(text: str, name: str, annotation: str = "") -> bool:
    """Whether `text` uses an expression as a tensor. What has a shape is one, if it is no array."""
    if annotation:
        return bool(re.search(r"Tensor", annotation)) and not re.search(
            r"(?i)array|list|seq|tuple|dict|callable|iter|\b(int|float)\b", annotation
        )
    if name in ("grad", "grad_output", "logits"):
        return True
    word = rf"(?<![\w.]){re.escape(name)}"
    if re.search(rf"\b(torch|th)\.({_JOINS})\(([^()]|\([^()]*\)|\((?=\w))*?(?<!=){word} ?[,)\]]", text):
        return True
    # A dict of tensors is where they are.
    by_item = re.sub(rf"""{word}\[["']\w+["']\]""", lambda _: name, text)
    return parameters.is_tensor(parameters.Parameter(name, "", MISSING), by_item) or bool(
        re.search(rf"{word}(\.(shape|ndim)\b|\[(:|\.\.\.|None),)", text)
        and not re.search(rf"(\b(np|numpy)\.\w+|from_numpy|ensor)\({word}\b|ndarray|{word}\.astype", text)
    )


def holds_no_tensor(annotation: str) -> bool:
    words = re.findall(r"\w+", annotation)
    is_bare = annotation.lower() in ("", "list", "tuple", "sequence")
    return not is_bare and all(re.fullmatch(_PLAIN_TYPES, word) for word in words)


def reads_device(text: str, name: str) -> bool:
    """A name that also holds an array may have a device only later."""
    if f"{name}.device" not in text:
        return False
    word = rf"(?<![\w.]){re.escape(name)}"
    return bool(re.search(rf"{word}\.device\b", text)) and not re.search(
        rf"{word} = .*from_numpy\({word}\b", text
    )


def is_moved(text: str, name: str) -> bool:
    """Code that moves a value, or a part of it, expects it on the CPU."""
    parts = r"(\[[^]]*\]|\.\w+|\.\w+\(\))*"
    move = r"\.(cuda\(|to\((?![\w.=]*dtype\)|torch\.(?!device)\w+\)))"
    return bool(re.search(rf"(?<![\w.]){re.escape(name)}{parts}{move}", text))


def makes_on_cpu(source: Source, node: ast.stmt) -> bool:
    """Whether a statement makes a tensor, and says nothing of its device."""
    text = parameters.text_of(source, node)
    return isinstance(node, _SIMPLE_STATEMENTS) and bool(_FACTORY.search(text)) and not _PLACED.search(text)


def any_made_on_cpu(source: Source, definition: ast.FunctionDef) -> bool:
    return bool(_FACTORY.search(parameters.text_of(source, definition))) and any(
        makes_on_cpu(source, node) for node in syntax.statements(definition.body)
    )


def attributes_on_cpu(source: Source, cls: ast.ClassDef) -> dict[str, set[ast.AST]]:
    """Those that get a tensor with no device, each with the methods that give it anything else."""
    if not _FACTORY.search(parameters.text_of(source, cls)):
        return {}
    assignments = list(_assignments(cls))
    return {
        name: {
            method
            for other, method, statement in assignments
            if other == name
            and not makes_on_cpu(source, statement)
            and ast.unparse(statement.value) != "None"
        }
        for name, _, node in assignments
        if makes_on_cpu(source, node) and _STARTS_AS_TENSOR.match(ast.unparse(node.value))
    }


def _assignments(cls: ast.ClassDef) -> Iterator[tuple[str, ast.FunctionDef, ast.Assign]]:
    for method in (member for member in cls.body if isinstance(member, ast.FunctionDef)):
        for node in (each for each in syntax.statements(method.body) if isinstance(each, ast.Assign)):
            for target in (each for whole in node.targets for each in getattr(whole, "elts", [whole])):
                match target:
                    case ast.Attribute(ast.Name("self"), name):
                        yield name, method, node


def may_read_as_array(text: str) -> bool:
    """Whether it does what only a tensor on the CPU allows, and does not plainly bring that one there."""
    if ".numpy()" in text and _UNMOVED_NUMPY.search(_PASSED_ON.sub("", text)):
        return True
    return bool(_CPU_ONLY.search(text)) or bool(_MOVES_TO_GPU.search(text) and _READS_ARRAYS.search(text))
