"""What the engine can ask of `Algebra`."""

from amaranth.lib import data, enum

from meds_hw.schemes.sdith.sets import MAX_DEPTH, SdithConfig


class Task(enum.Enum, shape=3):
    TAKE = 0
    """Store the repetition's party words, one for each byte of a share."""
    COMPLETE = 1
    """To sign, after TAKE: give the end of aux, which is Σ a·b − c of the plain lane."""
    MULTIPLY = 2
    """After TAKE: compute and store every party's s_B."""
    EVALUATE = 3
    """After MULTIPLY: take r and ε, and to verify α and β. Give the repetition's transcript."""
    CHECK = 4
    """As a signer's EVALUATE of a key with a = b = c = 0, but give nothing and set `sound`."""
    WITNESS = 5
    """For each half, take u pairs of a position and a value, and then the other positions.

    It builds on the zeros that a scrub leaves, so it must be the first task after one.
    """
    SYNDROME = 6
    """After WITNESS: give y, and then the key's witness."""


def task_layout(config: SdithConfig) -> data.StructLayout:
    repetitions = range(max(params.tau for params in config.sets))
    return data.StructLayout(
        {"task": Task, "repetition": repetitions, "verifies": 1, "hidden": MAX_DEPTH}
    )
