"""The model's steps one by one, and the branches that are too rare for any vector."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw import model
from meds_hw.model.sdith import signing, verifying
from meds_hw.model.sdith.challenges import first_challenge
from meds_hw.model.sdith.fields import elements_of, field_of
from meds_hw.model.sdith.hashes import ElementStream
from meds_hw.model.sdith.keys import draw_secret, polynomials_of
from meds_hw.model.sdith.polynomials import lagrange_weights, vanishing_polynomial
from meds_hw.model.sdith.shares import Share, parties, side_of, with_aux
from meds_hw.schemes.sdith import SDITH_L1_GF251, SDITH_L1_GF256, SDITH_L3_GF251
from tests.schemes.examples import Example
from tests.schemes.subjects import name_of
from tests.sdith.cores import HALVED, TINY_SETS, WHOLE

every_field = pytest.mark.parametrize("q", [256, 251])
every_set = pytest.mark.parametrize("params", TINY_SETS, ids=name_of)

points = st.binary(min_size=4, max_size=4).map(elements_of)


def signer_of(example):
    return signing.SdithSigner(example.params, example.secret_key, example.seed).precompute()


@pytest.mark.parametrize(("q", "product"), [(256, "8f4fe0ee"), (251, "bf931cc2")])
def test_the_references_product_of_two_points(q, product):
    a, b = (elements_of(bytes.fromhex(each)) for each in ("01020304", "fa1163c8"))
    assert field_of(q).multiply_points(a, b).tobytes().hex() == product


@every_field
@settings(max_examples=30)
@given(points, points, points)
def test_any_bytes_obey_a_fields_laws_as_points(q, a, b, c):
    add, times = field_of(q).add, field_of(q).multiply_points
    assert np.array_equal(times(a, b), times(b, a))
    assert np.array_equal(times(times(a, b), c), times(a, times(b, c)))
    assert np.array_equal(times(a, add(b, c)), add(times(a, b), times(a, c)))
    assert times(a, b).any() == (add(a).any() and add(b).any())


@pytest.mark.parametrize(
    ("params", "f", "g"),
    [
        (SDITH_L1_GF256, [0, 236, 238, 23], [93, 93, 214]),
        (SDITH_L1_GF251, [0, 232, 217, 60], [66, 158, 116]),
    ],
    ids=["gf256", "gf251"],
)
def test_f_and_g_start_as_the_references_tables(params, f, g):
    assert vanishing_polynomial(params)[:4].tolist() == f
    assert lagrange_weights(params)[:3].tolist() == g


@every_set
def test_s_takes_the_secrets_values_and_q_vanishes_at_its_positions(params):
    field, positions = field_of(params.q), np.arange(params.n)

    def values(polynomial):
        total = np.zeros(params.n, np.uint8)
        for coefficient in polynomial[::-1]:
            total = field.add(field.multiply(total, positions), coefficient)
        return total

    for half in draw_secret(params, Example(params, 0).key_seed)[0]:
        s, q, _ = polynomials_of(params, half)
        assert np.array_equal(values(s)[half.positions], half.values)
        assert np.count_nonzero(values(s)) == params.u
        assert set(np.flatnonzero(values(np.append(q, 1)) == 0)) == set(half.positions)


def made_up_stream(dropped):
    """GF(251)'s stream of so many bytes 251 to 255, and then 0, 1, 2, …"""
    start = bytes(251 + i % 5 for i in range(dropped))
    return ElementStream(251, lambda size: (start + bytes(i % 251 for i in range(size)))[:size])


@pytest.mark.parametrize(("dropped", "chunks"), [(0, 1), (1, 1), (2, 2), (3, 2), (67, 2), (68, 3)])
def test_a_draw_that_ends_exactly_with_a_chunk_skips_the_next(dropped, chunks):
    stream = made_up_stream(dropped)
    assert stream.draw(64).tolist() == list(range(64))
    assert stream.position == 66 * chunks


def test_a_share_of_level_3_may_need_a_fifth_block():
    size, rate = SDITH_L3_GF251.share_bytes, SDITH_L3_GF251.hashes.xof_rate
    share = made_up_stream(dropped=4 * rate - size + 1).draw(size)
    assert share.tolist() == [i % 251 for i in range(size)]


@every_field
def test_the_zeroth_power_of_zero_is_zero(q):
    powers = field_of(q).powers(np.array([[0, 0, 0, 0], [0, 0, 0, 7]], np.uint8), 5)
    assert not powers[0].any()
    assert powers[1, :2].tolist() == [[1, 0, 0, 0], [0, 0, 0, 7]]


@pytest.mark.parametrize("params", [WHOLE, HALVED], ids=name_of)
def test_at_r_zero_every_polynomial_is_zero_and_the_signature_is_still_valid(params, monkeypatch):
    def with_r_zero(params, h1):
        first, *others = first_challenge(params, h1)
        return [first._replace(r=np.zeros_like(first.r)), *others]

    for module in (signing, verifying):
        monkeypatch.setattr(module, "first_challenge", with_r_zero)
    signer = signer_of(example := Example(params, 0))
    total = Share.of(params, field_of(params.q).sum(signer.repetitions[0].shares))
    assert signer.openings[0][:2] == (total.a.tobytes(), total.b.tobytes())
    assert model.verify(params, example.public_key, b"", signer.signature(b""))


@every_set
def test_the_shares_add_up_to_the_witness_and_each_party_is_its_side(params):
    field, signer = field_of(params.q), signer_of(Example(params, 0))
    _, shares, aux = signer.repetitions[-1]
    shares = with_aux(params, shares, aux)
    total = Share.of(params, field.sum(shares))
    assert total.witness.tobytes() == signer.witness
    assert np.array_equal(total.c, field.sum(field.multiply_points(total.a, total.b)))
    for j, sides in enumerate(parties(params, shares)):
        for side, party in enumerate(sides):
            leaves = [i for i in range(params.leaves) if side_of(params, i, j) == side]
            assert np.array_equal(party, field.sum(shares[leaves]))


@every_set
def test_the_verifier_makes_the_signers_steps_again(params):
    signer = signer_of(example := Example(params, 0))
    verifier = verifying.SdithVerifier(params, example.public_key, example.signature)
    assert list(verifier.commitments) == signer.commitments
    assert (verifier.h1, verifier.transcript) == (signer.h1, signer.transcript)
    assert len(signer.transcript) == params.transcript_bytes
