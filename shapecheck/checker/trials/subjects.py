"""What there is to try in a module class: its first trial, and the options that can be varied."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from shapecheck.checker.trials import parameters
from shapecheck.checker.trials.parameters import Definition, Parameter, text_of
from shapecheck.checker.trials.trial import ANY, Arguments, Code, Parts, Trial
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.values import MISSING, Class
from shapecheck.source import syntax
from shapecheck.source.source import Source

_SHALLOW, _DEEPEST = 2, 48
_CONFIG = r"config|cfg|args|opts?|h?params"
_SEQUENTIAL_INPUTS = [Parameter("input", "Tensor", MISSING)]


class Subject(NamedTuple):
    """`first` has a value for each required option, and an unknown for each required input.

    text: the code of the class and of its bases.
    body: the code of the function that is called.
    guessed: the required options whose values neither the file nor a convention gives.
    """

    first: Trial
    options: list[Parameter]
    inputs: list[Parameter]
    text: str
    body: str
    guessed: frozenset[str] = frozenset()

    def value_of(self, option: Parameter, trial: Trial) -> object:
        return trial.options.get(option.name, option.default)

    def image_sizes(self, trial: Trial) -> list[int]:
        """The sides that the options or the docstrings give."""
        values = (self.value_of(each, trial) for each in self.options if parameters.is_image_size(each.name))
        sides = [value[0] if isinstance(value, (tuple, list)) and value else value for value in values]
        sides += map(int, re.findall(r"\b(\d\d\d?) ?(?:x|by) ?\1\b", self.text))
        return [side for side in sides if type(side) is int]

    def documentation(self) -> str:
        """The comments, the checks and the docstring, less its examples, of the function that is called."""
        docstring = re.search(r"(?s)(['\"]{3}).*?\1", self.body)
        return "\n".join(
            [
                re.sub(r".*= torch\..*", "", docstring[0]) if docstring else "",
                *re.findall(r"#.*|CHECK_SHAPE\(.*|(?:raise|assert) .*", self.body),
            ]
        )

    def shallow(self) -> Trial:
        """The first trial with few layers, which costs less and shows the same mistakes."""
        depths = {
            each.name: self.value_of(each, self.first)
            for each in self.options
            if parameters.is_depth(each.name)
        }
        return self.first.with_options(
            {name: _fewer(depth) for name, depth in depths.items() if _fewer(depth) != depth}
        )


def _fewer(depth: object, most: int = _SHALLOW) -> object:
    if type(depth) is tuple or type(depth) is list:
        # One stage keeps a second block, which is often built differently from the first.
        kept = min(1, len(depth) - 1)
        return type(depth)(_fewer(each, _SHALLOW if place == kept else 1) for place, each in enumerate(depth))
    # A larger number is rather a model's name, as in ResNet-50, or a width.
    return most if type(depth) is int and most < depth <= _DEEPEST else depth


def of_function(source: Source, node: Definition) -> Subject:
    text, inputs = text_of(source, node), parameters.parameters_of(node, is_method=False)
    return Subject(Trial("", node.name, inputs=_unknown(inputs)), [], inputs, text, text)


def of_class(f: Frame, cls: Class, method: str = "forward") -> Subject | None:
    """None if we have no source for the method, or it cannot be called by keyword."""
    called = next(_definitions(cls, method), None)
    if called is None or called[1].args.posonlyargs:
        return None
    own = (
        base
        for base in cls.mro
        if type(base) is Class and base.node and not f.ctx.is_library(base.module.source)
    )
    text = "\n".join(text_of(base.module.source, base.node) for base in own if base.node)
    options, records = [], {}
    for option in _options(cls):
        record, fields = _record(f, option, text) if option.default is MISSING else ("", [])
        options += [field._replace(name=f"{option.name}.{field.name}") for field in fields] or [option]
        if fields:
            records[option.name] = record
    stated = _stated_arguments(f, cls, [option.name for option in _options(cls)])
    required = {each.name: parameters.guess(each, text) for each in options if each.is_required}
    known = {name: parameters.stated_value(name, f.source.text) for name in required if required[name] is ANY}
    if sides := [each.name for each in options if parameters.is_image_size(each.name)]:
        known |= {
            name: required[name] if name in sides else 3
            for name in required
            if (name in sides and required[name] is not ANY) or parameters.is_input_width(name)
        }
    known = {name: value for name, value in (known | stated).items() if name in required and value is not ANY}
    # The sizes of one call belong together, also those that have a default.
    sizes = {each.name: stated[each.name] for each in options if type(stated.get(each.name)) is int}
    if sizes.keys() & required.keys():
        known |= sizes
    inputs = parameters.parameters_of(called[1], is_method=True)
    first = Trial(cls.name, method, required | known, _unknown(inputs), records)
    return Subject(first, options, inputs, text, text_of(*called), frozenset(required.keys() - known.keys()))


def of_method(module: Subject, source: Source, node: Definition) -> Subject:
    """Another method of a module that is built in the same way."""
    inputs = parameters.parameters_of(node, is_method=True)
    first = module.first._replace(function=node.name, inputs=_unknown(inputs))
    return module._replace(first=first, inputs=inputs, body=text_of(source, node))


def of_sequentials(module: Subject) -> list[Subject]:
    """Those that the constructor writes out, each as if it were a method."""
    names = dict.fromkeys(
        re.findall(r"self\.(\w+)(?::[^=]+)? = (?:torch\.)?nn\.Sequential\((?!\*|\))", module.text)
    )
    inputs = _SEQUENTIAL_INPUTS
    return [
        module._replace(
            first=module.first._replace(function=name, inputs=_unknown(inputs)), inputs=inputs, body=""
        )
        for name in names
    ]


def with_guesses(subject: Subject, options: Arguments) -> Subject:
    guessed = {name: value for name, value in options.items() if value is not ANY}
    return subject._replace(first=subject.first.with_options(guessed), guessed=subject.guessed.union(guessed))


def with_record(subject: Subject, option: Parameter, name: str, cls: Class) -> Subject:
    """The option becomes an instance of `cls`, which the file calls `name`. Its fields become options."""
    bases = (base.node for base in reversed(cls.mro) if type(base) is Class and base.node)
    declared = {each.name: each for node in bases for each in parameters.fields_of(node)}
    has_constructor = cls.node and any(getattr(each, "name", "") == "__init__" for each in cls.node.body)
    listed = _options(cls) if has_constructor else declared.values()
    # A negative size is there to be replaced.
    unset = [each for each in listed if each.is_required or (each.default == -1 and "int" in each.annotation)]
    # A validator that we do not run may refuse other values.
    text = text_of(cls.module.source, cls.node) if cls.node else ""
    validated = " ".join(re.findall(r"def validate\w*\(.*((?:\n(?: {8}.*)?)*)", text))
    read = (
        each
        for each in listed
        if each in unset
        or (re.search(rf"\.{each.name}\b", subject.text) and not re.search(rf"\.{each.name}\b", validated))
    )
    fields = [each._replace(name=f"{option.name}.{each.name}") for each in read]
    values = {f"{option.name}.{each.name}": parameters.guess(each, subject.text) for each in unset}
    others = {key: value for key, value in subject.first.options.items() if key != option.name}
    records = {**subject.first.records, option.name: name}
    return subject._replace(
        first=subject.first._replace(options=others | values, records=records),
        options=[*(each for each in subject.options if each is not option), *fields],
        guessed=subject.guessed - {option.name} | values.keys(),
    )


def with_parts(subject: Subject, name: str, whole: Parts, parts: list[Parameter]) -> Subject:
    first = subject.first.with_inputs({name: whole, **_unknown(parts)})
    return subject._replace(first=first, inputs=[*subject.inputs, *parts])


def is_factory(text: str) -> bool:
    """Whether all that a function returns is a `Sequential`."""
    returned = re.findall(r"(?m)^ +return (.*)", text)
    return bool(returned) and all(re.match(r"(torch\.)?(nn\.)?Sequential\(", each) for each in returned)


def of_factory(source: Source, node: Definition) -> Subject:
    """A function that builds a `Sequential` stands for a class."""
    text, options = text_of(source, node), parameters.parameters_of(node, is_method=False)
    required = {each.name: parameters.guess(each, text) for each in options if each.is_required}
    first = Trial(node.name, "forward", required, _unknown(_SEQUENTIAL_INPUTS))
    return Subject(first, options, _SEQUENTIAL_INPUTS, text, "", frozenset(required))


def _unknown(inputs: list[Parameter]) -> dict[str, object]:
    return {each.name: ANY for each in inputs if each.default is MISSING}


def _definitions(cls: Class, name: str) -> Iterator[tuple[Source, Definition]]:
    for base in cls.mro:
        if type(base) is Class and base.node:
            found = [
                each for each in base.node.body if isinstance(each, ast.FunctionDef) and each.name == name
            ]
            yield from ((base.module.source, member) for member in found[-1:])


def _options(cls: Class) -> list[Parameter]:
    """A constructor that hands its `**kwargs` on to its base also has the base's other options."""
    options: dict[str, Parameter] = {}
    passed: set[str | None] = set()
    filled = 0
    for _, node in _definitions(cls, "__init__"):
        inherited = parameters.parameters_of(node, is_method=True)[filled:]
        options |= {each.name: each for each in inherited if each.name not in {*options, *passed}}
        call = _call_of_base(node) if node.args.kwarg else None
        if call is None and (options or not (node.args.vararg or node.args.kwarg)):
            break
        if call:
            passed.update(each.arg for each in call.keywords)
            filled = sum(not isinstance(each, ast.Starred) for each in call.args)
    return list(options.values())


