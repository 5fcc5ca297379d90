"""How a matrix is cut into words, and the operations on them."""

from dataclasses import dataclass

from amaranth.lib import data

from meds_hw.gateware.field.field import Field


@dataclass(frozen=True)
class EliminationGeometry:
    """Each row is cut into *segments* of `width` elements, a power of two, padded with zeros."""

    field: Field
    max_n: int
    width: int
    inverse: bool

    @property
    def word(self) -> data.ArrayLayout:
        return data.ArrayLayout(self.field.width, self.width)

    @property
    def row(self) -> range:
        return range(self.max_n)

    @property
    def lane(self) -> range:
        return range(self.width)

    @property
    def segment(self) -> range:
        return range(-(-self.max_n // self.width))

    @property
    def column(self) -> data.StructLayout:
        """A column's number."""
        return data.StructLayout({"lane": self.lane, "segment": self.segment})

    @property
    def operation(self) -> data.StructLayout:
        """What the lanes do to the word at `row` and `column.segment`. At most one of:

        load
            Put a pair of the input at `column`, and zeros after it.
        update
            Subtract a multiple of the pivot row, which makes the entry in the pivot's column zero.
        scale
            Divide the row by its pivot.

        A row takes consecutive operations, from `first` to `last`. Unless it is being loaded, it
        starts with the segment of the pivot, whose place in that is `column.lane`. `slot` says
        where the pivot row is kept, and `candidate` marks the row that will give the next pivot.
        """
        flags = dict.fromkeys(["load", "update", "scale", "first", "last", "candidate", "slot"], 1)
        return data.StructLayout({**flags, "row": self.row, "column": self.column})
