"""The whole-state comparison sees into all of MEDS's blocks."""

from meds_hw.params import TOY
from tests.meds.cores import ODD, SMALL
from tests.schemes.examples import Example
from tests.schemes.leftovers import around_a_wipe


def test_over_a_hundred_registers_and_memories_differ_until_a_wipe():
    before, after = around_a_wipe(SMALL, [Example(TOY, 1), Example(ODD, 2)], "wipe")
    assert len(before) > 100
    assert after == []
