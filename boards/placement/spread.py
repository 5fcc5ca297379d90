"""Where each unit should roughly go: short wires, shortest on slow paths, and no crowding.

This is ePlace (Lu et al., 2015). Units are electric charges that repel each other, ever more
strongly, while their wires pull them together, and Nesterov's method follows the sum of the forces.
"""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from meds_hw.boards.die import Die, Site
from meds_hw.boards.placement.density import Density
from meds_hw.boards.placement.graph import PER_STEP, Graph
from meds_hw.boards.placement.units import PlacementUnit

_FIRST_REPULSION, _GROWTH = 2e-3, 1.012
"""The repulsion grows by this factor in each step."""
_MOST_MOMENTUM, _LONGEST_STRIDE = 0.97, 8.0
_FIRST_STEPS, _MOST_STEPS, _STEPS_PER_REVIEW = 200, 1200, 5
"""A review estimates the timing and the wiring anew. The first steps count as crowded whatever
the overflow, or a small design would stop before its wires had pulled."""
_OVERFLOW_TO_SWELL, _OVERFLOW_TO_KEEP, _OVERFLOW_TO_STOP = 0.5, 0.11, 0.07
"""The overflow is the share of the units that have no room where they are. It falls from 1."""
_SURGE, _BACK_OFF = 1.015, 0.85
"""In a nearly full die the units can begin to swing, and the wires then grow by this factor
from one review to the next. The repulsion backs off and the momentum starts over, to calm them."""

_TIMING_WEIGHT = 1
"""A connection that has all the blame pulls like this many wires for each unit of the design."""
_MEMORY = 0.95
"""The share of its urgency that a connection keeps at a review, so that it stays short."""


class _Wires:
    """The nets' half perimeters, each smoothed as a weighted average of where its pins are."""

    def __init__(self, graph: Graph, bodies: int) -> None:
        self._units, self._starts, self._sizes = graph.pins[1], graph.net_starts, graph.net_sizes
        self._weights = np.repeat(graph.tree_factors, self._sizes).astype(np.float32)
        self.pins = np.bincount(self._units, minlength=bodies)

    def gradient(self, line: NDArray, smoothing: float) -> NDArray:
        """Along one axis, on which the bodies are at `line`."""
        pins = (line / smoothing).astype(np.float32)[self._units]
        pull = self._of_upper_edge(pins) - self._of_upper_edge(-pins)
        return np.bincount(self._units, pull * self._weights, len(line))

    def _of_upper_edge(self, pins: NDArray) -> NDArray:
        def per_net(operation: np.ufunc, values: NDArray) -> NDArray:
            return np.repeat(operation.reduceat(values, self._starts), self._sizes)

        below = np.maximum(pins - per_net(np.maximum, pins), -30)  # Lower still would underflow.
        share = np.exp(below)
        share /= per_net(np.add, share)
        return share * (1 + below - per_net(np.add, share * below))


class _Forces:
    """The pull of the wires and of the slow paths, and the push of the density."""

    def __init__(self, graph: Graph, density: Density) -> None:
        self._graph, self._density, self._wires = graph, density, _Wires(graph, density.bodies)
        self.urgency = np.zeros(len(graph.nets))
        self.repulsion, self.overflow = _FIRST_REPULSION, 1.0
        self.run_up = 0
        """The steps over which momentum has built up."""

    def calm(self) -> None:
        self.repulsion *= _BACK_OFF
        self.run_up = 0

    def gradient(self, places: NDArray) -> NDArray:
        """Each body's is divided by how stiffly it is held, so that one stride suits them all."""
        graph, smoothing = self._graph, 10 ** (1.4 * self.overflow)
        gradient = np.array([self._wires.gradient(line, smoothing) for line in places])
        pulls = np.tanh(graph.spans(places) / (2 * smoothing)) * self.urgency
        for line, pull in zip(gradient, pulls * (PER_STEP / PER_STEP.mean()), strict=True):
            line += self._at(graph.sinks, pull) - self._at(graph.sources, pull)
        push, self.overflow = self._density.gradient(places)
        stiffness = self._wires.pins + self.repulsion * self._density.charges
        stiffness += self._at(graph.sinks, self.urgency) + self._at(graph.sources, self.urgency)
        return (gradient + self.repulsion * push) / np.maximum(stiffness, 1)

    def _at(self, ends: NDArray, values: NDArray) -> NDArray:
        return np.bincount(ends, values, self._density.bodies)


def _descend(
    forces: _Forces, density: Density, places: NDArray, fixed: list[int]
) -> Iterator[NDArray]:
    """The places after each step of Nesterov's method. The stride follows the gradient's change."""
    ahead, gradient, stride = places, np.zeros_like(places), 1.0
    moved = np.zeros_like(places)
    for step in count():
        previous, gradient = gradient, forces.gradient(ahead)
        gradient[:, fixed] = 0
        if step:
            fitted = np.linalg.norm(moved) / (np.linalg.norm(gradient - previous) + 1e-9)
            stride = min(float(fitted), 1.2 * stride, _LONGEST_STRIDE)
        before, places = places, density.confine(ahead - stride * gradient)
        momentum = min(forces.run_up / (forces.run_up + 3), _MOST_MOMENTUM)
        forces.run_up += 1
        moved, ahead = -ahead, density.confine(places + momentum * (places - before))
        moved += ahead
        forces.repulsion *= _GROWTH
        yield places


def spread(
    units: list[PlacementUnit],
    graph: Graph,
    die: Die,
    sites: dict[int, Site],
    random: np.random.Generator,
) -> NDArray:
    """The units' places, of shape (2, units). Those that have `sites` stay on them."""
    density = Density(units, die)
    forces, best, shortest = _Forces(graph, density), density.start(random), np.inf
    for number, site in sites.items():
        best[:, number] = site.place
    length, steps = np.inf, _descend(forces, density, best, list(sites))
    for step, places in islice(enumerate(steps), 0, _MOST_STEPS, _STEPS_PER_REVIEW):
        estimate = graph.estimate(places)
        overflow = forces.overflow if step >= _FIRST_STEPS else 1
        # Until the units fit, the latest places are the best. From then on, the fastest are.
        if estimate.period < shortest:
            best = places
            shortest = estimate.period if overflow < _OVERFLOW_TO_KEEP else np.inf
        if overflow < _OVERFLOW_TO_STOP:
            break
        length, before = np.abs(graph.spans(places)).sum(), length
        if step > _FIRST_STEPS and length > _SURGE * before:
            forces.calm()
        blamed = _TIMING_WEIGHT * len(units) * estimate.blame
        forces.urgency = _MEMORY * forces.urgency + (1 - _MEMORY) * blamed
        if forces.overflow < _OVERFLOW_TO_SWELL:
            density.make_room_for_wires(graph, places)
    return best[:, : len(units)]
