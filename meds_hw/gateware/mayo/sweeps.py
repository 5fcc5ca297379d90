"""The products of matrices that MAYO needs, each stated as a sweep of the array over some rows.

For each row r, a sweep may first *gather* words into its `sums`, and may then *spread* the sums
over its `targets`:

    gather, in a triangle:   sums[i] += X_i[c] · (the next word), for c from r to the last row
    gather, in a rectangle:  sums[i][c] += X_i[r] · (the next word), for each of its columns c
    spread:                  targets[i][j] += X_i[r] · sums[j], for each vector j

All vectors i of a group take a step together. X is the family that the region belongs to.
"""

from dataclasses import dataclass, replace
from typing import Any

from amaranth.lib import enum

from meds_hw.gateware.mayo import needs
from meds_hw.gateware.mayo.shape import MayoShape, Region
from meds_hw.gateware.program.commands import CommandTest
from meds_hw.schemes.mayo.sets import MayoSet

_ONE_WORD = Region(0, 1, 1, 1)


class Weights(enum.Enum, shape=2):
    """What stands for X_i[r]."""

    ZERO = 0
    TABLE = 1
    IDENTITY = 2
    """1 in the sweep's i-th row, and else 0."""
    SOLUTION = 3
    """As `IDENTITY`, times the solver's next element for each word's vector."""


class SumColumn(enum.Enum, shape=2):
    """Which column of `sums` a step works on."""

    FIRST = 0
    BY_WORD = 1
    BY_ROW = 2


@dataclass(frozen=True)
class ArraySweep:
    rows: range
    sums: Region
    needed: CommandTest

    gathers: int = 0
    """How many vectors a row of a rectangle takes. Any number makes a `triangle` gather."""
    triangle: bool = False
    weights: Weights = Weights.TABLE
    entry: SumColumn = SumColumn.FIRST
    fresh: bool = False
    """The first vector that is gathered into a sum replaces it."""
    expanded: bool = False
    """The words come from AES."""
    stored: bool = False
    """The words come from the store, or are added to those from AES."""
    marks: bool = False
    """The word is the r-th unit vector."""
    tabulates: bool = False
    """Element r of each sum goes to the table of scalars."""

    spreads: int = 0
    """How many sums are spread."""
    targets: Region = _ONE_WORD
    target_weights: Weights = Weights.TABLE
    saves_at: int | None = None
    """The sums also go to the store, row after row from this address."""


def sweeps(shape: MayoShape, params: MayoSet) -> dict[str, ArraySweep]:
    return _Sweeps(shape, params).all()


class _Sweeps:
    def __init__(self, shape: MayoShape, params: MayoSet) -> None:
        self.shape, self.params, self.at = shape, params, shape.places(params)
        self.vinegar, self.oil = range(params.v), range(params.v, params.n)

    def all(self) -> dict[str, ArraySweep]:
        return self._of_keys() | self._of_evaluation() | self._of_verifying() | self._of_signing()

    def _over_p1(self, sums: Region, vectors: int, needed: CommandTest, **more: Any) -> ArraySweep:
        flags = {"triangle": True, "fresh": True, "expanded": True}
        return ArraySweep(self.vinegar, sums, needed, 1, spreads=vectors, **flags, **more)

    def _over_p2(self, sums: Region, needed: CommandTest, **more: Any) -> ArraySweep:
        o = self.params.o
        return ArraySweep(
            self.vinegar, sums, needed, o, entry=SumColumn.BY_WORD, expanded=True, **more
        )

    def _save(self, vectors: Region, count: int, address: int, needed: CommandTest) -> ArraySweep:
        return ArraySweep(
            range(1), vectors, needed, spreads=count, target_weights=Weights.ZERO, saves_at=address
        )

    def _clear(self, start: int, end: int) -> ArraySweep:
        words = Region(start, 1, end - start, 1)
        zeros = {"weights": Weights.ZERO, "entry": SumColumn.BY_WORD, "fresh": True}
        return ArraySweep(range(1), words, needs.signs, end - start, **zeros)

    def _of_keys(self) -> dict[str, ArraySweep]:
        at, o, prepares = self.at, self.params.o, needs.prepares_key
        return {
            "P1 with oil": self._over_p1(at.oil_sums, o, needs.makes_key, targets=at.oil_pairs),
            "P2 with oil": self._over_p2(at.oil_pairs, needs.makes_key),
            "O to words": ArraySweep(
                self.vinegar, at.oil_vectors, prepares, 1, fresh=True, marks=True
            ),
            "oil's ones": ArraySweep(
                self.oil, at.oil_vectors, prepares, 1, weights=Weights.IDENTITY, marks=True
            ),
            "save oil": self._save(at.oil_vectors, o, self.shape.key_at, prepares),
            "save U": self._over_p1(
                at.oil_sums, o, prepares, target_weights=Weights.ZERO, saves_at=at.u_at
            ),
        }

    def _of_evaluation(self) -> dict[str, ArraySweep]:
        at, (n, k), evaluates = self.at, (self.params.n, self.params.k), needs.evaluates
        placed = {"gathers": 1, "weights": Weights.IDENTITY, "fresh": True, "stored": True}
        return {
            "fetch vectors": ArraySweep(range(k), at.signing_vectors, evaluates, **placed),
            "fetch t": ArraySweep(range(1), at.signing_sums, evaluates, **placed),
            "tabulate": ArraySweep(
                range(n), at.signing_vectors, evaluates, 1, weights=Weights.ZERO, tabulates=True
            ),
        }

    def _of_verifying(self) -> dict[str, ArraySweep]:
        """P2 is summed by columns, which transposes its share. The labels are symmetric."""
        at, (n, k), verifies = self.at, (self.params.n, self.params.k), needs.verifies
        of_p3 = {"triangle": True, "entry": SumColumn.BY_ROW, "stored": True, "targets": at.pairs}
        return {
            "P1 with s": self._over_p1(at.signing_sums, k, verifies, targets=at.pairs),
            "P2 with s": self._over_p2(at.column_sums, verifies),
            "P3 with s": ArraySweep(self.oil, at.column_sums, verifies, 1, spreads=k, **of_p3),
            "λ with s": ArraySweep(range(n), at.pairs, verifies, 1, expanded=True),
        }

    def _of_signing(self) -> dict[str, ArraySweep]:
        at, (o, k), signs = self.at, (self.params.o, self.params.k), needs.signs
        both = replace(at.pairs, groups=at.pairs.groups + at.crossed.groups)
        merging = {
            "entry": SumColumn.BY_ROW,
            "targets": at.mixed,
            "target_weights": Weights.IDENTITY,
        }
        y = at.system.address(self.shape.geometry, at.system.columns)
        return {
            "clear all": self._clear(at.pairs.base, y + at.words),
            "λ with both": ArraySweep(self.vinegar, both, signs, 1, expanded=True),
            "λ with oil's ones": ArraySweep(
                self.oil, at.crossed, signs, 1, weights=Weights.IDENTITY, expanded=True
            ),
            "P1 with both": self._over_p1(at.signing_sums, k, signs, targets=both),
            "P2 + U with u": self._over_p2(at.mixed, signs, stored=True, fresh=True),
            "merge M": ArraySweep(range(k), at.crossed, signs, spreads=o, **merging),
            "clear A": self._clear(min(at.system.base, y - 1), y),
            "add oil": ArraySweep(
                range(k), at.signing_vectors, signs, o, weights=Weights.SOLUTION, stored=True
            ),
            "save s": self._save(at.signing_vectors, k, self.shape.vectors_at, signs),
        }
