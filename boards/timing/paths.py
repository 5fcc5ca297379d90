"""The longest and the shortest paths between registers. All times are in picoseconds."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter
from typing import NamedTuple

from meds_hw.boards.netlist import CLOCK_PINS
from meds_hw.boards.timing.delays import Check, Delay

CellPin = tuple[str, str]
"""A cell's name and one of its pins."""

CLOCK_ALLOWANCE = 200
"""The fit has an ideal clock. This much of each period is set aside for skew and jitter."""


class TimedPath(NamedTuple):
    time: float
    """For setup, the shortest clock period that it allows. For hold, its slack."""
    arrivals: list[tuple[CellPin, float]]

    def __str__(self) -> str:
        return f"from {'/'.join(self.arrivals[0][0])} to {'/'.join(self.end)}"

    @property
    def end(self) -> CellPin:
        return self.arrivals[-1][0]


@dataclass
class Timing:
    arcs: dict[CellPin, dict[CellPin, Delay]] = field(default_factory=lambda: defaultdict(dict))
    """For each pin, the delay from each pin that leads to it."""
    checks: dict[CellPin, Check] = field(default_factory=dict)

    def setup_paths(self, *, fitted: bool) -> list[TimedPath]:
        """The longest path to each register's input, worst first."""
        if fitted:
            paths = self._paths(
                max, lambda d: d.fitted, lambda check: check.fitted_setup + CLOCK_ALLOWANCE
            )
        else:
            paths = self._paths(max, lambda d: d.most, lambda check: check.setup)
        return sorted(paths, key=lambda path: -path.time)

    def hold_paths(self) -> list[TimedPath]:
        """The shortest path to each register's input, worst first."""
        paths = self._paths(min, lambda d: d.least, lambda check: -check.hold)
        return sorted(paths, key=lambda path: path.time)

    @cached_property
    def _order(self) -> list[CellPin]:
        return list(TopologicalSorter(self.arcs).static_order())

    def _paths(
        self,
        worst: Callable[[Iterable[tuple[float, CellPin]]], tuple[float, CellPin]],
        corner: Callable[[Delay], float],
        margin: Callable[[Check], float],
    ) -> list[TimedPath]:
        arrival: dict[CellPin, float] = {}
        previous: dict[CellPin, CellPin] = {}
        for pin in self._order:
            sources = self.arcs.get(pin, {})
            if pin[1] in CLOCK_PINS and sources:
                arrival[pin] = max(map(corner, sources.values()))
            elif timed := [(arrival[s] + corner(d), s) for s, d in sources.items() if s in arrival]:
                arrival[pin], previous[pin] = worst(timed)

        paths = []
        for pin, check in self.checks.items():
            if pin in arrival and (clock := (pin[0], check.clock)) in arrival:
                pins = [pin]
                while pins[-1] in previous:
                    pins.append(previous[pins[-1]])
                arrivals = [(each, arrival[each] - arrival[clock]) for each in reversed(pins)]
                paths.append(TimedPath(arrivals[-1][1] + margin(check), arrivals))
        return paths
