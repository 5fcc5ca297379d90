"""The encoder and the decoders at HQC's sizes. No test at the core's port can try a decoder."""

import random

import pytest

from meds_hw.gateware.codes.concatenated import (
    ConcatenatedDecoder,
    ConcatenatedEncoder,
)
from meds_hw.gateware.codes.reed_muller import ReedMullerDecoder
from meds_hw.gateware.hqc.datapath import code_of
from meds_hw.model.hqc.codes import encode, inner_code, outer_code
from meds_hw.schemes.hqc.sets import HQC_1, STANDARD_SETS
from tests.gateware.codes.coders import Coder, at_the_limit, check_scrub, with_errors
from tests.hqc.vectors import REED_MULLER, REED_SOLOMON

BUILDS = {"every set": (STANDARD_SETS, 16), "one set": ((HQC_1,), 8)}
"""The sets and the points per clock."""

ENCODER_CYCLES = {"HQC-1": 260, "HQC-3": 388, "HQC-5": 516}
"""From the last word of the message to the first word out."""
DECODER_CYCLES = {
    ("HQC-1", 16): 150,
    ("HQC-3", 16): 161,
    ("HQC-5", 16): 222,
    ("HQC-1", 8): 149,
}
"""From the last word in to the last word of the message."""


@pytest.fixture(
    scope="module", params=["every set", pytest.param("one set", marks=pytest.mark.slow)]
)
def build(request):
    return BUILDS[request.param]


@pytest.fixture(scope="module")
def sets(build):
    return build[0]


@pytest.fixture(scope="module")
def encoder(sets):
    return Coder(ConcatenatedEncoder([code_of(params) for params in sets]))


@pytest.fixture(scope="module")
def decoder(build):
    sets, points = build
    return Coder(ConcatenatedDecoder([code_of(params) for params in sets], points))


def decode_word(decoder, sets, params, word, **stalls):
    """Each byte goes in as a clean block, so the Reed–Solomon decoder gets just this word."""
    return decoder.run(sets.index(params), inner_code(params).encode(word), params.k, **stalls)


def test_the_references_reed_solomon_words(sets, encoder, decoder):
    entries = [entry for entry in REED_SOLOMON if entry.params in sets]
    assert {entry.params for entry in entries} == set(sets)
    for entry in entries:
        params, message = entry.params, entry["message"]
        run = encoder.run(sets.index(params), message, params.code_bytes)
        assert run.output == inner_code(params).encode(entry["word"]), entry
        assert decode_word(decoder, sets, params, entry["received"]).output == message, entry


@pytest.mark.slow
def test_the_references_reed_muller_blocks_alone(build):
    sets, points = build
    decoder = Coder(ReedMullerDecoder([code_of(params).inner for params in sets], points))
    for entry in REED_MULLER:
        if entry.params in sets:
            run = decoder.run(sets.index(entry.params), entry["received"], 1)
            assert run.output[0] == entry.fields["symbol"], entry


def test_the_references_reed_muller_blocks(sets, decoder):
    """The block stands for a message byte, in a word with t errors: one more would be too many."""
    rng, entries = random.Random(0), [entry for entry in REED_MULLER if entry.params in sets]
    assert {entry.params for entry in entries} == set(sets)
    for entry in entries:
        params = entry.params
        message = rng.randbytes(params.k - 1) + bytes([entry.fields["symbol"]])
        others = with_errors(rng, outer_code(params).encode(message)[:-1], params.t)
        blocks = inner_code(params).encode(others) + entry["received"]
        assert decoder.run(sets.index(params), blocks, params.k).output == message, entry


def test_every_number_of_errors_is_mended_in_the_same_time(sets, decoder):
    rng, timings = random.Random(1), {}
    cases = [(params, errors) for params in sets for errors in range(params.t + 1)] * 2
    for params, errors in rng.sample(cases, len(cases)):
        message = rng.randbytes(params.k)
        word = with_errors(rng, outer_code(params).encode(message), errors)
        run = decode_word(decoder, sets, params, word, stall=0.2, output_stall=0.5)
        assert run.output == message, (params.name, errors)
        assert run.timing == timings.setdefault(params, run.timing)


def test_wrong_blocks_and_flipped_bits_at_the_limit(sets, encoder, decoder):
    rng = random.Random(2)
    for select, params in [*enumerate(sets)] * 4:
        message, stalls = rng.randbytes(params.k), {"stall": 0.2, "output_stall": 0.5}
        run = encoder.run(select, message, params.code_bytes, **stalls)
        assert run.output == encode(params, message)
        received = at_the_limit(rng, code_of(params), message)
        assert decoder.run(select, received, params.k, **stalls).output == message


def test_the_cycles_are_the_same_for_zeros_ones_and_noise(build, encoder, decoder):
    sets, points = build
    fills = [bytes, lambda size: b"\xff" * size, random.Random(3).randbytes]
    for select, params in enumerate(sets):
        code = code_of(params)
        for fill in fills:
            run = encoder.run(select, fill(params.k), params.code_bytes)
            assert run.latency == ENCODER_CYCLES[params.name]
            assert run.given[-1] - run.given[0] == code.words - 1
            run = decoder.run(select, fill(params.code_bytes), params.k)
            assert run.given[-1] - run.taken[-1] == DECODER_CYCLES[params.name, points]
            assert run.taken[-1] < params.n1 * max(code.inner.words, 128 // points)


def test_a_scrub_leaves_no_trace(sets, encoder, decoder):
    rng, select, params = random.Random(4), len(sets) - 1, sets[-1]
    check_scrub(encoder, select, rng.randbytes(params.k), params.code_bytes)
    check_scrub(decoder, select, rng.randbytes(params.code_bytes), params.k)
