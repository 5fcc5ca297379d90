# amaranth: UnusedElaboratable=no
import random

import pytest

from meds_hw.gateware.link.uart import UartReceiver, UartTransmitter
from tests.harness import receive, send, simulate

BYTES = [0x00, 0xFF, 0x55, 0x80, 0x01, 0xAA]
RATES = [(100_000_000, 2_000_000), (75_000_000, 2_000_000), (100, 25), (100, 23), (100, 20)]


def levels(data):
    return [bit for byte in data for bit in [0, *(byte >> at & 1 for at in range(8)), 1]]


def hear(receiver, bits, bit_cycles, count, phase=0.0):
    got = []

    async def drive(ctx):
        for cycle in range(int((len(bits) - phase) * bit_cycles)):
            ctx.set(receiver.rx, bits[int(cycle / bit_cycles + phase)])
            await ctx.tick()

    async def listen(ctx):
        got.extend(await receive(ctx, receiver.o, count))

    simulate(receiver, drive, listen, limit=int(len(bits) * bit_cycles) + 100)
    return got


@pytest.mark.parametrize("error", [-0.02, 0.02])
@pytest.mark.parametrize(("clock_hz", "baud"), RATES)
def test_receiver_tolerates_two_percent_back_to_back(clock_hz, baud, error):
    bit_cycles = clock_hz / baud / (1 + error)
    data = BYTES * (1 if bit_cycles > 10 else 6)
    phase = random.Random(baud).random()
    assert (
        hear(UartReceiver(clock_hz, baud), [1, *levels(data)], bit_cycles, len(data), phase) == data
    )


def test_receiver_ignores_a_glitch_a_missing_stop_bit_and_a_break():
    def slowly(bits):
        return [bit for bit in bits for _ in range(8)]

    unstopped, line_break = [*levels([0x12])[:-1], 0, 1], [0] * 35 + [1]
    line = [1, 0, 1, 1, 1, 1, 1, 1, *slowly([*levels([0x56]), *unstopped, *line_break])]
    assert hear(UartReceiver(8, 1), line + slowly(levels([0x34])), 1, 2) == [0x56, 0x34]


@pytest.mark.parametrize(("clock_hz", "baud"), RATES)
def test_transmitter_keeps_the_rate_with_no_gaps(clock_hz, baud):
    transmitter, bit_cycles, line = UartTransmitter(clock_hz, baud), clock_hz / baud, []

    async def feed(ctx):
        await send(ctx, transmitter.i, BYTES)

    async def watch(ctx):
        for _ in range(int(10 * bit_cycles * (len(BYTES) + 1))):
            line.append((await ctx.tick().sample(transmitter.tx))[-1])

    simulate(transmitter, feed, watch)
    start, expected = line.index(0), [*levels(BYTES), 1]
    assert [line[int(start + (at + 0.5) * bit_cycles)] for at in range(len(expected))] == expected


@pytest.mark.parametrize("baud", [0, -1, 25_000_001])
def test_an_impossible_rate_is_refused(baud):
    with pytest.raises(ValueError, match="from 1 to 25000000"):
        UartReceiver(100_000_000, baud)
