"""Stuffing and framing against the host's codec, under stalls."""

import random

from amaranth import Module
from amaranth.lib import wiring
from cobs import cobs

from meds_hw.gateware.link.cobs import Stuffer, Unstuffer
from meds_hw.gateware.link.frames import Deframer, Framer
from meds_hw.host.frames import Frame, encode
from tests.harness import receive, send, simulate
from tests.parrot import from_board

PAYLOADS = [b"", bytes(8), b"\xff" * 240, random.Random(0).randbytes(24)]
FRAMES = [Frame(payload, {"session": 0x123456 + at}) for at, payload in enumerate(PAYLOADS)]


def through(first, second, payloads, count):
    m, got = Module(), []
    m.submodules += [first, second]
    wiring.connect(m, first.o, second.i)

    async def feed(ctx):
        await send(ctx, first.i, payloads, stall=0.3)

    async def drain(ctx):
        got.extend(await receive(ctx, second.o, count, stall=0.3))

    simulate(m, feed, drain)
    return got


def test_the_board_writes_what_the_host_reads():
    beats = []
    for frame in FRAMES:
        body = frame.to_bytes()[:-4]
        beats += [
            {"data": int.from_bytes(body[at : at + 8], "little"), "last": at + 8 == len(body)}
            for at in range(0, len(body), 8)
        ]
    line = b"".join(map(from_board, FRAMES))
    assert bytes(through(Framer(), Stuffer(), beats, len(line))) == line


def test_the_board_reads_what_the_host_writes():
    line = b"\0\0" + b"\0".join(map(encode, FRAMES))
    count = sum(max(1, len(payload) // 8) for payload in PAYLOADS)
    frames, payload = [], b""
    for arrival in through(Unstuffer(), Deframer(), line, count):
        payload += arrival.word.to_bytes(8, "little") * arrival.has_word
        if arrival.end:
            assert arrival.intact
            frames.append(Frame(payload, {"session": arrival.trailer.session}))
            payload = b""
    assert frames == FRAMES


def test_a_wrong_crc_or_a_broken_word_is_not_intact():
    good = FRAMES[0].to_bytes()
    bad = [good[:-1] + b"?", Frame(b"odd", {}).to_bytes(), bytes(4), b""]
    line = b"".join(cobs.encode(frame) + b"\0" for frame in [*bad, good])
    arrivals = through(Unstuffer(), Deframer(), line, len(bad) + 1)
    assert [(arrival.end, arrival.intact) for arrival in arrivals] == [(1, 0)] * 4 + [(1, 1)]
