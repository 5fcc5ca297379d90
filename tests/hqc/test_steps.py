"""The model's steps, each on its own: the product, the samplers, the field and both codes."""

import random
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meds_hw.model.binary_field import BinaryField
from meds_hw.model.cyclic import cyclic_product, from_positions
from meds_hw.model.hqc import codes
from meds_hw.model.hqc.vectors import from_bytes, key_vector, noise_vector, to_bytes, xof_stream
from meds_hw.model.reed_muller import POINTS, ReedMuller
from meds_hw.model.reed_solomon import ReedSolomon
from meds_hw.schemes.hqc.sets import HQC_1, STANDARD_SETS
from tests.hqc import vectors
from tests.hqc.cores import SMALL

any_set = st.sampled_from(STANDARD_SETS + SMALL.sets)


@given(st.integers(1, 40), st.data())
def test_the_product_is_the_cyclic_convolution(n, data):
    dense = data.draw(st.integers(0, 2**n - 1))
    positions = data.draw(st.sets(st.integers(0, n - 1)))
    bits = [sum(dense >> (i - position) % n & 1 for position in positions) % 2 for i in range(n)]
    assert cyclic_product(dense, positions, n) == sum(bit << i for i, bit in enumerate(bits))


def test_a_padding_bit_counts_as_a_low_coefficient_whose_terms_do_not_wrap():
    assert cyclic_product(1 << 2, [0, 10, 11], 13) == from_positions([2, 12, 0])
    assert cyclic_product(1 << 13 + 2, [0, 10, 11], 13) == from_positions([2, 12])


def stream_of(size, *candidates):
    return iter(b"".join(to_bytes(candidate, size) for candidate in candidates))


def test_the_key_sampler_drops_repeats_and_large_candidates_and_reads_no_further():
    n, limit = HQC_1.n, 16_767_881
    stream = stream_of(3, 5, limit, n + 5, limit - 1, 0, 7)
    assert key_vector(stream, n, 3) == [5, n - 1, 0]
    assert bytes(stream) == bytes([7, 0, 0])
    with pytest.raises(ValueError, match="ended"):
        key_vector(stream, n, 1)


def test_one_replacement_in_the_noise_sampler_can_cause_another():
    n, drawn = 100, [1, 50, 50]
    candidates = [-(-(position - i << 32) // (n - i)) for i, position in enumerate(drawn)]
    assert noise_vector(stream_of(4, *candidates), n, 3) == [0, 1, 50]


@given(st.sampled_from([key_vector, noise_vector]), st.integers(1, 60), st.binary(), st.data())
def test_a_sampler_gives_distinct_positions_below_n(sampler, n, seed, data):
    weight = data.draw(st.integers(1, n))
    positions = sampler(xof_stream(seed), n, weight)
    assert len(positions) == len(set(positions) & set(range(n))) == weight


def test_the_field_is_that_of_aes():
    field = codes.FIELD
    assert (field.multiply(0x57, 0x83), field.inverse(0x53)) == (0xC1, 0xCA)
    assert {field.multiply(a, field.inverse(a)) for a in range(1, 256)} == {1}
    with pytest.raises(ValueError, match="generates no field"):
        BinaryField(0x11B, 0x02)


def test_the_generator_polynomial():
    generator = bytes(codes.outer_code(HQC_1).generator)
    assert generator.hex() == "4a51e072dd736e585b978b9754b815f261c7577168b8c56f59519c4780d901"


@pytest.mark.parametrize("case", vectors.REED_SOLOMON, ids=str)
def test_reed_solomon(case):
    code = codes.outer_code(case.params)
    assert code.encode(case["message"]) == case["word"]
    assert code.decode(case["received"]) == case["message"]


def test_a_small_reed_solomon_code_mends_every_pattern_of_up_to_t_errors():
    code, message = ReedSolomon(BinaryField(0b1011, 0b10), t=2), bytes([3, 0, 6])
    for first, second, a, b in product(range(7), range(7), range(8), range(8)):
        word = bytearray(code.encode(message))
        word[first] ^= a
        word[second] ^= b
        assert code.decode(bytes(word)) == message


@pytest.mark.parametrize("case", vectors.REED_MULLER, ids=str)
def test_reed_muller(case):
    assert codes.inner_code(case.params).decode(case["received"]) == bytes([case.fields["symbol"]])


def test_the_reed_muller_words_have_the_specified_bit_order():
    words = {0x01: "55" * 16, 0x04: "0f" * 16, 0x08: "00ff" * 8, 0x40: "00" * 8 + "ff" * 8}
    for symbol, word in (words | {0x80: "ff" * 16}).items():
        assert codes.inner_code(HQC_1).encode(bytes([symbol])).hex() == word * HQC_1.copies


@given(st.sampled_from([1, 3]), st.integers(0, POINTS - 1), st.integers())
def test_a_block_decodes_to_the_nearest_word_and_ties_go_to_the_least(copies, mask, seed):
    code, block = ReedMuller(copies, mask), random.Random(seed).randbytes(copies * POINTS // 8)

    def rank(symbol):
        distance = (from_bytes(code.encode(bytes([symbol]))) ^ from_bytes(block)).bit_count()
        return distance, symbol % POINTS

    assert code.decode(block) == bytes([min(range(256), key=rank)])


@given(any_set, st.integers(), st.data())
def test_t_wrong_blocks_and_the_most_flips_in_all_others_are_mended(params, seed, data):
    rng, block_bits = random.Random(seed), POINTS * params.copies
    message = rng.randbytes(params.k)
    symbols, flips = bytearray(codes.outer_code(params).encode(message)), []
    for index in rng.sample(range(params.n1), data.draw(st.integers(0, params.t))):
        symbols[index] ^= rng.randrange(1, 256)
    for start in range(0, 8 * params.code_bytes, block_bits):
        flips += rng.sample(range(start, start + block_bits), block_bits // 4 - 1)
    received = from_bytes(codes.inner_code(params).encode(bytes(symbols))) ^ from_positions(flips)
    assert codes.decode(params, to_bytes(received, params.code_bytes)) == message
