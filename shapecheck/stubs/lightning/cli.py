"""`LightningCLI`, which builds the data, the model and the trainer from configs and a command line."""

from __future__ import annotations

import dataclasses
import sys
from typing import Any

from omegaconf import OmegaConf

from shapecheck import intrinsics
from shapecheck.intrinsics import command_lines, configs
from shapecheck.stubs._shared import training
from shapecheck.stubs.hydra.utils import get_object

from .trainer import Trainer

_COMMANDS = ("fit", "validate", "test", "predict")
_CONFIG_FILES = (".yaml", ".yml", ".json")
# With one of these, a subclass may change any setting.
_REWORKING = ("init_parser", "parse_arguments", "before_instantiate_classes", "instantiate_classes")


class LightningArgumentParser:
    """It holds the defaults and the links that a subclass of the CLI adds."""

    def __init__(self) -> None:
        self.defaults: dict[str, Any] = {}
        self.links: list[Any] = []

    def add_argument(self, *flags: str, default: Any = None, **options: Any) -> None:
        self.defaults[flags[-1].lstrip("-")] = default

    def set_defaults(self, *tables: Any, **defaults: Any) -> None:
        for table in (*tables, defaults):
            self.defaults.update(table)

    def link_arguments(
        self, source: Any, target: str, compute_fn: Any = None, apply_on: str = "parse"
    ) -> None:
        self.links.append(((source,) if isinstance(source, str) else source, target, compute_fn, apply_on))

    def __getattr__(self, name: str) -> Any:
        return lambda *args, **options: intrinsics.unknown()


class LightningCLI:
    def __init__(self, model_class: Any = None, datamodule_class: Any = None, **options: Any) -> None:
        self.parser = LightningArgumentParser()
        self.add_arguments_to_parser(self.parser)
        settings = {"trainer": dict(options.get("trainer_defaults") or {})}
        _merge(settings, self.parser.defaults)
        words = sys.argv[1:] if options.get("args") is None else options["args"]
        self.subcommand = _read_command_line(words, settings, options.get("parser_kwargs") or {})
        if not intrinsics.is_known(self.subcommand) or intrinsics.overrides(self, *_REWORKING):
            return
        classes = {"data": datamodule_class, "model": model_class}
        # In subclass mode these are only bases, and the settings name the classes.
        bases = (group for group in ("data", "model") if options.get(f"subclass_mode_{group}"))
        classes.update({group: intrinsics.unknown("no config names the class") for group in bases})
        made = _instantiated(settings, classes, self.parser.links)
        self.datamodule, self.model = made["data"], made["model"]
        self.after_instantiate_classes()
        self.trainer = options.get("trainer_class", Trainer)(**_trainer_options(settings["trainer"]))
        if options.get("run", True):
            getattr(self, f"before_{self.subcommand}")()
            getattr(self.trainer, self.subcommand)(self.model, datamodule=self.datamodule)
            getattr(self, f"after_{self.subcommand}")()

    __getattr__ = intrinsics.unknown_attribute
    add_arguments_to_parser = after_instantiate_classes = training.no_effect
    before_fit = before_validate = before_test = before_predict = training.no_effect
    after_fit = after_validate = after_test = after_predict = training.no_effect


def _read_command_line(words: Any, settings: Any, parser_options: Any) -> Any:
    """Fills the settings in, and gives the subcommand."""
    line = command_lines.split_typed(words) if intrinsics.surely(isinstance(words, list)) else None
    if line is None or "default_config_files" in parser_options or any(map(parser_options.get, _COMMANDS)):
        return intrinsics.unknown("the settings of the CLI are not known")
    words, command, config = list(line[0]), "fit", None
    for _ in line[0]:
        word = words.pop(0) if words else command
        if not intrinsics.is_known(word):
            return word
        if word in _COMMANDS:
            command = word
            continue
        name, has_value, value = word.lstrip("-").partition("=")
        value = value if has_value or not words else words.pop(0)
        if name not in ("c", "config"):
            _merge(settings, {name: configs.parse(value, "omegaconf")})
            continue
        config, stored = value, _loaded(value)
        if not configs.has_known_keys(stored):
            return intrinsics.unknown("the config is not known")
        _merge(settings, stored)
    command_lines.offer("config", "--config=", config)
    _merge(settings, settings.pop(command, {}))
    if parser_options.get("parser_mode", "yaml").startswith("omegaconf"):
        settings.update(OmegaConf.to_container(OmegaConf.create(settings), resolve=True))
    return command


def _loaded(path: Any) -> Any:
    with open(path) as file:
        return configs.parse(file, "omegaconf")