def _call_of_base(constructor: Definition) -> ast.Call | None:
    """The call of `super().__init__` that is given `**kwargs`."""
    for statement in constructor.body:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "__init__")) as call):
                return call if any(each.arg is None for each in call.keywords) else None
    return None


def _record(f: Frame, option: Parameter, text: str) -> tuple[str, list[Parameter]]:
    """The class and the fields of an argument that is a config."""
    name = option.annotation.strip("'")
    cls = next((cls for cls in f.ctx.classes.values() if cls.name == name), None)
    if cls and cls.node and "__dataclass_fields__" in cls.cells and not cls.bases:
        return name, list(parameters.fields_of(cls.node))
    if option.annotation and not name.endswith(("Namespace", "Any")):
        return "", []
    is_record = parameters.fields_read(option.name, text) or re.fullmatch(_CONFIG, option.name)
    fields = parameters.fields_read(option.name, _with_parts(f, text)) if is_record else []
    return "", [Parameter(field, "", MISSING) for field in fields]


def _with_parts(f: Frame, text: str) -> str:
    """With the code of the classes that it builds, and that those build, since a config is handed on."""
    texts, others = [text], {each.name: each for each in f.ctx.classes.values()}
    for code in texts:
        parts = (others.pop(name) for name in re.findall(r"\b([A-Z]\w*)\(", code) if name in others)
        texts += (text_of(each.module.source, each.node) for each in parts if each.node)
    return "\n".join(texts)


