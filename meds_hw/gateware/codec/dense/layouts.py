"""What passes between the parts of a `DenseSampler`."""

from dataclasses import dataclass
from typing import Any

from amaranth.lib import data

LANES = 8
"""The entries of a group, the candidates of a batch, and the bytes of a word."""

FAULTS = data.StructLayout({"too_large": 1, "padded": 1})


@dataclass(frozen=True)
class Layouts:
    """A sampler's limits, and the payloads that follow from them, in the order of its pipeline."""

    moduli: tuple[int, ...]
    max_bytes: int
    max_length: int
    max_rows: int
    tag: Any

    @property
    def widths(self) -> list[int]:
        """For each modulus, the bits of a candidate, and so the bytes of a batch."""
        return [(modulus - 1).bit_length() for modulus in self.moduli]

    @property
    def width(self) -> int:
        return max(self.widths)

    @property
    def entries(self) -> data.ArrayLayout:
        return data.ArrayLayout(self.width, LANES)

    @property
    def job(self) -> data.StructLayout:
        return data.StructLayout(
            {
                "modulus": range(len(self.moduli)),
                "rejects": 1,
                "bytes": range(self.max_bytes + 1),
                "length": range(self.max_length + 1),
                "rows": range(self.max_rows + 1),
                "aligns": 1,
                "tag": self.tag,
            }
        )

    @property
    def label(self) -> data.StructLayout:
        """What is known of a batch. Its top `surplus` lanes are padding.

        Each job has one more batch than its bytes make: the `end`, which is all zeros.
        """
        modulus = range(len(self.moduli))
        return data.StructLayout(
            {"modulus": modulus, "rejects": 1, "surplus": range(LANES), "end": 1}
        )

    @property
    def step(self) -> data.StructLayout:
        """It passes `size` bytes, with `aligns` the rest of a word too, and may give a batch."""
        size = range(max(self.width, LANES) + 1)
        return data.StructLayout({"size": size, "aligns": 1, "gives": 1, "label": self.label})

    @property
    def batch(self) -> data.StructLayout:
        """Eight candidates, still packed."""
        return data.StructLayout({"data": LANES * self.width, "label": self.label})

    @property
    def run(self) -> data.StructLayout:
        """Eight candidates that were kept, with no regard to rows. Zeros fill a job's `end`."""
        return data.StructLayout({"entries": self.entries, "faults": FAULTS, "end": 1})

    @property
    def shape(self) -> data.StructLayout:
        """What a job makes of its runs. `top` is the index of a row's last entry."""
        top, rows = range(max(self.max_length, 2 * LANES)), range(self.max_rows + 1)
        return data.StructLayout({"top": top, "rows": rows, "rejects": 1, "tag": self.tag})

    @property
    def group(self) -> data.StructLayout:
        return data.StructLayout({"entries": self.entries, "last": 1, "tag": self.tag})
