"""The launches of a script that its project states: documented commands, and the configs that it ships."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from shapecheck import limits
from shapecheck.checker.launches import config_groups
from shapecheck.checker.launches.documents import Documents
from shapecheck.checker.launches.runs import Run
from shapecheck.interpreter.trace import Option
from shapecheck.paths import CONFIG_SUFFIXES, relative
from shapecheck.scenario import Launch, Scenario

# Options with these names are assumed not to affect tensors. That only saves a run.
_BOOKKEEPING = re.compile(
    r"(^|[\W_])(b?lr|learning.rate|weight.decay|wd|momentum|warmup|seed|n?epochs?|iters?|itr|patience|workers"
    r"|port|url|interval|verbose|quiet|wandb|tensorboard|logs?|logging|logger|callbacks|paths|print|tag|des"
    r"|(exp|experiment|run|project).name|(out|output|save|result|job|work|cache)s?.?(dir|path|folder))($|[\W_])"
)
# So are fractions, unless they are named like one that scales a size.
_FRACTION = re.compile(r"-?\d*\.\d+|[\d.]+e-\d+")
_SCALES = re.compile(r"ratio|scale|mult|factor|width|depth|expan|frac|size")
_NAMES_CONFIG = re.compile(r"conf|cfg|yaml|hparams|settings|^opts?$|^options$|^params$")
_NO_TRAINING = re.compile(r"--(eval(uate)?|test|throughput|inference|\w+[_-]only)|-e")
_KEY = re.compile(r"""^[ \t{]*["']?([A-Za-z_][\w.-]*)["']?[ \t]*[:=]""", re.MULTILINE)

Settings = frozenset[tuple[object, ...]]


def is_bookkeeping(name: str) -> bool:
    return bool(_BOOKKEEPING.search(name.lower()))


def settings_of(scenario: Scenario, defaults: Iterable[Option] = ()) -> Settings:
    """What may matter in a launch: each option with its values, if they are known and not its default."""
    groups: list[list[str | None]] = [[""]]
    for word in scenario.argv:
        if word and re.match(r"--?[A-Za-z]|[+~]*[\w./@]+=", word):
            groups.append([*word.split("=", 1)])
        else:
            groups[-1].append(word)
    told = (tuple(group) for group in groups if group != [""] and None not in group)
    usual = {(option.prefix.rstrip("="), str(option.value)) for option in defaults}
    kept = (setting for setting in told if setting not in usual and _may_matter(setting))
    return frozenset([*kept, *([("no GPU",)] if not scenario.cuda else [])])


def _may_matter(setting: tuple[str | None, ...]) -> bool:
    name, value = setting[0] or "", setting[-1] or ""
    return not is_bookkeeping(name) and (not _FRACTION.fullmatch(value) or bool(_SCALES.search(name)))


def documented(documents: Documents) -> list[Launch]:
    name = os.path.splitext(documents.script)[0].removesuffix(os.sep + "__main__")
    launches = (
        each for each in documents.launches(os.path.basename(name)) if each.script == documents.script
    )
    return list(islice((each for each in launches if "--help" not in each.scenario.argv), limits.LAUNCHES))


def by_novelty(launches: Sequence[Launch]) -> Iterator[Launch]:
    """So that a budget goes to those that reach the most, and that differ most from all before them."""
    pending = {launch: settings_of(launch.scenario) for launch in launches}
    seen: set[tuple[object, ...]] = set()

    def novelty(launch: Launch) -> tuple[object, ...]:
        # The first one is the usual way to run it.
        new = pending[launch] - seen if seen else frozenset()
        # Another word is more likely to lead to other code than another number is.
        words = sum(not str(setting[-1])[:1].isdigit() for setting in new)
        return bool(seen) or not _skips_training(launch), words, len(new)

    while pending:
        launch = max(pending, key=novelty)
        seen |= pending.pop(launch)
        yield launch


def lacks_config(documents: Documents, launch: Launch) -> bool:
    """As in `--config <file>` or `--config configs/NAME.yaml`, which leave all sizes unknown."""
    for flag, value in pairwise(launch.scenario.argv):
        if flag and flag.startswith("-") and _NAMES_CONFIG.search(flag.lstrip("-")):
            name = os.path.basename(value or "")
            is_file = name.endswith(CONFIG_SUFFIXES)
            if value is None or (is_file and name not in map(os.path.basename, documents.files())):
                return True
    return False


def _skips_training(launch: Launch) -> bool:
    return any(word and _NO_TRAINING.fullmatch(word) for word in launch.scenario.argv)


def subcommands(runs: Sequence[Run]) -> Iterator[Launch]:
    """For each choice of a word that the user must give, unless one of the runs has made it."""
    script, scenario = runs[0].ctx.source.path, runs[0].scenario
    for option in runs[0].trace.options.values():
        for choice in () if option.prefix else option.choices[: limits.VALUES_PER_OPTION]:
            if not any(choice in run.scenario.argv for run in runs):
                chosen = scenario._replace(argv=(choice,))
                yield Launch(script, chosen, chosen.command(script))


def shipped_configs(documents: Documents, runs: Sequence[Run], taken: Iterable[Launch]) -> list[Launch]:
    """A launch for each file like a config that one of the runs has read, or else in a folder of configs."""
    launches = [launch for run in runs for launch in _with_other_configs(documents, run)]
    for word, path in config_groups.other_options(documents, runs[0]):
        launches.append(_launch(documents, runs[0].scenario._replace(argv=(word,)), path))
    launches = launches or [*_with_any_config(documents, runs[0])]
    used = {path for run in runs for path in run.ctx.files.paths.values()}
    # A config that a command names may need that command's other words, or its script.
    commands = [*taken, *documents.launches("py")] if launches else []
    named = {word.rpartition("=")[2] for launch in commands for word in launch.scenario.argv if word}
    distinct: dict[str | None, Launch] = {}
    for launch in launches:
        if launch.path not in used and relative(launch.path or "", launch.scenario.folder) not in named:
            distinct.setdefault(launch.path, launch)
    return list(distinct.values())


def _with_other_configs(documents: Documents, run: Run) -> Iterator[Launch]:
    argv, folders = (
        run.scenario.argv,
        [run.scenario.folder or documents.root, os.path.dirname(documents.script)],
    )
    texts = {path: text for text, path in run.ctx.files.paths.items() if path.endswith(CONFIG_SUFFIXES)}
    # Each way that a path is given: the words before it, its word's start, the path, the words after.
    given = [
        (argv[:place], "".join(word.rpartition("=")[:2]), word.rpartition("=")[2], argv[place + 1 :])
        for place, word in enumerate(argv)
        if word
    ]
    given += [(argv, option.prefix, str(option.value), ()) for option in run.trace.options.values()]
    for before, prefix, value, after in given if texts else ():
        for folder in folders:
            if (path := os.path.normpath(os.path.join(folder, value))) in texts:
                for other in _alike(documents, path, texts[path]):
                    words = (*before, prefix + relative(other, folder), *after)
                    yield _launch(documents, run.scenario._replace(argv=words, folder=folder), other)
                break
        else:
            # The script may add the folder and the suffix.
            for path in (path for path in texts if value in _names(path)):
                for other in _alike(documents, path, texts[path]):
                    words = (*before, prefix + _names(other)[_names(path).index(value)], *after)
                    yield _launch(documents, run.scenario._replace(argv=words), other)


def _names(path: str) -> tuple[str, str]:
    name = os.path.basename(path)
    return name, os.path.splitext(name)[0]


def _alike(documents: Documents, path: str, text: str) -> Iterator[str]:
    """The files beside a config that are of its kind, and have many of its keys."""
    folder, keys = os.path.dirname(path), set(_KEY.findall(text))
    for name in documents.workspace.entries(folder, documents.read):
        if os.path.splitext(name)[1] == os.path.splitext(path)[1]:
            others = set(_KEY.findall(documents.text(os.path.join(folder, name))))
            if 3 * len(keys & others) > len(keys | others):
                yield os.path.join(folder, name)


def _with_any_config(documents: Documents, run: Run) -> Iterator[Launch]:
    options = run.trace.options.values()
    unset = [option for option in options if not option.value and _NAMES_CONFIG.search(option.name)]
    if len(unset) == 1 and not unset[0].choices:
        for word, path in _fitting_open_paths(documents, run) or _named_as_configs(documents):
            argv = (*run.scenario.argv, unset[0].prefix + word)
            yield _launch(documents, run.scenario._replace(argv=argv, folder=documents.root), path)


def _configs(documents: Documents) -> Iterator[tuple[str, str]]:
    """Each as seen from the project's folder, and in full."""
    for path in documents.files():
        if path.endswith(CONFIG_SUFFIXES) and not path.endswith((".py", "setup.cfg")):
            yield relative(path, documents.root), path


def _named_as_configs(documents: Documents) -> list[tuple[str, str]]:
    """Those with the most keys that the script mentions come first."""
    named = (
        (word, path)
        for word, path in _configs(documents)
        if any(map(_NAMES_CONFIG.search, os.path.splitext(word)[0].lower().split(os.sep)))
    )
    words = set(re.findall(r"\w+", documents.text(documents.script)))

    def fit(config: tuple[str, str]) -> int:
        keys = _KEY.findall(documents.text(config[1]))
        return len(words.intersection(keys))

    return sorted(islice(named, limits.LAUNCHES), key=fit, reverse=True)


def _fitting_open_paths(documents: Documents, run: Run) -> list[tuple[str, str]]:
    """For a script that opens `configs/{name}.yaml`: each name, with its file."""
    ends = (os.path.normpath(path).split("?") for path in run.trace.open_paths if path.count("?") == 1)
    return [
        (word.removeprefix(start).removesuffix(end), path)
        for start, end in (each for each in ends if len(each) == 2 and _NAMES_CONFIG.search(each[0]))
        for word, path in _configs(documents)
        if word.startswith(start) and word.endswith(end)
    ]


def _launch(documents: Documents, scenario: Scenario, config: str) -> Launch:
    return Launch(documents.script, scenario, scenario.command(documents.script), config)
