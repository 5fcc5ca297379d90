"""The model against the reference implementation's answers, and against itself on tiny sets."""

import random
from dataclasses import replace
from hashlib import sha256, shake_128, shake_256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw import model
from meds_hw.host import kat
from meds_hw.protocol import Feature
from meds_hw.schemes.sdith.sets import SDITH_L1_GF251, SDITH_L1_GF256, STANDARD_SETS, SdithSet
from tests.schemes.examples import Example, flipped
from tests.schemes.subjects import name_of, slow_unless
from tests.sdith import oddities, vectors
from tests.sdith.cores import HALVED, PRIME_SETS, TINY_SETS, WHOLE


@pytest.mark.parametrize("params", STANDARD_SETS, ids=name_of)
@pytest.mark.parametrize("count", [slow_unless(count == 0, count) for count in range(10)])
def test_nist_record(params, count):
    record = kat.nist_records(params)[count]
    answer = kat.model_answer(record)
    assert {name: kat.digest_of(answer, name) for name in answer.fields} == kat.pinned_digests(
        record
    )


@pytest.mark.slow
@pytest.mark.parametrize("params", STANDARD_SETS, ids=name_of)
def test_the_whole_nist_file(params):
    records = [replace(each, answer=kat.model_answer(each)) for each in kat.nist_records(params)]
    text = kat.format_header(params) + "".join(record.format() for record in records)
    assert sha256(text.encode()).hexdigest() == kat.file_digest(params)


@pytest.mark.parametrize(
    "case", [slow_unless(case.name in vectors.SAMPLE, case) for case in vectors.CASES], ids=str
)
def test_case(case):
    case.check_signing(model)


@pytest.mark.parametrize(
    ("case", "name"),
    [slow_unless(name in vectors.SAMPLE, case, name) for case, name in vectors.CHECKS],
    ids=str,
)
def test_check(case, name):
    case.check_verdict(model, name)


def test_the_sample_names_real_cases_and_checks():
    assert vectors.SAMPLE <= {name for case in vectors.CASES for name in (case.name, *case.checks)}


@st.composite
def custom_sets(draw):
    q, d = draw(st.sampled_from([256, 251])), draw(st.integers(1, 2))
    n = draw(st.integers(2, 20) | st.just(q))
    k, u = draw(st.integers(1, d * n - 1)), draw(st.integers(1, min(n - 1, 20)))
    t, tau, depth = (draw(st.integers(*ends)) for ends in [(1, 4), (1, 3), (3, 5)])
    return SdithSet(
        "any", q, draw(st.sampled_from([16, 24, 32])), d * n, k, d * u, d, t, tau, depth
    )


@settings(max_examples=40)
@given(custom_sets(), st.integers(), st.data())
def test_on_any_set_a_signature_is_valid_until_it_or_its_message_changes(params, number, data):
    example = Example(params, number)
    public_key, message, signature = example.public_key, example.message, example.signature
    assert len(signature) == params.signature_bytes
    assert model.key_is_sound(params, example.secret_key)
    assert model.verify(params, public_key, message, signature)
    assert not model.verify(params, public_key, message + b"\0", signature)
    bit = data.draw(st.integers(0, 8 * len(signature) - 1))
    assert not model.verify(params, public_key, message, flipped(signature, bit))


@pytest.mark.parametrize("params", TINY_SETS, ids=name_of)
def test_oddities_get_their_verdicts(params):
    for name, each, valid in oddities.all_oddities(params):
        assert model.verify(params, each.public_key, each.message, each.signature) == valid, name


@pytest.mark.parametrize("params", [WHOLE, HALVED], ids=name_of)
def test_a_key_with_any_bit_changed_is_not_sound(params):
    key = Example(params, 0).secret_key
    assert not any(model.key_is_sound(params, flipped(key, bit)) for bit in range(8 * len(key)))


@pytest.mark.parametrize("params", [WHOLE, HALVED], ids=name_of)
def test_random_bytes_are_no_sound_key_and_their_signature_is_invalid(params):
    example = Example(params, 0)
    example.secret_key = key = random.Random(0).randbytes(params.secret_key_bytes)
    assert not model.key_is_sound(params, key)
    public_key = key[: params.public_key_bytes]
    assert not model.verify(params, public_key, example.message, example.signature)


@pytest.mark.parametrize("params", PRIME_SETS, ids=name_of)
def test_a_key_with_large_bytes_is_sound_and_signs_the_same(params):
    example, key = oddities.with_large_bytes_in_the_key(params)
    assert model.key_is_sound(params, key)
    assert model.sign(params, key, example.message, example.seed) == example.signature


def test_a_key_is_sound_in_its_own_field_alone():
    sets = SDITH_L1_GF256, SDITH_L1_GF251
    verdicts = [[model.key_is_sound(b, Example(a, 0).secret_key) for b in sets] for a in sets]
    assert verdicts == [[True, False], [False, True]]


@pytest.mark.parametrize(
    ("params", "shake", "padded"),
    [
        (WHOLE, shake_128, b"k" * 25 + bytes(7) + b"k" * 20 + bytes(4)),
        (HALVED, shake_256, b"k" * 35 + bytes(5) + b"k" * 27 + bytes(5)),
    ],
    ids=["whole", "halved"],
)
def test_a_seed_is_derived_from_the_padded_key_fresh_bytes_and_the_counter(params, shake, padded):
    key, fresh = b"k" * params.secret_key_bytes, b"f" * 32
    seed = model.expand_seed(params, Feature.SIGN, fresh, key, counter=258)
    size = (2 + params.tau) * params.seed_size
    assert seed == shake(padded + fresh + b"\2\1" + bytes(6)).digest(size)
