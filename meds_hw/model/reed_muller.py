"""The first-order Reed–Muller code that turns a byte into 128 bits, with each word repeated."""

from dataclasses import dataclass

import numpy as np

from meds_hw.model.codec import pack, unpack

POINTS = 128
"""The bits of a word."""

_POINTS = np.arange(POINTS)
_PARITIES = np.bitwise_count(_POINTS[:, None] & _POINTS).astype(np.int64) % 2
_HADAMARD = 1 - 2 * _PARITIES


@dataclass(frozen=True)
class ReedMuller:
    """Bit j of the word for a byte b is (bit 7 of b) XOR parity(b AND (j XOR `index_mask`)).

    A block is that word `copies` times in a row.
    """

    copies: int
    index_mask: int = 0

    def encode(self, symbols: bytes) -> bytes:
        """A block for each byte."""
        signs, rows = np.divmod(np.frombuffer(symbols, np.uint8), POINTS)
        words = _PARITIES[rows][:, _POINTS ^ self.index_mask] ^ signs[:, None]
        return pack(np.tile(words, self.copies), 1)

    def decode(self, blocks: bytes) -> bytes:
        """For each block the byte whose block is nearest. Of equals, the least in bits 0 to 6."""
        bits = unpack(blocks, 1, 8 * len(blocks)).reshape(-1, self.copies, POINTS)
        votes = (1 - 2 * bits).sum(axis=1)[:, _POINTS ^ self.index_mask]
        spectra = votes @ _HADAMARD
        peaks = np.abs(spectra).argmax(axis=1)
        negative = spectra[np.arange(len(peaks)), peaks] < 0
        return pack(peaks + POINTS * negative, 8)
