"""The sizes of a `BankArray`, and the steps that it takes."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Mux, Value
from amaranth.lib import data

from meds_hw.gateware.field.binary import GaloisField
from meds_hw.gateware.storage.scrub import SCRUB_DEPTH

FEED_LATENCY = 2
"""From a step to the cycle in which the array takes its `feed`, which has one LUT to pass."""
LATCH_LATENCY = 2
"""From a step that latches to the first step that reads the new latches."""
WORD_LATENCY = 3
"""From a step to its x on `word`."""
PICK_LATENCY = 4
"""From a step to its row of the latches on `picked`."""


@dataclass(frozen=True)
class BankGeometry:
    """`banks` memories, each of `depth` words of so many `elements`.

    A word is cut into stripes of `stripe` elements, and each stripe has its own copy of the
    controls. So only those have to cross the chip.
    """

    field: GaloisField
    banks: int
    elements: int
    depth: int
    stripe: int = 16

    def __post_init__(self) -> None:
        if self.banks < 2:
            raise ValueError(f"an array has at least 2 banks, not {self.banks}")
        if self.stripe < 2 or self.stripe & (self.stripe - 1):
            raise ValueError(f"a stripe is a power of two from 2 up, not {self.stripe}")
        if self.elements < 1 or self.elements % self.stripe:
            raise ValueError(f"a word is whole stripes of {self.stripe}, not {self.elements}")
        if not 2 <= self.depth <= SCRUB_DEPTH or self.depth & (self.depth - 1):
            raise ValueError(f"the depth is a power of two up to {SCRUB_DEPTH}, not {self.depth}")

    @property
    def stripes(self) -> int:
        return self.elements // self.stripe

    @property
    def word_bits(self) -> int:
        return self.elements * self.field.width

    @property
    def row_bits(self) -> int:
        """One more than a word's elements need, so that a row can lie outside the word."""
        return (2 * self.elements - 1).bit_length()

    @property
    def no_row(self) -> int:
        return (1 << self.row_bits) - 1

    @property
    def scalars(self) -> data.ArrayLayout:
        """An element for each bank."""
        return data.ArrayLayout(self.field.width, self.banks)

    @property
    def step(self) -> data.StructLayout:
        """All zeros do nothing, so the steps of controllers that take turns can be ORed."""
        return data.StructLayout(
            {
                "address": range(self.depth),
                "scalars": self.scalars,
                "overwrites": 1,
                "latches": 1,
                "reuses": 1,
                "bank": range(self.banks),
                "marks": 1,
                "row": self.row_bits,
            }
        )

    def words(self, elements: int) -> int:
        """How many words a vector takes."""
        return -(-elements // self.elements)

    def groups(self, vectors: int) -> int:
        """How many addresses it takes to hold a word of each vector, one to a bank."""
        return -(-vectors // self.banks)

    def only_in(self, bank: Value, scalar: Any) -> Value:
        """Scalars that are zero but for one bank's."""
        zero = Const(0, self.field.width)
        return Cat(Mux(bank == each, scalar, zero) for each in range(self.banks))
