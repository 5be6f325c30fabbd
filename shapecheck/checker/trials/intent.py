"""What a project shows of how its code is meant to be run. This only keeps a scenario from being reported."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from shapecheck.checker.trials.callers import is_library, may_give_gpu_tensors
from shapecheck.checker.trials.parameters import text_of
from shapecheck.checker.trials.subjects import Subject
from shapecheck.interpreter.frames import Frame
from shapecheck.interpreter.values import Class
from shapecheck.paths import is_inside
from shapecheck.source import syntax
from shapecheck.source.source import Source

_HOST_LIBRARIES = re.compile(
    r"\b(np|numpy|cv2|Image|plt)\.(?!prod|pi|nan|sqrt|log|inf|ceil|floor)|\.numpy\(\)"
)
_MEDIA = re.compile(r"librosa|soundfile|cv2|PIL|skimage|scipy")
_DATA_CODE = re.compile(r"__getitem__|Dataset\b|collate")
_MODEL_CODE = re.compile(r"def (forward|\w*loss\w*)\(")
_RUNS_ON_GPU = re.compile(r"(?s)\.(cuda\(|to\([\w.=]*device).*= (self\.)?(model|net)\w*\(")
_DATA_NAMES = re.compile(
    r"collate|transform(?!er)|augment|load|process|dataset|sampler|^test|setup|read|save", re.I
)
_DATA_MODULES = re.compile(r"\bdata(sets?)?\.")
_READS_DEVICE = re.compile(r"(?<!self)(?<!torch)(?<!args)(?<!opt)\.device\b")
_DIFFERENTIATED_NAMES = re.compile(r"loss|dist|similar|norm|atten|penalty|diverg|entropy|score")
_MOVES_IF_ASKED = re.compile(r"if [\w.]*cuda:\n\s+(\w+) = \1\.cuda\(\)")
_OFFERS_CPU = re.compile(r"""else (torch\.device\()?["']cpu|["']--(no.|use.)?cuda["']""")
_STRAY_CUDAS = 3
_MOVERS = frozenset(("to", "cuda", "_apply"))


class Entry(NamedTuple):
    """A function of the checked file, or a method of the class `cls`."""

    node: ast.FunctionDef
    cls: Class | None
    text: str
    class_text: str

    @property
    def title(self) -> str:
        return f"{self.cls.name}.{self.node.name}" if self.cls else self.node.name

    @property
    def in_module(self) -> bool:
        return bool(self.cls and self.cls.hooks)

    @property
    def names_device(self) -> bool:
        return "device" in (self.class_text or self.text)

    def holds_layer(self, name: str) -> bool:
        """Whether a module's member, which is called, is one that it stores, and so not a method."""
        return self.in_module and f"self.{name} = " in self.class_text


class Entries:
    """The functions and methods of the checked file."""

    def __init__(self, top: Frame, called: set[ast.AST]) -> None:
        self.top = top
        self.called = called
        self.all = list(self._entries())

    def _entries(self) -> Iterator[Entry]:
        for node in syntax.statements(self.top.source.tree.body):
            cls = self.top.ctx.classes.get(node) if isinstance(node, ast.ClassDef) else None
            around = text_of(self.top.source, node) if cls else ""
            for member in cls.node.body if cls and cls.node else [node]:
                if isinstance(member, ast.FunctionDef) and member.name != "__init__":
                    yield Entry(member, cls, text_of(self.top.source, member), around)

    def callers(self, entry: Entry) -> list[Entry]:
        name = entry.node.name
        if name in ("forward", "__call__"):
            return []
        return [
            other
            for other in self.all
            if other is not entry and name in other.text and re.search(rf"\b{name}\b", other.text)
        ]

    def is_test(self, entry: Entry) -> bool:
        """A test is run only as it is written."""
        return entry.node.name.startswith("test_") and "test" in self.top.ctx.finder.module_name

    def has_only_its_own_calls(self, target: Class | Entry) -> bool:
        """A script that nothing imports, and that runs this code itself, shows every way that it is run."""
        return self.top.source.path.endswith(".py") and self._is_run_only_here(target)

    def stays_on_cpu(self, target: Class | Entry) -> bool:
        """Whether a script, a notebook or an application that names no GPU is what runs it."""
        ctx = self.top.ctx
        if "cuda" in self.top.source.text:
            return False
        is_application = is_imported(self.top) and not is_library(self.top)
        return self._is_run_only_here(target) or (
            is_application and not ctx.finder.project_mentions(("cuda", "device", "gpu"), ctx.also_read)
        )

    def _is_run_only_here(self, target: Class | Entry) -> bool:
        own = [target] if isinstance(target, Entry) else [entry for entry in self.all if entry.cls is target]
        return any(entry.node in self.called for entry in own) and not is_imported(self.top)

    def may_be_on_gpu(self, entry: Entry) -> bool:
        """Code that prepares data stays on the CPU, and so does what only such code calls."""
        if entry.cls and entry.in_module:
            return not moves_itself(entry.cls) and not self._only_helps_to_build(entry)
        callers = [caller for caller in self.callers(entry) if not entry.cls or caller.cls is not entry.cls]
        if any(caller.in_module for caller in callers):
            return True
        return not (self._prepares_data(entry) or (callers and all(map(self._prepares_data, callers))))

    def is_given_gpu_tensors(self, entry: Entry) -> bool:
        """What `may_be_on_gpu` leaves open, from the project's other files."""
        if entry.in_module:
            return True
        # A class that moves what it needs is given tensors on the CPU.
        if _MOVES_IF_ASKED.search(entry.class_text):
            return False
        ctx, name = self.top.ctx, entry.cls.name if entry.cls else entry.node.name
        if _READS_DEVICE.search(entry.class_text or entry.text):
            return True
        knows_gpu = "Tensor" in entry.text or ctx.finder.project_mentions(("cuda", "device"), ctx.also_read)
        return knows_gpu and may_give_gpu_tensors(self.top, name, is_class=bool(entry.cls))

    def may_be_on_cpu(self, entry: Entry) -> bool:
        """Whether code that names `cuda` is meant for any device. One that names it throughout is not."""
        text = entry.class_text or entry.text
        if "cuda" not in text or re.search(r"is_available|is_cuda", text) or "triton" in self.top.source.text:
            return False
        if _READS_DEVICE.search(text):
            return True
        offers_cpu = (_OFFERS_CPU.search(each.text) for each in _project_files(self.top, "cuda"))
        return entry.in_module and self.top.source.text.count(".cuda(") <= _STRAY_CUDAS and any(offers_cpu)

    def _only_helps_to_build(self, entry: Entry, depth: int = 1) -> bool:
        """A module is moved after its constructor has run."""
        call = f".{entry.node.name}("
        is_called_later = any(
            call in caller.text and not (depth and self._only_helps_to_build(caller, depth - 1))
            for caller in self.callers(entry)
        )
        if entry.node.name == "forward" or is_called_later or f"self{call}" not in entry.class_text:
            return False
        is_private = entry.node.name.startswith("_")
        definition = f"def {entry.node.name}("
        return is_private or all(definition in source.text for source in _project_files(self.top, call))

    def _prepares_data(self, entry: Entry) -> bool:
        if _READS_DEVICE.search(entry.text) or ".cpu()" in entry.text or _RUNS_ON_GPU.search(entry.text):
            return False
        # NumPy is only a means in a function from tensors to tensors.
        gives_tensor = re.search(r"-> (torch\.)?Tensor:|return torch\.", entry.text) and not _MEDIA.search(
            self.top.source.text
        )
        is_host_code = _HOST_LIBRARIES.search(entry.text) and not gives_tensor
        is_named = _DATA_NAMES.search(entry.title) or _DATA_MODULES.search(self.top.ctx.finder.module_name)
        return bool(is_named or is_host_code or _DATA_CODE.search(self._code_around(entry)))

    def _code_around(self, entry: Entry) -> str:
        """A file may hold a model's code beside its dataset's, and then says nothing of one function."""
        if entry.cls:
            return entry.class_text
        if not _MODEL_CODE.search(self.top.source.text):
            return self.top.source.text
        return entry.text + "".join(each.class_text for each in self.callers(entry))


def moves_itself(cls: Class) -> bool:
    """Whether a module has its own way to change devices."""
    own = (base for base in cls.mro if type(base) is Class and not base.module.source.internal)
    return any(_MOVERS & base.cells.keys() for base in own)


def is_a_base(top: Frame, cls: Class) -> bool:
    """A base class may work only as its subclasses complete it."""
    return any(
        re.search(rf"\bclass \w+\([^)]*\b{cls.name}\b", each.text) for each in _project_files(top, cls.name)
    )


def sets_default_device(top: Frame) -> bool:
    setter = re.compile(r"^[^#\n]*\bset_default_(device|tensor_type)\((?!\)|.?torch\.\w+Tensor.?\))", re.M)
    files = _project_files(top, "set_default_")
    package = top.ctx.finder.module_name.partition(".")[0]
    # In a collection of programs, one that sets it says nothing of the others.
    return any(
        setter.search(each.text)
        and (
            is_inside(top.source.path, os.path.dirname(each.path))
            or re.search(rf"\b{re.escape(package)}\b", each.path + each.text)
        )
        for each in files
        if "test" not in os.path.basename(each.path)
    )


def may_move_attribute(top: Frame, name: str) -> bool:
    """Whether any class of the project, or code outside one, replaces an attribute by a moved tensor."""
    moves = re.compile(
        rf"""\.{name} = .*(device|cuda|\.to\(|type_as)|(?<!self)\.{name} = |(buffer|attr)\(.*["']{name}["']"""
    )
    return any(moves.search(each.text) for each in _project_files(top, name) if f".{name}" in each.text)


def uses_autocast(top: Frame) -> bool:
    return "autocast" in top.source.text or top.ctx.finder.project_mentions(("autocast",), top.ctx.also_read)


def has_short_batches(top: Frame) -> bool:
    loaders = [source.text for source in _project_files(top, "DataLoader(")]
    return bool(loaders) and not any("drop_last" in text for text in loaders)


def is_imported(top: Frame) -> bool:
    """Whether another file of the project may use the checked one."""
    stem = os.path.splitext(os.path.basename(top.source.path))[0]
    others = (source for source in _project_files(top, stem) if source is not top.source)
    return "." in top.ctx.finder.module_name or any(
        re.search(rf"(import|from) .*\b{re.escape(stem)}\b", each.text) for each in others
    )


def is_differentiated(subject: Subject) -> bool:
    stops_gradients = re.search(r"no_grad|inference_mode|\.data\b|\.numpy\(", subject.body)
    trial = subject.first
    return not stops_gradients and bool(trial.cls or _DIFFERENTIATED_NAMES.search(trial.function))


def _project_files(top: Frame, word: str) -> Iterator[Source]:
    return top.ctx.finder.project_files(word, top.ctx.also_read)
