"""The state of checking one file, in parts. It ends with the check, so files cannot affect each other."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sized
from typing import TYPE_CHECKING, Any, NamedTuple

from shapecheck import limits
from shapecheck.findings import Finding
from shapecheck.interpreter.frames import Exit, Frame, Handler, OutOfSteps
from shapecheck.interpreter.haste import Experience, Haste
from shapecheck.interpreter.heap import Heap
from shapecheck.interpreter.path_condition import PathCondition
from shapecheck.interpreter.trace import Trace
from shapecheck.interpreter.values import CLOCK, Class, Dict, External, List, Module, Mutable, Scope, Value
from shapecheck.scenario import Scenario

if TYPE_CHECKING:
    from shapecheck.interpreter.observer import Observer
    from shapecheck.interpreter.protocols import Domain
    from shapecheck.source.finder import Finder
    from shapecheck.source.source import Source


class Budget:
    """The steps that are left. `limits.py` says what a step is."""

    def __init__(self) -> None:
        self.steps = 0
        # For the top levels of all the project's imported modules.
        self.import_steps = limits.FILE_STEPS
        # An entry point that has met no op and no layer is given up when fewer steps than this are left.
        self.probe_limit = 0
        # For calls out of an entry point: what is left, what each entry point gets, and what is left for
        # library models whose sizes are known.
        self.inlining = self.inlining_per_visit = 0
        self.backbone_steps = limits.BACKBONE_STEPS
        # The frame whose call is being followed on a budget, and the budget that each function has overrun.
        self.inlined_from: Frame | None = None
        self.too_costly: dict[ast.AST, int] = {}
        # What each loop has spent on iterations that a summary could have stood for.
        self.unrolled: dict[ast.AST, int] = {}

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OutOfSteps

    def spend_on(self, items: Sized) -> None:
        """For a pass over a container. A short one is part of the step that makes it."""
        if len(items) > limits.MAX_CHOICES:
            self.spend(len(items) // limits.ITEMS_PER_STEP)


class ImportState:
    def __init__(self) -> None:
        # By dotted name and by path.
        self.modules: dict[str, Module | External] = {}
        self.externals: dict[str, Value] = {}
        # The project's modules whose top level is running.
        self.running: list[Module] = []
        # How many statements of lazily evaluated modules are under way.
        self.lazy_depth = 0
        # For each name that is being sought behind star imports, the modules that have been asked.
        self.starred: dict[str, set[Module]] = {}
        # The tables that other modules fill, and the (folder, key) pairs that have been searched for.
        self.registries: dict[Value, Module] = {}
        self.searching: set[tuple[object, Value]] = set()


class Setting(NamedTuple):
    """An int that a line of a config file sets."""

    key: str
    value: int
    path: str
    line: int


class FileState:
    def __init__(self) -> None:
        # The file that each text was read from.
        self.paths: dict[str, str] = {}
        # What the program may have written: paths as it gives them, and names in folders that are not known.
        self.written: set[str] = set()
        self.written_names: set[str] = set()
        self.checkpoint_loads = 0
        # What stands for each global config in code with no caller.
        self.configured: dict[Value, Value] = {}
        # How often it has asked for a value that it may have saved.
        self.loads = 0
        # Why the files that are there, but too large or not text, were not read.
        self.refusals: set[str] = set()
        # By the names that an `OptionInt` knows them by.
        self.settings: dict[str, Setting] = {}
        # For each container in a tree of OmegaConf, its place there.
        self.nodes: dict[Value, Any] = {}


class ControlState:
    """What encloses the running code, and counters that tell what a stretch of code has done."""

    def __init__(self) -> None:
        self.handlers: list[Handler] = []
        # The `finally` blocks and `with` exits.
        self.cleanups: list[Callable[[], Exit | None]] = []
        # The innermost loop in each scope.
        self.loops: dict[Scope, Any] = {}
        # The undecided branches.
        self.forks = 0
        # The error code for the facet that the current condition looked at.
        self.facet_read: str | None = None
        # Operations that we could not be sure of, any of which might raise.
        self.may_raise = 0
        self.opaque_calls = 0
        # Places where Python itself would have raised, and we went on with an unknown.
        self.python_errors = 0
        # Layers built, which tell that a loop's iterations differ.
        self.unroll_signals = 0
        # A digest of the computed keys that were read or added, which tells the same if it grows unevenly.
        self.key_sum = 0
        # The names that an augmented assignment has changed.
        self.counters: set[object] = set()
        # Calls of `backward`, which tell that they do not.
        self.backward_calls = 0
        # Paths that left a loop while another went on in it.
        self.breaks = 0

    def note_key(self, key: object) -> None:
        self.key_sum += hash((key,))


class PendingFinding(NamedTuple):
    """A finding that may yet be withdrawn.

    assumed: the clock of the last condition that it is under.
    cause: the domain's own record of what failed.
    """

    finding: Finding
    assumed: int = 0
    cause: object = None


class ReadSet:
    """What a call consulted: variables outside it, names of attributes, and keys of the path condition."""

    def __init__(self) -> None:
        self.born = CLOCK[0]
        self.variables: set[tuple[Scope, str]] = set()
        self.attributes: set[str] = set()
        self.assumptions: set[object] = set()

    def include(self, inner: ReadSet) -> None:
        self.variables.update(each for each in inner.variables if each[0].born < self.born)
        self.attributes |= inner.attributes
        self.assumptions |= inner.assumptions


class Context:
    def __init__(
        self,
        source: Source,
        finder: Finder,
        domain: Domain,
        observer: Observer | None,
        scenario: Scenario,
        *,
        debug: bool,
    ) -> None:
        self.workspace = finder.workspace
        # Whether a fault of ours is raised, and not reported as a finding.
        self.debug = debug
        self.source = source
        self.finder = finder
        self.observer = observer
        self.scenario = scenario
        self.trace = Trace()
        self.haste = Haste(Experience())
        # The file that the observer is told of.
        self.observed: Source | None = source
        # Which of a check's runs this is, from 0; and in the first, how many have followed it.
        self.order = self.runs = 0
        self.heap = Heap()
        self.knowledge = PathCondition(self.heap)
        self.budget = Budget()
        self.imports = ImportState()
        self.control = ControlState()
        self.files = FileState()
        self.findings: list[PendingFinding] = []
        # The files that the findings depend on, besides the imported ones.
        self.also_read: set[str] = set()
        # The program's global settings, and its assignments to names of packages that we do not read.
        self.settings = Mutable()
        # The live views of each dict.
        self.views: dict[Dict, list[List | Dict]] = {}
        self.classes: dict[ast.ClassDef, Class] = {}
        self.called: set[ast.AST] = set()
        self.read_set: ReadSet | None = None
        # Whether a function is being analysed with unknown arguments, and not from the top level.
        self.without_caller = False
        # The same, or with a caller that we have made up.
        self.is_past_top_level = False
        self.domain = domain
        self.domain_state = domain.start(self)

    def is_library(self, source: Source) -> bool:
        """Whether a file belongs to an installed package, and not to the one being checked."""
        return source.internal or self.finder.is_library(source.path)

    def parts_used(self) -> dict[str, list[int] | None]:
        """For each imported file, the indices of the statements that ran; None stands for all of it."""
        return {
            module.source.path: None if self.is_library(module.source) else module.places_used()
            for module in self.imports.modules.values()
            if type(module) is Module
            and module.source.path.endswith(".py")
            and module.source is not self.source
        }
