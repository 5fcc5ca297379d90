"""A core described in TOML. `load_core` reads such a file, and `format_core` gives its text.

scheme = "NAME"
parallelism = 2                     # what is left out is as in the scheme's `fast`
operations = ["keygen", "sign"]
entropy = true

[[sets]]                            # or: sets = ["A KNOWN SET", "ANOTHER"]
name = "mine"                       # alone, it names a known set
...                                 # the other fields of the scheme's `set_class`
"""

import json
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import MISSING, fields
from enum import Enum
from os import PathLike
from reprlib import repr as brief
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from meds_hw.config import CoreConfig
from meds_hw.params import bare_name, set_named
from meds_hw.protocol import Feature
from meds_hw.schemes import all_schemes, scheme_named
from meds_hw.schemes.description import Scheme, SchemeSet

MAX_FILE_BYTES = 1 << 16
MAX_NUMBER = (1 << 32) - 1
"""Keeps a set's own checks quick, such as that of a prime."""

_KEYS = ("scheme", "parallelism", "operations", "entropy", "sets")
_SET_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,47}")
_WANTED = {int: "a whole number", bool: "true or false", str: "text in quotes", list: "a list"}


def load_core(path: str | PathLike[str]) -> CoreConfig[Any]:
    """The core in a file. A `ValueError` or an `OSError` names the file and the cause."""
    with open(path, "rb") as file:
        return parse_core(file.read(MAX_FILE_BYTES + 1), str(path))


def parse_core(data: bytes, file_name: str) -> CoreConfig[Any]:
    try:
        return _core(_document(data))
    except ValueError as error:
        raise ValueError(f"{file_name}: {error}") from None


def format_core(config: CoreConfig[Any]) -> str:
    """The text of a file that `load_core` reads as `config`."""
    scheme = config.scheme
    operations = [str(each.name).lower() for each in config.features & scheme.kind.operations]
    head = {"scheme": scheme.name, "parallelism": config.parallelism, "operations": operations}
    head["entropy"] = Feature.ENTROPY in config.features
    if all(params in scheme.known_sets for params in config.sets):
        return _format_table(head | {"sets": [params.name for params in config.sets]})
    tables = [
        {"name": params.name}
        if params in scheme.known_sets
        else {each.name: getattr(params, each.name) for each in fields(params) if each.init}
        for params in config.sets
    ]
    return "\n[[sets]]\n".join(map(_format_table, [head, *tables]))


def operations_named(names: Iterable[str], scheme: Scheme) -> Feature:
    choices = {str(each.name).lower(): each for each in scheme.kind.operations}
    operations = Feature(0)
    for name in names:
        if (key := name.strip().lower()) not in choices:
            raise ValueError(
                f"{scheme.title} has no operation {brief(name)}; choose from {', '.join(choices)}"
            )
        operations |= choices[key]
    return operations


def _format_table(table: Mapping[str, Any]) -> str:
    """TOML writes these few types as JSON does."""
    return "".join(
        f"{key} = {json.dumps(value.name.lower() if isinstance(value, Enum) else value)}\n"
        for key, value in table.items()
        if value is not None
    )


def _document(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"a core file has at most {MAX_FILE_BYTES:,} bytes")
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it as that") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"it is not TOML: {error}") from None
    except (ValueError, RecursionError):
        raise ValueError("it has a number far too long, or lists nested far too deep") from None


def _core(document: Mapping[str, Any]) -> CoreConfig[Any]:
    table = _with_keys(document, _KEYS, required=["scheme"])
    scheme = scheme_named(_typed("scheme", table["scheme"], str))

    features = scheme.kind.operations
    if "operations" in table:
        names = _typed("operations", table["operations"], tuple[str, ...])
        features = operations_named(names, scheme)
    if _typed("entropy", table.get("entropy", False), bool):
        features |= Feature.ENTROPY

    sets, parallelism = scheme.presets["fast"]
    if "sets" in table:
        sets = _sets(_typed("sets", table["sets"], list), scheme)
    parallelism = _typed("parallelism", table.get("parallelism", parallelism), int)
    return CoreConfig(sets, features, parallelism)


