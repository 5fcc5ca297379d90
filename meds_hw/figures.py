"""What a scheme's measurements are compared with: its floor, its targets and published figures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MESSAGE_BYTES = 33
"""The message length that all cycle figures are for."""

WIPE_TARGET = 8192

BySet = Mapping[Any, int]


class Area(NamedTuple):
    lut: int
    """Those used as memory included."""
    dsp: int
    bram36: float


class PublishedDesign(NamedTuple):
    area: Area
    sign_cycles: BySet
    """As far as they are quoted here."""


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Operations have the names that `host.bench` gives them."""

    floor_cycles: Callable[[Any, str], int | None] = lambda params, operation: None
    """What no design can beat, for a set and an operation."""
    cycle_targets: Mapping[str, Mapping[str, BySet]] = field(default_factory=dict)
    """By preset, operation and set: the most cycles, as a mean over ten seeds or more."""
    area_targets: Mapping[str, Area] = field(default_factory=dict)
    published_cycles: Mapping[str, BySet] = field(default_factory=dict)
    """By operation and set: the best published."""
    published_mhz: BySet = field(default_factory=dict)
    published_designs: Mapping[str, PublishedDesign] = field(default_factory=dict)
