"""The comparison with t reaches every bit of all m elements, and nothing beyond the inputs."""

import numpy as np
import pytest

from meds_hw.host import Device
from meds_hw.protocol import Opcode
from meds_hw.schemes.mayo.sets import ELEMENT_BITS
from tests.mayo import events
from tests.mayo.cores import ODD, ROOMY, SECOND, SMALL, SQUARE
from tests.schemes.cases import KeyInCommand, ResidentKey
from tests.schemes.examples import Example, flipped
from tests.schemes.subjects import name_of, tiers


@tiers("step", 3, 1)
@pytest.mark.parametrize("way", [KeyInCommand, pytest.param(ResidentKey, marks=pytest.mark.slow)])
@pytest.mark.parametrize("params", SMALL.sets + SECOND.sets, ids=name_of)
def test_a_signature_that_misses_t_in_one_bit_is_invalid(core, params, way, step):
    """Every third bit reaches each element, and each place in an element."""
    example, verifier = Example(params, 0), way(Device(core))
    units = np.eye(params.m, dtype=np.uint8)
    bits = range(0, ELEMENT_BITS * params.m, step)
    errors = [units[bit // ELEMENT_BITS] << bit % ELEMENT_BITS for bit in bits]
    signed = example.message, example.signature
    for bit, public_key in zip(bits, events.keys_that_miss(example, errors), strict=True):
        assert not verifier.verify(params, public_key, *signed), bit
    assert verifier.verify(params, example.public_key, *signed)


@tiers("step", 5, 1)
@pytest.mark.parametrize("field", ["public_key", "signature"])
@pytest.mark.parametrize("params", [ODD], ids=name_of)
def test_one_changed_bit_anywhere_gets_the_model_s_verdict(core, params, field, step):
    example = Example(params, 0)
    value = getattr(example, field)
    for bit in range(0, 8 * len(value), step):
        setattr(example, field, flipped(value, bit))
        assert example.agrees(core, Opcode.VERIFY), bit


@pytest.mark.parametrize("params", [SQUARE, ODD, ROOMY], ids=name_of)
def test_the_bytes_that_fill_up_a_word_count_for_nothing(core, params):
    assert Example(params, 0).ignores_padding(core, Opcode.VERIFY)