def _stated_arguments(f: Frame, cls: Class, names: list[str]) -> dict[str, object]:
    """The literals and classes in the file's own first call of a class, such as a factory's."""
    if f.source.text.count(f"{cls.name}(") < 2:
        return {}
    call = f.source.derive(_calls, None).get(cls.name)
    given = (
        {**dict(zip(names, call.args)), **{each.arg or "": each.value for each in call.keywords}}
        if call
        else {}
    )
    classes = {other.name for other in f.ctx.classes.values()}
    values = {
        name: Code(syntax.dotted_name(node))
        if syntax.dotted_name(node) in classes and type(node) is ast.Name
        else parameters.literal(node)
        for name, node in given.items()
    }
    # A plain size is left to be made up, since the other arguments of that call may not be literals.
    all_known = ANY not in values.values()
    return {
        name: value
        for name, value in values.items()
        if value is not ANY and (all_known or type(value) is not int)
    }


def _calls(source: Source, _: object) -> dict[str, ast.Call]:
    """The first call of each name that is returned or assigned as it is."""
    calls: dict[str, ast.Call] = {}
    pending = list(reversed(source.tree.body))
    while pending:
        node = pending.pop()
        pending += reversed(getattr(node, "body", ()))
        call = getattr(node, "value", None)
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
            calls.setdefault(call.func.id, call)
    return calls
