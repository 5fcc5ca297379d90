# amaranth: UnusedElaboratable=no
from itertools import pairwise
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.keccak.jobs import OPEN_ENDED, Jobs
from meds_hw.gateware.keccak.modes import SHA3_256, SHA3_384, SHA3_512, SHAKE128, SHAKE256, Mode
from meds_hw.gateware.keccak.sponge import Sponge
from tests.gateware.byte_strings import beats
from tests.gateware.clearing import clear, stays_low
from tests.gateware.keccak.reference import MODES, digest_words, message, output
from tests.harness import receive, send, simulate

ANY_JOB = Jobs(max_words=63, open_ended=True)


class Hash(NamedTuple):
    """A job, of which the reader takes `count` words."""

    mode: Mode
    string: bytes
    count: int
    words: int | None = None
    """What the job asks for, if that is not `count`."""


class Run:
    """Runs the hashes back to back, checks their results, and keeps the cycles of all transfers."""

    def __init__(self, hashes, *, modes=MODES, jobs=ANY_JOB, stalls=(0, 0, 0), wait=0):
        self._sponge, self._hashes, self._modes = Sponge(modes=modes, jobs=jobs), hashes, modes
        self._stalls, self._wait, self._open_ended = stalls, wait, jobs.open_ended
        self._done, self.cycles = False, {"job": [], "i": [], "o": []}
        benches = (self._ask, self._feed, self._read, self._watch)
        simulate(self._sponge, *benches, limit=wait + 800 * len(hashes))

    @property
    def starts(self):
        """The cycle in which each job's first word left."""
        counts = [hash.count for hash in self._hashes]
        return [self.cycles["o"][sum(counts[:k])] for k in range(len(counts))]

    async def _ask(self, ctx):
        jobs = [
            {"mode": self._modes.index(mode), "words": count if words is None else words}
            for mode, _, count, words in self._hashes
        ]
        await send(ctx, self._sponge.job, jobs, stall=self._stalls[0], seed=2)

    async def _feed(self, ctx):
        strings = [beat for hash in self._hashes for beat in beats(hash.string)]
        await send(ctx, self._sponge.i, strings, stall=self._stalls[1])

    async def _read(self, ctx):
        sponge = self._sponge
        for _ in range(self._wait):
            await ctx.tick()
        for seed, (mode, string, count, words) in enumerate(self._hashes):
            result = await receive(ctx, sponge.o, count, stall=self._stalls[2], seed=seed)
            endless = self._open_ended and words == OPEN_ENDED
            assert [beat.data for beat in result] == output(mode, string, count), seed
            assert [beat.last for beat in result] == [0] * (count - 1) + [not endless], seed
            if endless:
                await stop(ctx, sponge)
        await stays_low(ctx, sponge.o.valid | sponge.busy, 5)
        self._done = True

    async def _watch(self, ctx):
        ports, cycle = [getattr(self._sponge, name) for name in self.cycles], 0
        while not self._done:
            _, _, *fired = await ctx.tick().sample(*(port.valid & port.ready for port in ports))
            for cycles, fires in zip(self.cycles.values(), fired, strict=True):
                cycles += [cycle] * fires
            cycle += 1


async def stop(ctx, sponge):
    ctx.set(sponge.stop, 1)
    await ctx.tick()
    ctx.set(sponge.stop, 0)


def gaps(cycles):
    return [later - earlier for earlier, later in pairwise(cycles)]


@st.composite
def hashes(draw):
    mode = draw(st.sampled_from(MODES))
    length = max(0, mode.rate_bytes * draw(st.integers(0, 2)) + draw(st.integers(-9, 9)))
    near_a_block = st.sampled_from([1, mode.lanes - 1, mode.lanes, mode.lanes + 1, 2 * mode.lanes])
    count = draw(st.integers(1, digest_words(mode)) if digest_words(mode) else near_a_block)
    return Hash(mode, message(length), count, draw(st.sampled_from([None, None, OPEN_ENDED])))


@pytest.mark.parametrize("examples", [6, pytest.param(60, marks=pytest.mark.slow)])
def test_any_jobs_under_any_stalls(examples):
    stalls = st.tuples(*[st.sampled_from([0, 0.3, 0.8])] * 3)

    @settings(max_examples=examples, derandomize=True, deadline=None)
    @given(st.lists(hashes(), min_size=3, max_size=5), stalls)
    def check(jobs, stalls):
        Run(jobs, stalls=stalls)

    check()


def test_one_block_jobs_take_26_cycles_however_full():
    """The longest string of one block goes in, and all that hashlib knows of one comes out."""
    full = [
        Hash(mode, message(mode.rate_bytes - 1), digest_words(mode) or mode.lanes) for mode in MODES
    ]
    jobs = [Hash(SHAKE256, b"", 1), *full, Hash(SHAKE128, message(160), 21), full[0]]
    run = Run(jobs)
    assert gaps(run.starts) == [26] * (len(jobs) - 1)
    assert run.starts[0] - run.cycles["i"][0] == 31


