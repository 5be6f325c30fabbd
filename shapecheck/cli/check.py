"""`shapecheck check`."""

from __future__ import annotations

from collections.abc import Mapping

from shapecheck.checker.merging import merge_findings
from shapecheck.cli.checking import Checker, Result
from shapecheck.cli.files import files_of
from shapecheck.cli.formats import Totals, format_named
from shapecheck.cli.inputs import Input, open_inputs
from shapecheck.cli.options import CLEAN, COULD_NOT_CHECK, FINDINGS, CannotRun, Options
from shapecheck.cli.terminal import Progress, print_missing
from shapecheck.findings import CannotCheck, Finding

Files = Mapping[str, Input]


def execute(options: Options) -> int:
    if options.coverage and options.output not in ("text", "json"):
        raise CannotRun("--coverage goes with --output text or json")
    finder = options.settings()
    files = {
        file.absolute: file for file in open_inputs(files_of(options.paths, finder, options.tracked), finder)
    }
    results = _check(files, options)
    checked = {path: result for path, result in results.items() if isinstance(result, Result)}
    found = _wanted(files, checked, options)
    if options.write_baseline:
        from shapecheck.cli.recording import write_baselines

        write_baselines({files[path]: found[path] for path in found}, finder.at_start.root)
        found = {path: [finding for finding in found[path] if finding.is_fault] for path in found}
    reported = _merged(files, found)
    output, totals = format_named(options.output), Totals()
    totals.has_baseline = options.write_baseline or (
        not options.no_baseline and any(file.settings.baseline for file in files.values())
    )
    for path, file in files.items():
        refusal = file.refusal or results[path]
        if isinstance(refusal, CannotCheck):
            output.refusal(file, refusal)
            totals.refused += 1
            continue
        for problem in file.skipped_cells:
            output.refusal(file, problem)
        for finding in reported[path]:
            output.finding(file, finding)
        totals.add(file, reported[path])
    missing = [package for result in checked.values() for package in result.missing]
    print_missing(missing)
    totals.lacks_torch = "torch" in missing
    if options.measures_coverage:
        from shapecheck.cli.coverage import print_coverage, shortfall

        measured = {files[path]: result.coverage for path, result in checked.items() if result.coverage}
        if options.coverage:
            print_coverage(measured, options.output)
        if complaint := shortfall(measured.values(), options.min_coverage):
            output.failure(complaint)
            totals.fails = True
    output.finish(totals)
    return COULD_NOT_CHECK if not totals.is_complete else FINDINGS if totals.fails else CLEAN


def _check(files: Files, options: Options) -> dict[str, Result | CannotCheck]:
    results: dict[str, Result | CannotCheck] = {}
    progress = Progress(len(files))
    for project, settings in {file.project: file.settings for file in files.values()}.items():
        cache_folder = None if options.no_cache else settings.cache_folder
        checker = Checker(project, cache_folder, options.measures_coverage)
        paths = [path for path, file in files.items() if file.project is project and not file.refusal]
        for path, result in checker.check_all(paths):
            results[path] = result
            progress.show(len(results))
    progress.clear()
    return {path: results[path] for path in files if path in results}


def _wanted(files: Files, checked: Mapping[str, Result], options: Options) -> dict[str, list[Finding]]:
    found = {path: result.findings for path, result in checked.items()}
    for path in filter(found.get, checked):
        from shapecheck.checker.selection import wanted

        settings = files[path].settings
        if options.no_baseline or options.write_baseline:
            settings = settings._replace(baseline=None)
        found[path] = wanted(files[path].project, settings, path, found[path])
    return found


def _merged(files: Files, found: dict[str, list[Finding]]) -> dict[str, list[Finding]]:
    if not any(found.values()):
        return found
    from shapecheck.checker.selection import is_silenced

    merged = merge_findings(
        found, lambda path, moved: not is_silenced(files[path].text, files[path].settings, moved)
    )
    if notebooks := {path: file.notebook for path, file in files.items() if file.notebook}:
        from shapecheck.checker.notebooks import with_cells

        return {path: [with_cells(finding, path, notebooks) for finding in merged[path]] for path in merged}
    return merged
