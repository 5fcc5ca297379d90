# amaranth: UnusedElaboratable=no

import random

import pytest

from meds_hw.gateware.codes.reed_muller import ReedMullerCode, ReedMullerDecoder, ReedMullerEncoder
from tests.gateware.codes.coders import Coder, inner_model, with_flips

CODES = [ReedMullerCode(copies, index_mask=0x6C) for copies in (1, 7, 3)]
EVERY_BYTE = bytes(range(256))
SLOW_POINTS = [pytest.param(points, marks=pytest.mark.slow) for points in (2, 4, 8, 16, 32)]


@pytest.fixture(scope="module", params=[64, *SLOW_POINTS])
def points(request):
    return request.param


@pytest.fixture(scope="module")
def decoder(points):
    return Coder(ReedMullerDecoder(CODES, points))


def test_the_encoder_on_every_byte():
    encoder = Coder(ReedMullerEncoder(CODES))
    for select, code in enumerate(CODES):
        blocks = inner_model(code).encode(EVERY_BYTE)
        run = encoder.run(select, EVERY_BYTE, len(blocks), stall=0.3, output_stall=0.3)
        assert run.output == blocks


@pytest.mark.parametrize("select", range(len(CODES)))
def test_every_byte_clean_and_with_all_the_flips_that_it_bears(decoder, points, select):
    rng, code = random.Random(0), CODES[select]
    for flips in (0, 32 * code.copies - 1):
        blocks = (inner_model(code).encode(bytes([byte])) for byte in EVERY_BYTE)
        run = decoder.run(select, b"".join(with_flips(rng, each, flips) for each in blocks), 256)
        assert run.output == EVERY_BYTE
        assert run.given[-1] - run.given[0] == 255 * max(code.words, 128 // points)


@pytest.mark.parametrize("select", range(len(CODES)))
@pytest.mark.parametrize(("stall", "output_stall"), [(0.5, 0), (0, 0.98)])
def test_noise_and_its_ties_are_decoded_as_by_the_model(decoder, select, stall, output_stall):
    code = CODES[select]
    noise = random.Random(1).randbytes(300 * 8 * code.words)
    run = decoder.run(select, noise, 300, stall=stall, output_stall=output_stall)
    assert run.output == inner_model(code).decode(noise)


def test_bad_arguments_are_refused():
    for copies in (-1, 0, 4):
        with pytest.raises(ValueError, match=f"odd number from 1 up, not {copies}"):
            ReedMullerCode(copies)
    with pytest.raises(ValueError, match="from 0 to 127, not 128"):
        ReedMullerCode(3, 128)
    for points in (1, 12, 128):
        with pytest.raises(ValueError, match=f"from 2 to 64, not {points}"):
            ReedMullerDecoder(CODES, points)
