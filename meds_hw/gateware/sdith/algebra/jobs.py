"""The instructions of the algebra's datapath.

A job has `count` steps, one per clock. Each step can do two things at once:

- The point multipliers compute a·b + c from registers, into the register `d`.
- The array adds a byte of each row times a byte of each column to its sums.

The addresses `a`, `c`, `d` and `party` go up with each step, and `b` stays.
"""

from amaranth.lib import data, enum

from meds_hw.gateware.sdith.algebra.geometry import REGISTERS, Geometry


class Columns(enum.Enum, shape=2):
    """What the array's columns multiply by."""

    REGISTER = 0
    """The register a."""
    MATRIX = 1
    """Block `a` of the step's row of H."""
    UNITS = 2
    """`scalar` in the step's own column and zero in the others, which lines bytes up in a row."""


class Extra(enum.Enum, shape=2):
    """What the array's extra row multiplies by."""

    NOTHING = 0
    VANISHING = 1
    """The coefficients of F."""
    INPUT = 2
    SPILLED = 3
    """The lane of the party words that a job of one step `keeps` its result in."""


class Mark(enum.Enum, shape=2):
    """Which step's result the next job that `waits` must be able to read in its first."""

    NONE = 0
    FIRST = 1
    LAST = 2


def job_layout(geometry: Geometry) -> data.StructLayout:
    register = range(REGISTERS)
    return data.StructLayout(
        {
            "count": range(max(geometry.terms, REGISTERS // 8) + 1),
            "waits": 1,
            "marks": Mark,
            "across": 1,  # addresses go up by a slot, and not by one
            # The operands of the point multipliers.
            "a": register,
            "b": register,
            "c": register,
            "scalar": 8,
            "reads_b": 1,  # or else b is `scalar`
            "reads_c": 1,  # or else c is zero
            "shifts": 1,  # add X·a, where the bytes of all steps' a are one polynomial
            "adds_one": 1,  # add 1 to each point that the last test found not to be zero
            "drains": 1,  # add the step's row of the array, and then clear that; b must be zero
            # Where their results go.
            "d": register,
            "writes": 1,
            "tests": 1,
            "keeps": 1,  # the last steps' results become the lanes of some party words
            "emits": 1,
            "tail": range(geometry.columns + 1),  # the bytes that the last step emits
            "ragged": 2,  # whether the even and the odd slots emit only so many, too
            "ends": 1,  # the last step ends a string
            # The operands of the array.
            "columns": Columns,
            "extra": Extra,
            "echoes": 1,  # input bytes are emitted as they came
            "party": range(geometry.party_words),  # given within the repetition
            "shares": 1,  # the other rows multiply by the party words
            "closes": 1,  # except in the last step, where F has its leading 1 and they have 0
            "offsets": 1,  # or rather their offsets o
        }
    )
