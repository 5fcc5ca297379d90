"""The model against the reference implementation's cases, and against itself on tiny fields."""

from hashlib import shake_256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw import model
from meds_hw.params import TOY, ParameterSet
from meds_hw.protocol import Feature
from tests.meds import vectors

seeds = st.binary(min_size=32, max_size=32)


@pytest.mark.parametrize("case", vectors.KEYGEN, ids=str)
def test_keygen(case):
    assert case.matches(*model.keygen(case.params, case.seed))


@pytest.mark.parametrize(
    "case",
    vectors.sample(
        vectors.SIGN,
        "restart-last-round-challenged",
        "A-redrawn-first-round-seeded",
        "B-redrawn-middle-round-challenged",
    ),
    ids=str,
)
def test_sign(case):
    signature = model.sign(case.params, case.secret_key, case.message, case.delta)
    assert case.matches(signature)
    assert model.verify(case.params, case.public_key, case.message, signature)


@pytest.mark.parametrize(
    "case",
    vectors.sample(
        vectors.VERIFY,
        "other-message",
        "unused-path-bytes-set",
        "nu-entry-not-below-q",
        "singular-mu-with-matching-digest",
    ),
    ids=str,
)
def test_verify(case):
    assert model.verify(case.params, case.public_key, case.message, case.signature) == case.valid


@st.composite
def tiny_sets(draw):
    t = draw(st.integers(2, 20))
    q, n, s = draw(st.sampled_from([5, 13, 257])), draw(st.integers(3, 5)), draw(st.integers(2, 5))
    return ParameterSet("tiny", q, n, s, t, w=draw(st.integers(1, t - 1)))


@settings(max_examples=30)
@given(tiny_sets(), seeds, seeds, st.binary(max_size=40))
def test_any_set_verifies_its_own_signatures_only(params, seed, delta, message):
    public_key, secret_key = model.keygen(params, seed)
    signature = model.sign(params, secret_key, message, delta)
    assert len(signature) == params.signature_bytes
    assert model.verify(params, public_key, message, signature)
    assert not model.verify(params, public_key, message + b"\0", signature)


def test_delta_is_derived_from_the_key_seed_the_fresh_bytes_and_the_counter():
    key_seed, fresh = b"k" * 32, b"f" * 32
    delta = model.expand_seed(TOY, Feature.SIGN, fresh, model.keygen(TOY, key_seed)[1], counter=258)
    assert delta == shake_256(key_seed + fresh + b"\2\1" + bytes(6)).digest(32)


def test_wrong_lengths():
    public_key, secret_key = model.keygen(TOY, bytes(32))
    signature = model.sign(TOY, secret_key, b"", bytes(32))
    assert not model.verify(TOY, public_key, b"", signature + b"\0")
    with pytest.raises(ValueError, match="public key is 3593 bytes"):
        model.verify(TOY, secret_key, b"", signature)
    with pytest.raises(ValueError, match="secret key is 1042 bytes"):
        model.sign(TOY, public_key, b"", bytes(32))
