"""The comparison reaches every bit of a ciphertext, and nothing beyond it."""

import pytest

from meds_hw.protocol import Opcode
from tests.hqc.cores import QUIET
from tests.schemes.examples import Example, flipped
from tests.schemes.subjects import tiers


@tiers("step", 61, 1)
def test_one_changed_bit_anywhere_is_rejected(small, step):
    """It still decodes, so only the comparison can tell. 61 bits reach each word."""
    example = Example(QUIET, 0)
    example.prepare(small, Opcode.DECAPSULATE_RESIDENT)
    ciphertext, accepted = example.ciphertext, example.expected(Opcode.DECAPSULATE)
    padding = range(QUIET.n, 8 * QUIET.vector_bytes)
    for bit in {*range(0, 8 * len(ciphertext), step), *padding}:
        example.ciphertext = flipped(ciphertext, bit)
        assert example.expected(Opcode.DECAPSULATE) != accepted
        assert example.agrees(small, Opcode.DECAPSULATE_RESIDENT), bit


@pytest.mark.parametrize("opcode", [Opcode.ENCAPSULATE, Opcode.DECAPSULATE], ids=lambda x: x.name)
def test_the_bytes_that_fill_up_a_word_count_for_nothing(small, opcode):
    for params in small.sets:
        assert Example(params, 0).ignores_padding(small, opcode)
