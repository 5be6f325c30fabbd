"""Shows an observer what the launches of other scripts do in the checked file, as in a model's file."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice, zip_longest

from shapecheck import limits
from shapecheck.checker.launches import stated
from shapecheck.checker.launches.documents import Documents
from shapecheck.checker.launches.runs import Runner
from shapecheck.checker.project import Project
from shapecheck.findings import CannotCheck
from shapecheck.interpreter.context import Context
from shapecheck.interpreter.frames import span_of
from shapecheck.scenario import Reach, Scenario
from shapecheck.source.finder import Finder
from shapecheck.source.source import Source

_TRAINS = re.compile(r"train|^main|^run")


def observe_launches(
    project: Project, ctx: Context, preview: Callable[[Context], None], *, thorough: bool
) -> None:
    """The first launch that reaches the file is enough, unless `thorough`.

    A launch that was run for another file is run again only if it has something to add here.
    `preview` is called before the first.
    """
    # Its names are evaluated one by one, each from a tree of its own.
    if ctx.finder.own_package or ctx.finder.is_in_large_package(ctx.source.path):
        return
    steps = limits.THOROUGH_REACHING_STEPS if thorough else limits.REACHING_STEPS
    seen: set[object] = set()
    for place, (script, scenario) in enumerate(_launches(project, ctx)):
        if not place:
            preview(ctx)
        allowed = min(steps, limits.REACHING_STEPS // (2 if seen else 1))
        if allowed < limits.LEAST_RUN_STEPS or (seen and not thorough):
            return
        reach = project.reaches.get((script.path, scenario))
        if (
            reach is None
            or reach.is_cut_short(allowed)
            or not reach.places.get(ctx.source.path, seen) <= seen
        ):
            trace = Runner(ctx, allowed).run(scenario, script, observed=True).trace
            reach = project.reaches[script.path, scenario] = Reach(trace.steps, allowed, {})
            for node, source in trace.ops.items():
                places = reach.places.setdefault(source.path, set())
                places.update({(span_of(node), False), (span_of(node), node in trace.exact_ops)})
        steps -= max(min(reach.steps, allowed), limits.LEAST_RUN_STEPS)
        seen |= reach.places.get(ctx.source.path, set())


def _launches(project: Project, ctx: Context) -> Iterator[tuple[Source, Scenario]]:
    """Alternates among the scripts."""
    each = (
        [(script, scenario) for scenario in _scenarios(project, ctx, script)]
        for script in _scripts(project, ctx)
    )
    return filter(None, chain.from_iterable(zip_longest(*each)))


def _scenarios(project: Project, ctx: Context, script: Source) -> list[Scenario]:
    if project.runs is not None:
        return [launch.scenario for launch in project.runs if launch.script == script.path] or [Scenario()]
    commands = stated.documented(Documents(Finder(project, script.path), ctx.also_read))
    distinct = {stated.settings_of(Scenario()): Scenario()}
    for launch in stated.by_novelty(commands):
        distinct.setdefault(stated.settings_of(launch.scenario), launch.scenario)
    return list(distinct.values())


def _scripts(project: Project, ctx: Context) -> list[Source]:
    """The scripts that are likeliest to run code of the checked file."""
    module = ctx.finder.module_name.rpartition(".")[2]
    given = [launch.script for launch in project.runs or ()]
    ranks = {}
    for path in [*given, *islice(ctx.finder.python_files(ctx.finder.root), limits.SCRIPT_FILES)]:
        name, source = os.path.basename(path), project.source(path)
        if source and path != ctx.source.path and not name.startswith("test_"):
            imports = f"{module} import" in source.text or f"import {module}" in source.text
            signs = path in given, bool(_TRAINS.search(name)), imports
            if any(signs) and "import" in source.text:
                ranks[source] = signs, -path.count(os.sep), len(source.text)
    likeliest = sorted(ranks, key=ranks.__getitem__, reverse=True)
    return list(islice(filter(_parses, likeliest), limits.REACHING_SCRIPTS))


def _parses(source: Source) -> bool:
    try:
        return bool(source.tree.body)
    except CannotCheck:
        return False
