"""The model against the reference implementation's answers, and against itself on tiny sets."""

from dataclasses import replace
from hashlib import sha256, shake_128, shake_256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meds_hw import model
from meds_hw.host import kat
from meds_hw.model.cross.verifying import Checks, check
from meds_hw.protocol import Feature
from meds_hw.schemes.cross import CROSS_RSDPG_128_FAST, SCHEME
from tests.cross import vectors
from tests.cross.cores import BRIEF, DEEP, SMALL
from tests.cross.oddities import ODDITIES, every_oddity
from tests.schemes.examples import Example, flipped
from tests.schemes.subjects import name_of, tiers


@tiers("records", 1, 10)
@pytest.mark.parametrize("params", SCHEME.sets, ids=name_of)
def test_nist_records(params, records):
    for record in kat.nist_records(params)[:records]:
        answer = kat.model_answer(record)
        digests = {name: kat.digest_of(answer, name) for name in answer.fields}
        assert digests == kat.pinned_digests(record)
        signature = answer.signed_message.removeprefix(record.message)
        assert model.verify(params, answer.public_key, record.message, signature)


@pytest.mark.parametrize(
    "params",
    [
        pytest.param(each, id=each.name, marks=[pytest.mark.slow] * (each != CROSS_RSDPG_128_FAST))
        for each in SCHEME.sets
    ],
)
def test_the_whole_kat_file_is_the_official_one(params):
    records = (replace(each, answer=kat.model_answer(each)) for each in kat.nist_records(params))
    text = kat.format_header(params) + "".join(record.format() for record in records)
    assert sha256(text.encode()).hexdigest() == kat.file_digest(params)


@pytest.mark.parametrize("case", vectors.CASES, ids=str)
def test_case(case):
    vectors.check_case(case, model)


@given(st.sampled_from(SMALL.sets), st.integers(), st.binary(min_size=1), st.data())
def test_a_signature_is_valid_until_any_one_bit_changes(params, number, message, data):
    example = Example(params, number)
    example.message = message
    values = [example.public_key, message, example.signature]
    assert model.verify(params, *values)
    index = data.draw(st.sampled_from([0, 1, 2, 2]))
    values[index] = flipped(values[index], data.draw(st.integers(0, 8 * len(values[index]) - 1)))
    assert not model.verify(params, *values)


@every_oddity
def test_odd_input_fails_the_check_that_is_meant_and_no_other(params, oddity):
    for example in oddity.examples(params, 3):
        checks = check(params, example.public_key, example.message, example.signature)
        assert checks == tuple(name != oddity.fails for name in Checks._fields)


def test_each_check_has_an_oddity():
    assert {oddity.fails for oddity in ODDITIES} == {None, *Checks._fields}


@pytest.mark.parametrize(
    ("params", "shake", "size"), [(BRIEF, shake_128, 48), (DEEP, shake_256, 72)]
)
def test_the_derived_seed_is_the_one_that_the_manual_states(params, shake, size):
    key, fresh = Example(params, 0).secret_key, bytes(range(32))
    expected = shake(key + fresh + b"\x02\x01" + bytes(6)).digest(size)
    assert model.expand_seed(params, Feature.SIGN, fresh, key, 0x102) == expected