def test_a_further_block_takes_24_cycles_in_and_25_out():
    blocks_in = [Hash(SHAKE128, message(168 * blocks - 1), 4) for blocks in (1, 2, 3)]
    run = Run([*blocks_in, Hash(SHAKE128, b"out", 63), Hash(SHA3_512, message(72), 8)])
    assert gaps(run.starts) == [24 * 2 + 2, 24 * 3 + 2, 26, 25 * 2 + 24 * 2 + 2]
    assert gaps(run.cycles["o"][12:75:21]) == [25, 25]


def test_the_next_job_follows_a_stop_in_30_cycles():
    run = Run([Hash(SHAKE128, b"sampled", 30, OPEN_ENDED), Hash(SHA3_256, b"next", 4)])
    stopped = run.cycles["o"][29] + 1
    assert run.starts[1] - stopped == 30


def test_results_queue_up_behind_a_reader_that_waits():
    short = [Hash(MODES[k], message(k), 1) for k in range(4)]
    Run([*short, Hash(SHAKE256, b"endless", 2, OPEN_ENDED), *short[:2]], wait=200)


def test_timing_does_not_depend_on_data():
    def cycles(fill):
        jobs = [Hash(SHAKE256, fill * 137, 18), Hash(SHAKE128, fill * 9, 3, OPEN_ENDED)]
        return Run([*jobs, Hash(SHA3_384, fill * 103, 6)], stalls=(0.5, 0.3, 0.4)).cycles

    assert cycles(b"\x00") == cycles(b"\xa7")


def test_a_count_that_is_not_allowed_means_the_most():
    jobs = [Hash(SHA3_512, b"abc", 6, words) for words in (0, 7, 6)]
    Run([*jobs, Hash(SHA3_384, b"", 5)], modes=[SHA3_384, SHA3_512], jobs=Jobs(6))


def test_a_buffer_shorter_than_the_block_of_the_only_mode():
    jobs = [Hash(SHAKE256, message(136), 1), Hash(SHAKE256, b"abc", 1)]
    Run(jobs, modes=[SHAKE256], jobs=Jobs(1), stalls=(0.3, 0.3, 0.3))


def test_stop_touches_only_an_open_ended_job_that_has_shown_a_word():
    """`stop` is high throughout, while counted results wait in front of the open-ended job."""
    sponge = Sponge(jobs=ANY_JOB)
    counts = {b"one": 1, b"two": 2, b"endless": OPEN_ENDED, b"long": 20}

    async def writer(ctx):
        for string, words in counts.items():
            await send(ctx, sponge.job, [{"words": words}])
            await send(ctx, sponge.i, beats(string))

    async def reader(ctx):
        ctx.set(sponge.stop, 1)
        await ctx.tick().repeat(120)
        for string, words in counts.items():
            result = await receive(ctx, sponge.o, words or 1)
            assert [beat.data for beat in result] == output(SHAKE256, string, words or 1)

    simulate(sponge, writer, reader)


@pytest.mark.parametrize(
    "moments", [[0, 3, 4, 29, 30, 31, 34, 56], pytest.param(range(90), marks=pytest.mark.slow)]
)
def test_one_cycle_of_clear_drops_every_job(moments):
    sponge = Sponge(jobs=ANY_JOB)

    async def bench(ctx):
        for moment in moments:
            ctx.set(sponge.job.payload, {"words": 2})
            ctx.set(sponge.i.payload, beats(b"junk")[0])
            ctx.set(sponge.job.valid, 1)
            ctx.set(sponge.i.valid, 1)
            for _ in range(moment):
                await ctx.tick()
            await clear(ctx, sponge)
            ctx.set(sponge.i.valid, 0)
            await send(ctx, sponge.job, [{"words": OPEN_ENDED}])
            await send(ctx, sponge.i, beats(b"after"))
            result = await receive(ctx, sponge.o, 3)
            assert [beat.data for beat in result] == output(SHAKE256, b"after", 3)
            await stop(ctx, sponge)
            await stays_low(ctx, sponge.o.valid | sponge.busy, 2)

    simulate(sponge, bench)


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES, ids=lambda mode: f"{mode.rate_bytes}-{mode.suffix:x}")
def test_every_length_up_to_a_block_and_a_word(mode):
    jobs = [Hash(mode, message(length), 3) for length in range(mode.rate_bytes + 9)]
    Run(jobs, stalls=(0.2, 0.2, 0.2))


def test_unsupported_jobs_are_refused():
    with pytest.raises(ValueError, match="at least 1 word"):
        Jobs(0)
    with pytest.raises(ValueError, match="leave out squeeze_words"):
        Sponge(squeeze_words=4, jobs=Jobs(4))
