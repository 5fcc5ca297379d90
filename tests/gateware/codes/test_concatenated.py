# amaranth: UnusedElaboratable=no

import random
from dataclasses import replace

import pytest

from meds_hw.gateware.codes.concatenated import (
    ConcatenatedCode,
    ConcatenatedDecoder,
    ConcatenatedEncoder,
)
from tests.gateware.codes.coders import Coder, at_the_limit, check_scrub, encoded

SMALL = ConcatenatedCode(k=8, t=2, copies=1, modulus=0x11D, generator=2, index_mask=0x55)
CODES = [SMALL, replace(SMALL, k=32, t=1, copies=3), replace(SMALL, k=16, t=4)]
STALLS = [(0, 0), (0.5, 0), (0, 0.9), (0.3, 0.3)]


@pytest.fixture(scope="module")
def encoder():
    return Coder(ConcatenatedEncoder(CODES))


@pytest.fixture(scope="module")
def decoder():
    return Coder(ConcatenatedDecoder(CODES, 4))


@pytest.mark.parametrize(("stall", "output_stall"), STALLS)
def test_messages_back_to_back_with_changes_of_code(encoder, decoder, stall, output_stall):
    rng, stalls = random.Random(1), {"stall": stall, "output_stall": output_stall}
    for select in (0, 1, 2, 0, 2, 1):
        code = CODES[select]
        messages = [rng.randbytes(code.k) for _ in range(3)]
        plain, words = b"".join(messages), b"".join(encoded(code, each) for each in messages)
        assert encoder.run(select, plain, len(words), **stalls).output == words
        received = b"".join(at_the_limit(rng, code, each) for each in messages)
        assert decoder.run(select, received, len(plain), **stalls).output == plain


@pytest.mark.parametrize("select", range(len(CODES)))
def test_the_encoder_gives_a_word_per_clock(encoder, select):
    code = CODES[select]
    run = encoder.run(select, bytes(code.k), 8 * code.words)
    assert run.latency <= 16 * code.k + 4
    assert run.given[-1] - run.given[0] == code.words - 1


def test_a_scrub_leaves_no_trace(encoder, decoder):
    rng, code = random.Random(2), CODES[1]
    check_scrub(encoder, 1, rng.randbytes(code.k), 8 * code.words)
    check_scrub(decoder, 1, at_the_limit(rng, code, rng.randbytes(code.k)), code.k)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"k": 12}, "multiple of 8, not 12"),
        ({"modulus": 0x13, "k": 8}, "degree 8, unlike 0x13"),
        ({"copies": 2}, "odd number"),
        ({"t": 124}, "256 symbols needs as many powers"),
    ],
)
def test_a_bad_code_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        replace(SMALL, **changes)


@pytest.mark.parametrize("block", [ConcatenatedEncoder, ConcatenatedDecoder])
def test_codes_that_cannot_share_a_block_are_refused(block):
    with pytest.raises(ValueError, match="same field and generator"):
        block([SMALL, replace(SMALL, generator=4)])
    with pytest.raises(ValueError, match="same index mask"):
        block([SMALL, replace(SMALL, index_mask=0)])
    with pytest.raises(ValueError, match="one code or more"):
        block([])
