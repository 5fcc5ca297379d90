"""What a `Transform` can be asked for."""

from amaranth.lib import data, enum


class CodePart(enum.Enum, shape=2):
    """The part of a transformed code that a job gives."""

    COMMITMENT = 0
    """Every slice without its first row."""
    PUBLIC = 1
    """The last row of slice 1, then the slices from 2 on without their first rows."""
    FIRST_TWO = 2
    """Slices 0 and 1, whole, on `stored`."""


def job_layout(code_depth: int) -> data.StructLayout:
    """`base` is the address of the code's first tile."""
    return data.StructLayout({"base": range(code_depth), "kind": CodePart})


PRODUCT = data.StructLayout({"vector": 1, "keep": 1, "to_store": 1})
"""A plain product. With `vector` the left factor is one row; with `keep` the right one stays."""

ROUTE = data.StructLayout({"to_store": 1})
"""Where a result goes."""
