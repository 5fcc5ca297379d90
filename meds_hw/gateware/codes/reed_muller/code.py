"""What a duplicated Reed–Muller code is, for its encoder and its decoder."""

from collections.abc import Sequence
from dataclasses import dataclass

BYTE = 8
WORD = 64
LENGTH = 128
"""The bits of one copy."""


@dataclass(frozen=True)
class ReedMullerCode:
    """A byte b becomes a *block*: 128 bits, `copies` times in a row.

    Bit j of a copy is bit 7 of b, plus the parity of b AND (j XOR `index_mask`). Any
    32·copies − 1 wrong bits in a block can be mended.
    """

    copies: int = 1
    index_mask: int = 0

    def __post_init__(self) -> None:
        if self.copies < 1 or self.copies % 2 == 0:
            raise ValueError(f"the copies must be an odd number from 1 up, not {self.copies}")
        if not 0 <= self.index_mask < LENGTH:
            raise ValueError(f"an index mask is from 0 to {LENGTH - 1}, not {self.index_mask}")

    @property
    def words(self) -> int:
        """Of a block."""
        return self.copies * LENGTH // WORD


def common_mask(codes: Sequence[ReedMullerCode]) -> int:
    """The index mask of the codes that one block is built for."""
    if len({code.index_mask for code in codes}) != 1:
        raise ValueError("a block needs one code or more, all with the same index mask")
    return codes[0].index_mask
