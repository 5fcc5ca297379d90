"""The parameter sets of all schemes, by name.

Each scheme's constants and its class for custom sets are attributes of this module too, as in
`from meds_hw.params import MEDS_13220, ParameterSet`.
"""

import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from meds_hw.protocol import Feature, feature_names
from meds_hw.schemes import all_schemes, default_scheme
from meds_hw.schemes.description import Scheme, SchemeSet


def known_sets() -> tuple[SchemeSet, ...]:
    return tuple(params for scheme in all_schemes() for params in scheme.known_sets)


def set_named(
    name: str, custom: Sequence[SchemeSet] = (), scheme: Scheme | None = None
) -> SchemeSet:
    """Find a set, of `scheme` if that is given. Letter case and punctuation make no difference.

    The scheme's name may be left off the front. Of several sets that are then called the same, a
    `custom` one goes first, and next the default scheme's, so that no later scheme takes its names.
    """
    schemes = [scheme] if scheme else all_schemes()
    known = [params for each in schemes for params in each.known_sets]
    custom = [params for params in custom if params not in known]
    names = [(params.name, params) for params in (*custom, *known)]
    names += [alias for each in schemes for alias in each.aliases.items()]

    bare = [(bare_name(text), params) for text, params in names]
    found = (
        [params for text, params in names if text == name]
        or [params for text, params in bare if text == bare_name(name)]
        or [params for text, params in bare if text == bare_name(params.scheme.name + name)]
    )
    found = preferring_default([params for params in found if params in custom] or found)
    if len(found) == 1:
        return found[0]
    listed = ", ".join(params.name for params in found or (*known, *custom))
    problem = "several parameter sets are" if found else "no parameter set is"
    raise ValueError(f"{problem} called {name!r}; choose from {listed}")


def preferring_default(sets: Sequence[SchemeSet]) -> list[SchemeSet]:
    """Those of the default scheme, or all of them if it has none. Each is given once."""
    unique = list(dict.fromkeys(sets))
    return [params for params in unique if params.scheme is default_scheme()] or unique


def require_operation(params: SchemeSet, operation: Feature) -> None:
    """Refuse an operation that belongs to the other kind of scheme."""
    scheme = params.scheme
    if operation not in (operations := scheme.kind.operations):
        raise ValueError(
            f"{params.name} cannot {feature_names(operation)}: {scheme.title} is a"
            f" {scheme.kind.value} scheme, whose operations are {feature_names(operations)}"
        )


def bare_name(name: str) -> str:
    """What is left of a name to compare."""
    return re.sub(r"[-_\s]", "", name.lower())


def __getattr__(name: str) -> Any:
    for scheme in () if name.startswith("_") else all_schemes():
        package = import_module(scheme.set_class.package)
        if name in package.__all__:
            return getattr(package, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
