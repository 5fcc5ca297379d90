"""A verdict needs each of the five checks, and each check reaches all that it should."""

from functools import partial
from itertools import accumulate

import pytest

from meds_hw.protocol import Opcode, PacketField, Status
from tests.cross.cores import BRIEF, DEEP, SMALL, UNEVEN
from tests.cross.oddities import every_oddity, sign_anew, unused_slots
from tests.schemes.examples import Example, flipped
from tests.schemes.subjects import name_of, tiers

every_set = pytest.mark.parametrize("params", SMALL.sets, ids=name_of)


def is_valid(core, example, opcode=Opcode.VERIFY):
    example.prepare(core, opcode)
    return {Status.OK: True, Status.INVALID: False}[example.run(core, opcode).status]


def with_bit_changed(params, name, bit):
    example = Example(params, 0)
    example.message = b"one word and a tail"
    for each in ("public_key", "signature"):  # They are made when they are first read.
        getattr(example, each)
    setattr(example, name, flipped(getattr(example, name), bit))
    return example


@tiers("how_many", 2, 30)
@every_oddity
def test_odd_input_gets_the_references_verdict(small, params, oddity, how_many):
    """An honest signature follows each, so no check's failure may outlast its command."""
    honest = Example(params, 0)
    for example in oddity.examples(params, how_many):
        for opcode in (Opcode.VERIFY, Opcode.VERIFY_RESIDENT):
            assert is_valid(small, example, opcode) == (oddity.fails is None), example.number
        assert is_valid(small, honest)


@tiers("step", 61, 1)
@pytest.mark.parametrize("digest", ["d_cmt", "d_2"])
@pytest.mark.parametrize("params", SMALL.sets[1:], ids=name_of)
def test_every_bit_of_both_digests_is_compared(small, params, digest, step):
    """Signed anew, so nothing else is wrong. 61 bits reach each word, and the sets each length."""
    for bit in range(0, 8 * params.digest_size, step):
        example = Example(params, 0)
        sign_anew(example, **{digest: partial(flipped, bit=bit)})
        assert not is_valid(small, example), bit


@tiers("step", 251, 7)
@pytest.mark.parametrize("params", [UNEVEN, DEEP], ids=name_of)
def test_every_unused_slot_must_be_zero(small, params, step):
    example = max((Example(params, number) for number in range(20)), key=unused_slots)
    signature, unused = example.signature, unused_slots(example)
    sizes = params.parts(PacketField.SIGNATURE)
    ends = dict(zip(sizes, accumulate(sizes.values()), strict=True))
    assert unused > 1
    for name in ("path", "proof"):
        bits = range(8 * (ends[name] - unused * sizes[name] // params.slots), 8 * ends[name])
        for bit in [*bits[::step], bits[-1]]:
            example.signature = flipped(signature, bit)
            assert not is_valid(small, example), bit


@every_set
def test_a_changed_bit_at_either_end_of_any_part_is_rejected(small, params):
    for name, field in [
        ("public_key", PacketField.PUBLIC_KEY),
        ("signature", PacketField.SIGNATURE),
    ]:
        end = 0
        for part, size in params.parts(field).items():
            start, end = end, end + 8 * size
            for bit in (start, end - 1):
                assert not is_valid(small, with_bit_changed(params, name, bit)), (part, bit)
    for bit in (0, -1):
        assert not is_valid(small, with_bit_changed(params, "message", bit))


@pytest.mark.slow
@pytest.mark.parametrize("params", [BRIEF, UNEVEN], ids=name_of)
def test_so_is_one_anywhere_in_a_signature(small, params):
    example = Example(params, 0)
    signature = example.signature
    for bit in range(8 * len(signature)):
        example.signature = flipped(signature, bit)
        assert not is_valid(small, example), bit


@every_set
@pytest.mark.parametrize("byte", [b"\0", b"\xff"], ids=bytes.hex)
def test_nothing_but_zeros_or_ones_is_invalid(small, params, byte):
    example = Example(params, 0)
    signature, example.signature = example.signature, byte * params.signature_bytes
    assert not is_valid(small, example)
    example.public_key = byte * params.public_key_bytes
    assert not is_valid(small, example)
    example.signature = signature
    assert not is_valid(small, example)


@every_set
def test_the_bytes_that_fill_up_a_word_are_no_padding_bits(small, params):
    assert Example(params, 0).ignores_padding(small, Opcode.VERIFY)
