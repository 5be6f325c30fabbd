"""Whether a file can have anything to do with tensors. Most cannot, and are skipped."""

from __future__ import annotations

from binascii import crc32
from collections.abc import Iterator
from itertools import chain

from shapecheck import limits
from shapecheck.source.finder import Finder
from shapecheck.source.source import Source, imported_names
from shapecheck.source.stubs import OWN_STUBS

# A file may handle tensors that it is given, without importing torch. The names of their methods give that
# away.
_WORDS = ("torch", "shapecheck", "jaxtyping", "einops", ".unsqueeze(", ".permute(", ".cuda(", ".topk(")


def may_handle_tensors(source: Source, finder: Finder, read: set[str]) -> bool:
    """Adds the files that the answer depends on to `read`."""
    if source.derive(_names_torch, None):
        return True
    # Files with the same roots share what they find.
    workspace, key = finder.workspace, (finder.roots, finder.own_package)
    if key not in workspace.imports:
        workspace.imports[key] = finder.afresh(), {}
    probe, imports = workspace.imports[key]
    frontier, reaches = [source], False
    for _ in range(limits.IMPORT_HOPS):
        for each in frontier:
            if each.path not in imports:
                imports[each.path] = list(dict.fromkeys(_find_imports(each, probe)))
        imported = dict.fromkeys(chain.from_iterable(imports[each.path] for each in frontier))
        paths = [path for path in imported if path not in read][
            : max(limits.IMPORT_FILTER_FILES - len(read), 0)
        ]
        read.update(paths)
        frontier = [found for path in paths if (found := workspace.source(path))]
        reaches = any(each.derive(_names_torch, None) for each in frontier)
        if reaches or len(read) >= limits.IMPORT_FILTER_FILES:
            break
    finder.listed |= probe.listed
    return reaches


def import_digest(source: Source, _: object) -> int:
    """A digest of all that `may_handle_tensors` reads in a file."""
    facts = source.derive(_names_torch, None), source.derive(imported_names, None)
    return crc32(ascii(facts).encode())


def _names_torch(source: Source, _: object) -> bool:
    return any(word in source.text for word in _WORDS)


def _find_imports(source: Source, finder: Finder) -> Iterator[str]:
    for name in source.derive(imported_names, None):
        package = name.partition(".")[0]
        root = "" if "\0" in name else finder.library(package).root
        # Tensors may come from a stub that the project or a package supplies.
        is_described = root not in ("", OWN_STUBS)
        location = finder.find(f"{root}\0{name}" if is_described else name)
        if location and location.path:
            top = None if is_described or "\0" in name else finder.find(package)
            unread = (
                top
                and finder.is_library(location.path)
                and (finder.is_unread(name) or not finder.depends_on_torch(package, top))
            )
            if not unread:
                yield location.path