def _sets(entries: list[Any], scheme: Scheme) -> list[SchemeSet]:
    sets: dict[str, SchemeSet] = {}
    for number, entry in enumerate(entries, 1):
        try:
            params = _set(entry, scheme)
            if other := sets.get(key := bare_name(params.name)):
                raise ValueError(f"the file has a set called {other.name} already")
        except ValueError as error:
            raise ValueError(f"set {number}: {error}") from None
        sets[key] = params
    return list(sets.values())


def _set(entry: Any, scheme: Scheme) -> SchemeSet:
    if not isinstance(entry, dict):
        entry = {"name": entry}
    if [key.lower() for key in entry] == ["name"]:
        return set_named(_typed("name", next(iter(entry.values())), str), scheme=scheme)

    members = [each for each in fields(scheme.set_class) if each.init]
    required = [each.name for each in members if each.default is each.default_factory is MISSING]
    table = _with_keys(entry, [each.name for each in members], required)
    types = get_type_hints(scheme.set_class)
    values = {key: _typed(key, value, types[key]) for key, value in table.items()}
    _check_custom_name(values["name"], scheme)
    return scheme.set_class(**values)


def _check_custom_name(name: str, scheme: Scheme) -> None:
    """It goes into Verilog, C, KAT files and tables, and must find this set alone."""
    if not _SET_NAME.fullmatch(name):
        raise ValueError(
            f"{brief(name)} cannot be a name: use up to 48 letters, digits, '.', '-' and '_',"
            " starting with a letter or a digit"
        )
    taken = {params.name: params for each in all_schemes() for params in each.sets}
    for text, params in {**{own.name: own for own in scheme.known_sets}, **scheme.aliases}.items():
        taken |= {text: params, bare_name(text).removeprefix(bare_name(scheme.name)): params}
    for text, params in taken.items():
        if bare_name(text) == bare_name(name):
            raise ValueError(f"the name {name} means the known set {params.name}; choose another")


def _with_keys(
    table: Mapping[str, Any], keys: Collection[str], required: Iterable[str]
) -> dict[str, Any]:
    """The table with its keys spelt as in `keys`, whatever their letter case."""
    spellings = {key.lower(): key for key in keys} | {key: key for key in keys}
    found = {}
    for text, value in table.items():
        key = spellings.get(text) or spellings.get(text.lower())
        if key is None:
            hint = " (it belongs above the first [[sets]])" if text.lower() in _KEYS else ""
            raise ValueError(f"unknown key {brief(text)}{hint}; the keys are {', '.join(keys)}")
        if key in found:
            raise ValueError(f"{key} is given twice")
        found[key] = value
    if missing := [key for key in required if key not in found]:
        raise ValueError(f"no value is given for {', '.join(missing)}")
    return found


def _typed(key: str, value: Any, annotation: Any) -> Any:
    """`value` as one of `_WANTED`, an `Enum`, a tuple of one of those, or an optional one."""
    if isinstance(annotation, UnionType):
        (annotation,) = set(get_args(annotation)) - {NoneType}
    if get_origin(annotation) is tuple:
        items = _typed(key, value, list)
        return tuple(_typed(f"each of {key}", item, get_args(annotation)[0]) for item in items)
    if issubclass(annotation, Enum):
        choices = {member.name.lower(): member for member in annotation}
        if (name := _typed(key, value, str).lower()) not in choices:
            raise ValueError(f"{key} must be {' or '.join(choices)}, not {brief(value)}")
        return choices[name]
    if type(value) is not annotation:
        given = _WANTED.get(type(value), "a table" if isinstance(value, dict) else value)
        raise ValueError(f"{key} must be {_WANTED[annotation]}, not {given}")
    if annotation is int and not 0 <= value <= MAX_NUMBER:
        raise ValueError(f"{key} must be from 0 to {MAX_NUMBER:,}")
    return value
