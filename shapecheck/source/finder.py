"""Finds the file behind an import, as Python would, without running anything."""

from __future__ import annotations

import ast
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, islice
from typing import NamedTuple, TypeVar

from shapecheck import limits
from shapecheck.findings import CannotCheck
from shapecheck.source.source import Source, imported_names
from shapecheck.source.stubs import (
    MANIFEST,
    OWN_STUBS,
    Library,
    Manifest,
    closest,
    own_library,
    read_manifest,
    validate_stub,
)
from shapecheck.source.workspace import Workspace

_Read = TypeVar("_Read")
# The folder, inside an installed package, in which it may ship stubs for itself.
_SHIPPED_STUBS = "shapecheck_stubs"
_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")


class Location(NamedTuple):
    """`path` is None for a namespace package or a compiled module; `folders` hold a package's modules."""

    path: str | None
    folders: tuple[str, ...] = ()


class Finder:
    """Imports as seen from one file. `listed` collects the folders whose contents the answers depend on."""

    def __init__(self, workspace: Workspace, path: str) -> None:
        self.workspace = workspace
        self.path = path
        self.listed: set[str] = set()
        # The stubs and manifests that were read and are not ours, each with what is wrong with it, or None.
        self.stub_files: dict[str, CannotCheck | None] = {}
        # Modules that stay what they are, however `sys.path` changes.
        self.imported: set[str] = set()
        self._found: dict[str, Location | None] = {}
        self._libraries: dict[str, bool] = {}
        self._large: dict[str, bool] = {}
        self._stubbed: dict[str, Library] = {}
        self.own_package = workspace.installed_package(path)
        folder, file = os.path.split(path)
        parts = [] if file == "__init__.py" else [os.path.splitext(file)[0]]
        top = folder
        while "__init__.py" in self.listing(top) and top != os.path.dirname(top):
            top, package = os.path.split(top)
            parts.insert(0, package)
        self.module_name = ".".join(parts)
        self.root, *others = self._project_roots(top)
        self.own_roots = tuple(dict.fromkeys([top, self.root, *others]))
        # A script inside a package may be run directly, and then it sees its siblings.
        self.roots = tuple(dict.fromkeys([*self.own_roots, *workspace.search_path, folder]))
        # What the program has put at the start and the end of `sys.path`. None stands for an unknown entry.
        self._prepended: Sequence[str | None] = ()
        self._appended: Sequence[str | None] = ()
        self._takes_first_reading = False

    def listing(self, folder: str) -> frozenset[str]:
        self.listed.add(folder)
        return self.workspace.listing(folder)

    def afresh(self) -> Finder:
        """A finder with the same roots and an empty cache, which serves any file of the folder."""
        other = object.__new__(Finder)
        vars(other).update(
            vars(self), listed=set(), _found={}, _stubbed={}, stub_files={}, _takes_first_reading=True
        )
        return other

    def _project_roots(self, folder: str) -> Iterator[str]:
        above = [folder]
        while os.path.dirname(above[-1]) != above[-1]:
            above.append(os.path.dirname(above[-1]))
        for candidate in above:
            if any(os.path.exists(os.path.join(candidate, marker)) for marker in _PROJECT_MARKERS):
                break
        else:
            candidate = os.getcwd() if os.getcwd() in above else folder
        yield candidate
        if "src" in self.listing(candidate):
            yield os.path.join(candidate, "src")

    def find(self, name: str) -> Location | None:
        """`name` is dotted. It may start with a folder and a NUL, for an import relative to that folder."""
        if name not in self._found:
            self._found[name] = self._find(name)
        return self._found[name]

    def set_sys_path(self, prepended: Sequence[str | None], appended: Sequence[str | None]) -> None:
        if (prepended, appended) != (self._prepended, self._appended):
            self._prepended, self._appended = prepended, appended
            imported = {name.partition(".")[0] for name in self._found if name in self.imported}
            self._found = {name: at for name, at in self._found.items() if name.partition(".")[0] in imported}

    def exists(self, name: str) -> bool:
        package = name.partition(".")[0]
        return "\0" in name or package in sys.stdlib_module_names or self.find(package) is not None

    def missing_packages(self, statements: Sequence[ast.stmt]) -> list[str]:
        """The packages that these statements import, and that we would read but cannot find."""
        names = [alias.name for node in statements if type(node) is ast.Import for alias in node.names]
        names += (node.module or "" for node in statements if type(node) is ast.ImportFrom and not node.level)
        packages = {name.partition(".")[0] for name in names}
        wanted = (package for package in packages if package == "torch" or not self.is_unread(package))
        return sorted(package for package in wanted if not self.exists(package))

    def _find(self, name: str) -> Location | None:
        folder, anchored, dotted = name.rpartition("\0")
        if anchored and dotted and "." not in dotted:
            return self._in_folders(dotted, (folder,))
        if anchored and not dotted:
            return self._in_folders(os.path.basename(folder), (os.path.dirname(folder),))
        parent, _, last = dotted.rpartition(".")
        if parent or anchored:
            package = self.find(folder + anchored + parent)
            found = package and self._in_folders(last, package.folders)
            if not found and package and package.path and self.is_library(package.path) and "." not in parent:
                # The project's own `datasets/` has no `__init__.py`, and runs where no library hides it.
                folders = (
                    os.path.join(root, parent) for root in (*self.own_roots, os.path.dirname(self.path))
                )
                return self._in_folders(last, tuple(folders))
            return found or (self._editable(name) if package and not package.path else None)
        if name in sys.stdlib_module_names:
            own = None if name in sys.builtin_module_names else self._in_folders(name, self.own_roots[:1])
            return own if own and own.path else None
        return self._top_level(name) or self._editable(name)

    def _top_level(self, name: str) -> Location | None:
        """Unknown, like a compiled module, if the answer depends on how the file is started."""
        if self._takes_first_reading:
            return self._in_folders(name, self.roots)
        folder = os.path.dirname(self.path)
        readings = [
            (*(root for root in self.own_roots if root != folder), *self.roots),
            (folder, *self.roots),
        ]
        if len({self._in_folders(name, roots) for roots in readings}) > 1:
            readings = list(compress(readings, self._ways_to_start()))
        found = {
            self._in_folders(name, _absolute((*self._prepended, *roots, *self._appended), cwd))
            for roots in readings
            for cwd in (folder, self.root)
        } - {None}
        # A program that adds its own folder means its own module, and runs where no library hides that.
        appended = _absolute(self._appended, self.root)
        if appended and all(at and at.path and self.is_library(at.path) for at in found):
            own = self._in_folders(name, appended)
            found = {own} if own and own.path and not self.is_library(own.path) else found
        if len(found) > 1 or (None in self._prepended and self._has_namesakes(name, found)):
            return Location(None)
        return next(iter(found), None)

    def _ways_to_start(self) -> tuple[bool, bool]:
        """Whether the file may run as a module, and as a script. Its other imports may rule one out."""
        source, folder = self.workspace.source(self.path), os.path.dirname(self.path)
        imported = source.derive(imported_names, None) if source else []
        above = tuple(root for root in self.own_roots if root != folder)
        is_module, is_script = any("\0" in name for name in imported), False
        for package in {name.partition(".")[0] for name in imported if "\0" not in name}:
            sibling, outer = self._in_folders(package, (folder,)), self._in_folders(package, above)
            is_script |= bool(sibling and sibling.path and not outer and not self._is_installed(package))
            is_module |= bool(outer and outer.folders and self.path.startswith(outer.folders[0] + os.sep))
        return is_module or not is_script, is_script or not is_module

    def _is_installed(self, package: str) -> bool:
        return self._in_folders(package, self.workspace.search_path) is not None

    def _has_namesakes(self, name: str, found: set[Location | None]) -> bool:
        """Whether the project has another module of this name, which an unknown entry could lead to."""
        if not any(at and at.path and not self.is_library(at.path) for at in found):
            return False
        folders = {os.path.dirname(path) for path in self.python_files(self.root)}
        outside_packages = (folder for folder in folders if "__init__.py" not in self.listing(folder))
        return any(
            at and at.path and at not in found
            for at in (self._in_folders(name, (folder,)) for folder in outside_packages)
        )

    def python_files(self, folder: str, depth: int = 6) -> Iterator[str]:
        listing = self.listing(folder)
        if "pyvenv.cfg" in listing or not depth:
            return
        for name in sorted(listing):
            if name.endswith(".py"):
                yield os.path.join(folder, name)
            elif name.isidentifier() and name != "node_modules":
                yield from self.python_files(os.path.join(folder, name), depth - 1)

    def is_in_large_package(self, path: str) -> bool:
        package, folder = None, os.path.dirname(path)
        while "__init__.py" in self.listing(folder) and folder != os.path.dirname(folder):
            package, folder = folder, os.path.dirname(folder)
        if package and package not in self._large:
            files = islice(self.python_files(package), limits.LARGE_PACKAGE, None)
            self._large[package] = next(files, None) is not None
        return bool(package and self._large[package])

    def project_files(self, word: str, read: set[str]) -> Iterator[Source]:
        """The project's files that hold a word. Adds the files searched to `read`."""
        for path in islice(self.python_files(self.root), limits.REGISTRY_FILES):
            read.add(path)
            source = self.workspace.source(path)
            if source and word in source.text:
                yield source

    def project_mentions(self, words: Sequence[str], read: set[str]) -> bool:
        return any(word in source.text for source in self.project_files("", read) for word in words)

    def _in_folders(self, name: str, folders: tuple[str, ...]) -> Location | None:
        portions = []
        for folder in folders:
            listing, path = self.listing(folder), os.path.join(folder, name)
            if name in listing and "__init__.py" in self.listing(path):
                return Location(os.path.join(path, "__init__.py"), (path,))
            if f"{name}.py" in listing:
                return Location(f"{path}.py")
            if name in listing and self.listing(path):
                portions.append(path)
        if portions:
            return Location(None, tuple(portions))
        return Location(None) if any(f"{name}.so" in self.listing(folder) for folder in folders) else None

    def _editable(self, name: str) -> Location | None:
        """setuptools installs some editable projects as an import hook, which holds a table of paths."""
        for folder in self.workspace.search_path:
            for file in sorted(file for file in self.listing(folder) if file.startswith("__editable___")):
                source = self.workspace.source(os.path.join(folder, file))
                table = source.derive(_editable_table, None) if source else {}
                if path := table.get(name):
                    return self._in_folders(os.path.basename(path), (os.path.dirname(path),))
                if any(listed.startswith(f"{name}.") for listed in table):
                    # A namespace package with no folder. The hook's own path stands in for one.
                    return Location(None, (os.path.join(folder, file),))
        return None

    def library(self, package: str) -> Library:
        """The project's own stubs come first, then ours, and then those that the package ships."""
        if package not in self._stubbed:
            own = own_library(package)
            installed = (
                None
                if own.root or package in sys.stdlib_module_names
                else self._in_folders(package, self.workspace.search_path)
            )
            shipped = [
                os.path.join(folder, _SHIPPED_STUBS)
                for folder in (installed.folders if installed else ())
                if _SHIPPED_STUBS in self.listing(folder)
            ]
            roots = (
                root for root in (*self.workspace.stub_path, *shipped) if self._in_folders(package, (root,))
            )
            root = next(roots, None)
            self._stubbed[package] = (
                Library(root, self._manifest(os.path.join(root, package))) if root else own
            )
        return self._stubbed[package]

    def _manifest(self, folder: str) -> Manifest:
        has_one = MANIFEST in self.listing(folder)
        return (has_one and self._read_stub_file(os.path.join(folder, MANIFEST), read_manifest)) or Manifest()

    def stub(self, module: str) -> Location | None:
        """The stub of a module, by its dotted name. A broken one counts as none."""
        root = self.library(module.partition(".")[0]).root
        location = self.find(f"{root}\0{module}") if root else None
        if root == OWN_STUBS or not (location and location.path):
            return location
        if location.path not in self.stub_files:
            self._read_stub_file(location.path, validate_stub)
        return None if self.stub_files[location.path] else location

    def _read_stub_file(self, path: str, reader: Callable[[Source, object], _Read]) -> _Read | None:
        self.stub_files[path] = None
        try:
            return self.workspace.read(path).derive(reader, None)
        except CannotCheck as problem:
            self.stub_files[path] = problem
            return None

    def is_unread(self, name: str) -> bool:
        """Whether a module's source is skipped: stubs and rules replace it, or it never affects a shape."""
        package = name.partition(".")[0]
        root, manifest = self.library(package)
        return not closest(name, manifest.follow) and bool(root or package in manifest.unread)

    def is_library(self, path: str) -> bool:
        if path not in self._libraries:
            self._libraries[path] = self.workspace.installed_package(path) not in (None, self.own_package)
        return self._libraries[path]

    def depends_on_torch(self, package: str, location: Location) -> bool:
        """False only for an installed distribution that declares no need of torch."""
        site = os.path.dirname(location.folders[0] if location.folders else location.path or "")
        if site not in self.workspace.search_path:
            return True
        self.listed.add(site)
        return self.workspace.requires_torch(site, package.lower())


def _editable_table(source: Source, _: object) -> dict[str, str]:
    table = re.search(r"^MAPPING\b.*?= (\{.*\})$", source.text, re.MULTILINE)
    return dict(ast.literal_eval(table[1])) if table else {}


def _absolute(entries: Sequence[str | None], cwd: str) -> tuple[str, ...]:
    known = (entry for entry in entries if entry is not None)
    return tuple(dict.fromkeys(os.path.normpath(os.path.join(cwd, entry)) for entry in known))
