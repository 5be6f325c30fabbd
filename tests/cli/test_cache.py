"""The cache changes how long a check takes, and nothing else."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from shapecheck.checker.project import Project
from shapecheck.checker.settings import Settings
from shapecheck.cli.checking import Checker

MAIN = "import torch\nfrom net import head\nhead(torch.ones(5))\n"
NET = "import torch\nhead = torch.nn.Linear({}, 2)\n"
FOUND = [("main.py", 3)]
PLACES = ("a.py", "b.py", "c.py", "d.py", "b/__init__.py", "c/__init__.py", "src/d.py")


def random_statement(rng):
    other, size, name = rng.choice("abcd"), rng.choice((3, 4)), rng.choice(("width", "make", "Net"))
    return rng.choice(
        [
            f"width = {size}",
            f"from {other} import {name}",
            f"from {other} import *",
            f"import {other}\nwidth = {other}.width + 1",
            f"def make():\n    return torch.ones({rng.choice((size, 'width'))})",
            f"class Net(torch.nn.Linear):\n    def __init__(self):\n        super().__init__({size}, 2)",
            f"def use():\n    return make() + torch.ones({size})",
            f"def broken():\n    return torch.ones(3) + torch.ones({size})",
            f"import {other}\n{other}.broken()",
            f"torch.ones(width) + torch.ones({size})",
            f"torch.set_default_dtype(torch.float{size * 32 - 64})",
            "torch.ones(2) @ torch.ones(2, dtype=torch.float32)",
            "Net()(make())",
            "# a comment\n",
            "__all__ = ['make']",
        ]
    )


def edit(rng, root, files):
    path, action = rng.choice(PLACES), rng.random()
    if path not in files:
        moved = rng.choice(sorted(files)) if files and action < 0.5 else None
        files[path] = files.pop(moved, None) or ["import torch", *(random_statement(rng) for _ in range(6))]
    elif action < 0.1:
        del files[path]
    elif action < 0.15:
        files[path].append("def (")
    else:
        place = rng.randrange(len(files[path]))
        files[path][place : place + rng.randrange(2)] = [random_statement(rng)]
        files[path] = [line for line in files[path] if line != "def ("]
    for name in PLACES:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).unlink(missing_ok=True)
        if name in files:
            (root / name).write_text("\n".join(files[name]) + "\n")


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_renames_and_deletions(folder, seed):
    rng, files, search_path = random.Random(seed), {}, Settings(str(folder.root)).import_path()

    def results(cache):
        checker = Checker(Project(search_path), cache)
        return sorted(map(repr, checker.check_all([str(folder.root / name) for name in files])))

    found_any = False
    for _ in range(40):
        edit(rng, folder.root, files)
        expected = results(None)
        assert results(str(folder.root / ".cache")) == expected, files
        found_any |= "tensor-" in str(expected)
    assert found_any


@pytest.fixture
def project(folder):
    folder.write("main.py", MAIN)
    folder.write("net.py", NET.format(4))
    return folder


def entries(project):
    return list((project.root / ".shapecheck_cache").glob("*.json"))


def test_a_second_run_evaluates_nothing(project):
    assert project.errors(".") == FOUND
    again = project.run("check", ".", python=("-X", "importtime"))
    assert "main.py:3: error" in again.stdout
    assert "shapecheck.checker.entry_points" not in again.stderr


def test_an_edit_that_keeps_the_size_and_time_is_seen(project):
    assert project.errors(".") == FOUND
    before = (project.root / "net.py").stat()
    project.write("net.py", NET.format(5))
    os.utime(project.root / "net.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.errors(".") == []


def test_an_upgraded_library_and_changed_settings_are_seen(folder):
    folder.write("main.py", MAIN)
    for site, width in ("old", 4), ("new", 5):
        folder.write(f"{site}/site-packages/net.py", NET.format(width))

    def errors_with(site):
        folder.write("pyproject.toml", f"[tool.shapecheck]\nsearch-path = ['{site}/site-packages']")
        return folder.errors("main.py")

    assert errors_with("old") == FOUND
    assert errors_with("new") == []
    folder.write("new/site-packages/net.py", NET.format(6))
    assert errors_with("new") == FOUND


def test_another_version_of_ours_misses(project, monkeypatch):
    path, search_path = str(project.root / "main.py"), Settings(os.sep).import_path()
    Checker(Project(search_path), str(project.root / ".cache")).check(path)
    assert Checker(Project(search_path), str(project.root / ".cache")).cache.lookup(path)
    monkeypatch.setattr("shapecheck.checker.cache.__version__", "999")
    assert Checker(Project(search_path), str(project.root / ".cache")).cache.lookup(path) is None


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data.replace(b"[[3,", b"[[1,")],
    ids=["empty", "cut short", "changed"],
)
def test_a_damaged_entry_is_a_miss(project, damage):
    project.errors(".")
    stored = {entry: entry.read_bytes() for entry in entries(project)}
    assert any(damage(data) != data for data in stored.values())
    for entry, data in stored.items():
        entry.write_bytes(damage(data))
        entry.with_suffix(".json.1").write_bytes(b"left by a run that was killed")
    assert project.errors(".") == FOUND
    assert {entry: entry.read_bytes() for entry in stored}.keys() == set(entries(project))


def test_a_cache_that_cannot_be_written_is_done_without(project):
    project.write(".shapecheck_cache", "a file where the folder would be")
    assert project.errors(".") == FOUND


def test_runs_at_once_agree_and_keep_the_order_of_the_files(folder):
    folder.write("net.py", NET.format(4))
    names = [f"main{n:02}.py" for n in range(30)]
    for name in names:
        # Enough text for the workers to be started.
        folder.write(name, MAIN + "# padding\n" * 1000)
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: folder.errors("."), range(3)))
    assert runs == [[(name, 3) for name in names]] * 3
    assert folder.errors(".") == runs[0]
