"""`absl.flags`."""

from __future__ import annotations

from typing import Any

from shapecheck import intrinsics
from shapecheck.intrinsics import command_lines
from shapecheck.stubs._shared import options

_parser = options.new_parser()
# For the flags that other libraries define: what makes the value from the word.
CONVERTERS: dict[str, Any] = {}


class _Values:
    def __call__(self, argv: Any, known_only: bool = False) -> Any:
        # A module that we have not read may define further flags.
        values, rest = _parser.parse_known_args(_with_flag_files(argv[1:]))
        for action in _parser._actions[1:]:
            value = getattr(values, action.dest)
            setattr(self, action.dest, CONVERTERS[action.dest](value) if action.dest in CONVERTERS else value)
        return [intrinsics.unknown("it is the name of the script"), *rest]

    __getattr__ = intrinsics.unknown_attribute


def _with_flag_files(words: Any) -> Any:
    line = command_lines.split_typed(words)
    if line is None:
        return words
    given: list[Any] = []
    for word in line[0]:
        if intrinsics.surely(given[-1:] == ["--flagfile"]):
            given[-1:] = _flags_in(word)
        elif intrinsics.surely(word.startswith("--flagfile=")):
            given += _flags_in(word.partition("=")[2])
        else:
            given.append(word)
    return [*given, *(line[1] or ())]


def _flags_in(path: Any) -> Any:
    with open(path) as file:
        return [line.strip() for line in file.read().splitlines() if line.strip().startswith("-")]


FLAGS = _Values()


class _Holder:
    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def value(self) -> Any:
        return getattr(FLAGS, self.name)


def _definer(read: Any, **settings: Any) -> Any:
    def define(name: str, default: Any, *args: Any, **named: Any) -> _Holder:
        choices = (named.get("enum_values") or args[0]) if read is None else None
        _parser.add_argument(f"--{name}", dest=name, default=default, type=read, choices=choices, **settings)
        if read is options.to_bool:
            _parser.add_argument(f"--no{name}", dest=name, default=default, action="store_false")
        return _Holder(name)

    return define


DEFINE_integer, DEFINE_float, DEFINE_string, DEFINE_enum = (
    _definer(int),
    _definer(float),
    _definer(str),
    _definer(None),
)
DEFINE_bool = DEFINE_boolean = _definer(options.to_bool, nargs="?", const=True)
DEFINE_list = _definer(lambda word: [part.strip() for part in word.split(",")] if word else [])


def _multi_definer(read: Any) -> Any:
    """The flag may be repeated. Its words take the place of the default."""

    def define(name: str, default: Any, *args: Any, **named: Any) -> _Holder:
        usual = [default] if isinstance(default, (int, float, str)) else default and list(default)
        CONVERTERS[name] = lambda values: usual if values is None else values
        return _definer(read, action="append")(name, None)  # type: ignore[no-any-return]

    return define


DEFINE_multi_integer, DEFINE_multi_float = _multi_definer(int), _multi_definer(float)
DEFINE_multi_string = _multi_definer(str)
