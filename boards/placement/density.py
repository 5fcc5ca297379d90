"""How crowded the fabric is, and which way that pushes each unit."""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dctn, idctn
from scipy.ndimage import gaussian_filter

from meds_hw.boards.die import COLUMN, LETTERS, Die
from meds_hw.boards.placement.graph import Graph
from meds_hw.boards.placement.units import PlacementUnit

_BIN = COLUMN
_FULLNESS = 0.64
"""The share of the places that is used where the design is dense, unless it needs more."""
_FILLER = 2
"""The most places that one filler takes up."""
_WIRING_LIMIT, _MOST_SWELLING, _SWELLING_RATE = 70, 2.5, 0.15
"""Units swell where more than so many wires cross a square of one row by one row."""


class Density:
    """LUTs and flip-flops each have a field of their own.

    The `bodies` move in them: the units, and then fillers that take up the room that is spare, so
    that the units stay together. A body has a particle, with a charge in each field, for each row.
    """

    def __init__(self, units: list[PlacementUnit], die: Die) -> None:
        slices = np.array([each.place for each in die.slices], float).T
        everything = np.array([each.place for each in (*die.slices, *die.sites)], float).T
        self._bounds = everything.min(1, keepdims=True), everything.max(1, keepdims=True)
        self._shape = tuple(int(most) // _BIN + 2 for most in self._bounds[1][:, 0])
        self._slices, self._units = slices, len(units)
        room = self._gathered(self._corners(slices), np.full(len(die.slices), len(LETTERS)))

        rows = [(k, row, *u.needs) for k, u in enumerate(units) for row in range(u.height)]
        bodies, offsets, *needs = np.array(rows).T
        self._needs = np.array(needs, float)
        fullness = max(_FULLNESS, self._needs.sum(1).max() / room.sum())
        self._room = gaussian_filter(room, (0.7, 0)) * fullness
        fillers = int((self._room.sum() - self._needs.sum(1).min()) / _FILLER) + 1
        self.bodies = len(units) + 2 * fillers
        self._owners = np.r_[bodies, len(units) : self.bodies]
        self._offsets = np.r_[offsets, np.zeros(2 * fillers)]
        self._swelling = np.ones(len(bodies))
        self._charge()

        # Poisson's equation, solved in the cosine basis.
        waves = np.meshgrid(*(np.pi * np.arange(n) / n for n in self._shape), indexing="ij")
        self._response = 1 / np.maximum(sum(2 - 2 * np.cos(wave) for wave in waves), 1e-9)
        self._response[0, 0] = 0

    def start(self, random: np.random.Generator) -> NDArray:
        """The units in the middle of the die, and the fillers all over it."""
        places = random.choice(self._slices, self.bodies, axis=1)
        places[:, : self._units] = self._slices.mean(1, keepdims=True)
        return self.confine(places + random.normal(size=places.shape))

    def confine(self, places: NDArray) -> NDArray:
        return places.clip(*self._bounds)

    def gradient(self, places: NDArray) -> tuple[NDArray, float]:
        """That of the energy, and the share of the units that have no room where they are."""
        particles = places[:, self._owners]
        particles[1] = np.minimum(particles[1] + self._offsets, self._bounds[1][1])
        bins, shares = self._corners(particles)
        real = len(self._swelling)  # The particles after these are fillers.
        push, overflow = np.zeros_like(particles), 0.0
        for charges in self._charges:
            excess = self._gathered((bins[:, :real], shares[:, :real]), charges[:real]) - self._room
            overflow = max(overflow, excess.clip(0).sum() / max(charges[:real].sum(), 1))
            excess += self._gathered((bins[:, real:], shares[:, real:]), charges[real:])
            potential = np.asarray(idctn(np.asarray(dctn(excess)) * self._response))
            for line, slope in zip(push, np.gradient(potential, _BIN), strict=True):
                line += charges * (slope.ravel()[bins] * shares).sum(0)
        return np.array([np.bincount(self._owners, line, self.bodies) for line in push]), overflow

    def wiring(self, graph: Graph, places: NDArray) -> NDArray:
        """The length of wire in each unit of area, were each net spread evenly over its box."""
        pins = places[:, graph.pins[1]]
        low, high = (edge.reduceat(pins, graph.net_starts, 1) for edge in (np.minimum, np.maximum))
        length = (high - low).sum(0) * graph.tree_factors
        low, high = (low / _BIN).round().astype(int), (high / _BIN).round().astype(int) + 1
        level = length / (high - low).prod(0) / _BIN**2
        steps = np.zeros(np.add(self._shape, 1))
        for x, y, sign in ((low, low, 1), (low, high, -1), (high, low, -1), (high, high, 1)):
            np.add.at(steps, (x[0], y[1]), sign * level)
        return gaussian_filter(steps.cumsum(0).cumsum(1)[:-1, :-1], 1.5)

    def make_room_for_wires(self, graph: Graph, places: NDArray) -> None:
        """Let units swell a little where the wires are too dense to route, and shrink elsewhere."""
        bins = (places[:, self._owners[: len(self._swelling)]] / _BIN).round().astype(int)
        strain = self.wiring(graph, places)[*bins] / _WIRING_LIMIT
        swelling = (self._swelling * strain.clip(0.7, 1.5) ** _SWELLING_RATE).clip(
            1, _MOST_SWELLING
        )
        added = (self._needs * (swelling - 1)).sum(1)
        spare = 0.9 * (self._room.sum() - self._needs.sum(1)).clip(0)
        self._swelling = 1 + (swelling - 1) * min(1, *(spare / np.maximum(added, 1)))
        self._charge()

    def _charge(self) -> None:
        """Half of the fillers are in each field, and share what is left of its room."""
        needs, fillers = self._needs * self._swelling, (self.bodies - self._units) // 2
        left = (self._room.sum() - needs.sum(1)).clip(0) / fillers
        self._charges = np.c_[needs, np.repeat(np.diag(left), fillers, axis=1)]
        self.charges = np.bincount(self._owners, self._charges.sum(0), self.bodies)

    def _corners(self, particles: NDArray) -> tuple[NDArray, NDArray]:
        """The four bins around each particle, and its share of each."""
        scaled = particles / _BIN
        whole = scaled.astype(int)
        (x, y), height = (scaled - whole).astype("f4"), self._shape[1]
        bins = whole[0] * height + whole[1] + np.array([[0], [1], [height], [height + 1]])
        return bins, np.array([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])

    def _gathered(self, corners: tuple[NDArray, NDArray], charges: NDArray) -> NDArray:
        bins, shares = corners
        sums = np.bincount(bins.ravel(), (shares * charges).ravel(), np.prod(self._shape))
        return sums.reshape(self._shape)