def _merge(settings: Any, more: Any) -> None:
    """A key may be dotted. Beside a `class_path`, `x` stands for `init_args.x`."""
    for dotted, value in more.items():
        key, _, rest = dotted.partition(".")
        if rest:
            value = {rest: value}
        elif key.endswith("+"):
            key, value = key[:-1], intrinsics.unknown("the command line appends to it")
        elif key in ("model", "data", "trainer") and intrinsics.surely(isinstance(value, str)):
            value = _loaded(value) if value.endswith(_CONFIG_FILES) else {"class_path": value}
        if "class_path" in settings and key not in ("class_path", "init_args", "dict_kwargs"):
            key, value = "init_args", {key: value}
        if not configs.has_known_keys(value):
            settings[key] = value
            continue
        old = settings.get(key)
        is_replaced = not configs.has_known_keys(old) or _names_another_class(old, value)
        settings[key] = {} if is_replaced else old
        # The class comes first, since it decides where the other keys go.
        _merge(
            settings[key],
            {name: value[name] for name in sorted(value, key=lambda name: name != "class_path")},
        )


def _names_another_class(old: Any, new: Any) -> bool:
    return "class_path" in old and new.get("class_path", old["class_path"]) != old["class_path"]


def _instantiated(settings: Any, classes: Any, links: Any) -> Any:
    made: dict[str, Any] = {}
    needs_model = any(when != "parse" and target.startswith("data") for _, target, _, when in links)
    for group in ("model", "data") if needs_model else ("data", "model"):
        for sources, target, compute, when in links:
            if target.partition(".")[0] == group:
                values = [_at(settings if when == "parse" else made, source, classes) for source in sources]
                _merge(settings, {target: compute(*values) if compute else values[0]})
        given = settings.get(group)
        if intrinsics.surely(given is None and classes[group] is None):
            made[group] = None if group == "data" else intrinsics.unknown("no config names the model")
        else:
            made[group] = _built(classes[group], given or {})
    return made


def _at(found: Any, path: str, classes: Any) -> Any:
    """The source of a link. A setting that is not given has the default of its class."""
    for key in path.split("."):
        if not intrinsics.surely(isinstance(found, dict)):
            found = getattr(found, key)
        elif key in found:
            found = found[key]
        else:
            group, _, name = path.partition(".")
            parameter = _parameters(classes.get(group)).get(name)
            return intrinsics.unknown() if parameter is None or parameter.required else parameter.default
    return found


def _parameters(target: Any) -> Any:
    """By name, with those that it may pass on to its bases."""
    owners = target.__mro__ if intrinsics.surely(isinstance(target, type)) else (target,)
    found: dict[str, Any] = {}
    for owner in owners:
        for parameter in command_lines.parameters(owner) or ():
            found.setdefault(parameter.name, parameter)
        if not command_lines.takes_more(owner):
            break
    return found


def _built(cls: Any, given: Any) -> Any:
    if not configs.has_known_keys(given):
        return intrinsics.unknown("the settings of this class are not known")
    if "class_path" in given:
        path = given["class_path"]
        cls = get_object(path if intrinsics.surely("." in path) else f"__main__.{path}")
        given = {**(given.get("init_args") or {}), **(given.get("dict_kwargs") or {})}
    if not intrinsics.is_known(cls) or cls is None:
        return intrinsics.unknown("the class is not known")
    parameters = _parameters(cls)
    own = command_lines.parameters(cls) or ()
    arguments = {each.name: command_lines.left_to_user(each.name) for each in own if each.required}
    arguments.update({name: _argument(value, parameters.get(name)) for name, value in given.items()})
    return cls(**arguments)


def _argument(value: Any, parameter: Any) -> Any:
    """The annotation decides what a setting becomes."""
    if parameter is not None and parameter.holder and intrinsics.surely(isinstance(value, list)):
        return parameter.holder(_of_kind(item, parameter.kind) for item in value)
    return _of_kind(value, None if parameter is None else parameter.kind)


def _of_kind(value: Any, kind: Any) -> Any:
    is_class = intrinsics.surely(isinstance(kind, type) and kind not in (int, float, str, bool, dict))
    if intrinsics.surely(isinstance(value, dict)):
        if is_class and ("class_path" in value or dataclasses.is_dataclass(kind)):
            return _built(kind, value)
        return intrinsics.unknown("it may name a class") if is_class or "class_path" in value else value
    if intrinsics.surely(isinstance(value, str) and kind is not str and (is_class or "." in value)):
        return intrinsics.unknown("it may name a class")
    return float(value) if intrinsics.surely(kind is float and isinstance(value, int)) else value


def _trainer_options(given: Any) -> Any:
    """Of the objects that a config names, only callbacks can meet a tensor."""
    options = {
        name: intrinsics.unknown() if intrinsics.surely(isinstance(value, dict)) else value
        for name, value in given.items()
    }
    callbacks = given.get("callbacks") or []
    callbacks = callbacks if isinstance(callbacks, list) else [callbacks]
    options["callbacks"] = [_built(None, each) if isinstance(each, dict) else each for each in callbacks]
    return options
