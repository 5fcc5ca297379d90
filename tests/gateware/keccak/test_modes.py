# amaranth: UnusedElaboratable=no
import pytest

from meds_hw.gateware.keccak.modes import SHA3_256, SHA3_512, SHAKE128, SHAKE256
from meds_hw.gateware.keccak.sponge import Sponge
from meds_hw.rtlil import to_rtlil
from tests.gateware.byte_strings import beats
from tests.gateware.clearing import clear, stays_low
from tests.gateware.keccak.reference import MODES, digest_words, message, output
from tests.harness import receive, send, simulate


async def send_in_mode(ctx, sponge, index, string, stall=0.0):
    """`mode` is right only while the first word is on offer."""
    first, *rest = beats(string)
    ctx.set(sponge.mode, index)
    await send(ctx, sponge.i, [first])
    ctx.set(sponge.mode, index ^ 1)
    await send(ctx, sponge.i, rest, stall=stall)


@pytest.mark.parametrize(
    "offsets", [[-1, 0], pytest.param([-9, -8, -7, 1, 7, 8, 9], marks=pytest.mark.slow)]
)
def test_every_mode_around_the_end_of_its_block(offsets):
    sponge = Sponge(modes=MODES)

    async def bench(ctx):
        for offset in offsets:
            for index, mode in enumerate(MODES):
                string, count = message(mode.rate_bytes + offset), digest_words(mode) or 23
                await send_in_mode(ctx, sponge, index, string, stall=0.2)
                assert await receive(ctx, sponge.o, count, stall=0.2) == output(mode, string, count)
                await clear(ctx, sponge)

    simulate(sponge, bench)


@pytest.mark.parametrize(("squeeze_words", "latency"), [(4, 30), (None, 31)])
def test_a_choice_of_modes_costs_no_cycle(squeeze_words, latency):
    modes = [SHAKE256, SHA3_256]
    sponge = Sponge(modes=modes, squeeze_words=squeeze_words)

    async def bench(ctx):
        for index, mode in enumerate(modes):
            await send_in_mode(ctx, sponge, index, b"abc")
            await stays_low(ctx, sponge.o.valid, latency - 1)
            assert ctx.get(sponge.o.valid)
            assert await receive(ctx, sponge.o, 4) == output(mode, b"abc", 4)
            await clear(ctx, sponge)

    simulate(sponge, bench)


def test_an_index_past_the_list_picks_a_mode_in_it():
    modes, string = [SHA3_512, SHAKE256, SHAKE128], message(170)
    sponge = Sponge(modes=modes)

    async def bench(ctx):
        await send_in_mode(ctx, sponge, 3, string)
        assert await receive(ctx, sponge.o, 23) in [output(mode, string, 23) for mode in modes]

    simulate(sponge, bench)


def test_a_list_of_one_mode_builds_no_more_than_a_plain_sponge():
    def cells(sponge):
        return [line.split()[1] for line in to_rtlil(sponge).splitlines() if "  cell " in line]

    assert cells(Sponge(modes=[SHAKE128])) == cells(Sponge(rate_bytes=168)) != []


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"modes": []}, "at least one mode"),
        ({"modes": MODES, "rate_bytes": 136}, "leave out rate_bytes"),
        ({"modes": MODES, "suffix": 0x1F}, "leave out rate_bytes and suffix"),
        ({"modes": MODES, "squeeze_words": 10}, "1 to 9 words"),
    ],
)
def test_unsupported_choices_are_refused(options, reason):
    with pytest.raises(ValueError, match=reason):
        Sponge(**options)
