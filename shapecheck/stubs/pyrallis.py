"""pyrallis, and its fork draccus: a dataclass from the command line."""

from __future__ import annotations

import functools
from typing import Any

from shapecheck import intrinsics
from shapecheck.intrinsics import command_lines
from shapecheck.stubs._shared import options


def parse(config_class: Any, config_path: Any = None, args: Any = None, **settings: Any) -> Any:
    if not intrinsics.surely(config_path is None and command_lines.parameters(config_class) is not None):
        return intrinsics.unknown("it comes from the command line")

    def add_option(parser: Any, name: str, parameter: Any, default: Any, required: bool) -> None:
        read = options.to_literal if parameter.holder else options.reader(parameter.kind, default)
        parser.add_argument(
            f"--{name}",
            default=default,
            required=required,
            type=lambda word: word if intrinsics.surely(word == default) else read(word),
        )

    parser = options.new_parser()
    arguments = options.add_signature(parser, config_class, add_option)
    # Other words may name a config file.
    return config_class(**arguments(options.parse_or_forget(parser, args)))


def wrap(config_path: Any = None, **settings: Any) -> Any:
    def decorate(function: Any) -> Any:
        @functools.wraps(function)
        def parsing(*args: Any, **kwargs: Any) -> Any:
            return function(parse(command_lines.parameters(function)[0].kind, config_path), *args, **kwargs)

        return parsing

    return decorate
