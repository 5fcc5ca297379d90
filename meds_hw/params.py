"""The parameter sets of all schemes, by name.

Each scheme's constants and its class for custom sets are attributes of this module too, as in
`from meds_hw.params import MEDS_13220, ParameterSet`.
"""

import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from meds_hw.schemes import all_schemes
from meds_hw.schemes.description import Scheme, SchemeSet


def known_sets() -> tuple[SchemeSet, ...]:
    return tuple(params for scheme in all_schemes() for params in scheme.known_sets)


def set_named(
    name: str, custom: Sequence[SchemeSet] = (), scheme: Scheme | None = None
) -> SchemeSet:
    """Find a set, of `scheme` if that is given. Letter case and punctuation make no difference.

    The scheme's name may be left off the front, where the rest fits one set alone.
    """
    schemes = [scheme] if scheme else all_schemes()
    choices = dict.fromkeys([*(known for each in schemes for known in each.known_sets), *custom])
    names = {alias: params for each in schemes for alias, params in each.aliases.items()}
    names |= {params.name: params for params in choices}

    wanted = bare_name(name)
    whole = {bare_name(text): params for text, params in names.items()}
    if name in names or wanted in whole:
        return names.get(name) or whole[wanted]
    found = {params for text, params in whole.items() if text == bare_name(params.scheme.name + name)}
    if len(found) == 1:
        return found.pop()
    listed = ", ".join(params.name for params in choices if params in found or not found)
    problem = "several parameter sets are" if found else "no parameter set is"
    raise ValueError(f"{problem} called {name!r}; choose from {listed}")


def bare_name(name: str) -> str:
    """What is left of a name to compare."""
    return re.sub(r"[-_\s]", "", name.lower())


def __getattr__(name: str) -> Any:
    for scheme in () if name.startswith("_") else all_schemes():
        package = import_module(scheme.set_class.package)
        if name in package.__all__:
            return getattr(package, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
