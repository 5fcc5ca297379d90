"""Malformed public keys and signatures get the reference's verdict."""

import pytest

from meds_hw.protocol import Opcode, Status
from tests.schemes.examples import Example
from tests.sdith import oddities
from tests.sdith.cores import PRIME_SETS, TINY_SETS, on_each

both_ways = pytest.mark.parametrize("opcode", [Opcode.VERIFY, Opcode.VERIFY_RESIDENT], ids=str)


def check_verdicts(core, opcode, cases):
    for name, example, valid in cases:
        example.prepare(core, opcode)
        assert example.run(core, opcode).status is (Status.OK if valid else Status.INVALID), name


@both_ways
@on_each(TINY_SETS)
def test_a_changed_bit_in_any_part_makes_a_signature_invalid(core, params, opcode):
    check_verdicts(core, opcode, oddities.changed_bits(params))


@on_each(TINY_SETS)
def test_every_byte_of_an_unused_aux_must_be_zero(core, params):
    check_verdicts(core, Opcode.VERIFY, oddities.unused_auxes(params))


@both_ways
@on_each(PRIME_SETS)
def test_large_bytes_count_mod_251_and_are_hashed_as_they_stand(core, params, opcode):
    check_verdicts(core, opcode, oddities.large_bytes(params))


@on_each(TINY_SETS)
def test_the_padding_of_a_parts_last_word_is_ignored(core, params):
    assert Example(params, 0).ignores_padding(core, Opcode.VERIFY)
