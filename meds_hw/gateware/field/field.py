"""The set of primes that a block is built for."""

from dataclasses import dataclass
from math import isqrt

from amaranth.lib import data


@dataclass(frozen=True)
class Field:
    """Blocks take one of these, and have a `prime` input that indexes `primes` at run time."""

    primes: tuple[int, ...]

    def __post_init__(self) -> None:
        if not self.primes:
            raise ValueError("a field needs at least one prime")
        for q in self.primes:
            # Exact up to 32 bits, and quick beyond.
            if q < 3 or any(q % d == 0 for d in range(2, min(isqrt(q), 1 << 16) + 1)):
                raise ValueError(f"{q} is not an odd prime")

    @property
    def width(self) -> int:
        """The bits of an element, which is always below the chosen prime."""
        return max(self.primes).bit_length()

    @property
    def index(self) -> range:
        """The shape of a `prime` input."""
        return range(len(self.primes))

    @property
    def pair(self) -> data.ArrayLayout:
        """Two neighbours in a row. Matrices travel as streams of pairs, row by row."""
        return data.ArrayLayout(self.width, 2)

    @property
    def tile(self) -> data.ArrayLayout:
        """A 2×2 block."""
        return data.ArrayLayout(self.pair, 2)
