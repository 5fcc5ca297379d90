"""How a product is cut into strips, blocks and steps."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from amaranth import Module
from amaranth.lib import data

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.field import Field


class Side(Enum):
    """Where the matrix Y that an array holds stands, beside the matrix X that streams through."""

    LEFT = "Y·X"
    RIGHT = "X·Y"


@dataclass(frozen=True)
class ProductGeometry:
    """The shape of an array that gives `parallelism` entries of a product per clock.

    X passes in *strips*, each of a few *fibres*: whole columns if Y is on the left, whole rows if
    on the right. A strip comes in as n/2 blocks, each with two neighbours of every fibre. The same
    strip of the product goes out as one block of `rows`×2 per *step*.
    """

    field: Field
    max_n: int
    parallelism: int
    side: Side

    def __post_init__(self) -> None:
        if self.max_n % 2 or not 4 <= self.max_n <= 32:
            raise ValueError(f"max_n must be an even number from 4 to 32, not {self.max_n}")
        if self.parallelism not in (2, 4):
            raise ValueError(f"parallelism must be 2 or 4, not {self.parallelism}")

    @property
    def lanes(self) -> int:
        return self.max_n // 2

    @property
    def rows(self) -> int:
        """The height of a block of the product."""
        return self.parallelism // 2

    @property
    def fibres(self) -> int:
        """The columns or rows in a strip."""
        return 2 if self.side is Side.LEFT else self.rows

    @property
    def outputs(self) -> int:
        """The results per fibre and step."""
        return self.parallelism // self.fibres

    @property
    def steps(self) -> int:
        """The steps of a strip at `max_n`."""
        return self.max_n // self.outputs

    @property
    def operand(self) -> data.ArrayLayout:
        """A block of X, row by row."""
        return data.ArrayLayout(self.field.pair, 2 if self.side is Side.LEFT else self.rows)

    @property
    def result(self) -> data.ArrayLayout:
        """A block of the product, row by row."""
        return data.ArrayLayout(self.field.pair, self.rows)

    @property
    def neighbours(self) -> data.ArrayLayout:
        """A block of X, fibre by fibre."""
        return data.ArrayLayout(self.field.pair, self.fibres)

    def last_index(self, m: Module, n: Any) -> Any:
        """n − 1 in a register. Without its lowest bit, it is the index of a row's last pair."""
        return delayed(m, (n - 1)[: (self.max_n - 1).bit_length()])

    def largest_sum(self, q: int) -> int:
        return self.max_n * (q - 1) ** 2

    @property
    def sum_width(self) -> int:
        """Sums are taken modulo two to this power, which is above every dot product."""
        return self.largest_sum(max(self.field.primes)).bit_length()
