# amaranth: UnusedElaboratable=no
"""The sampler against the model, and its timing."""

import json
import random
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.hqc.sampler import PositionSampler
from meds_hw.model.hqc.hashes import hash_g, hash_h
from meds_hw.model.hqc.keys import expand, key_seeds
from meds_hw.model.hqc.vectors import key_vector, noise_vector, xof_stream
from meds_hw.schemes.hqc.conventions import SPARE_CANDIDATES
from meds_hw.schemes.hqc.sets import HQC_1, HQC_3, HQC_5, STANDARD_SETS
from tests.harness import send, simulate


class Sizes(NamedTuple):
    n: int
    w: int
    w_r: int


TINY = [Sizes(13, 5, 12), Sizes(64, 9, 7), Sizes(1571, 2, 2), Sizes(31, 20, 21)]
"""Repeats, and chains of replacements, are common on all but the third."""

CASES = json.loads((Path(__file__).parents[1] / "data/cases.json").read_text("utf-8"))["cases"]


class Job(NamedTuple):
    select: int
    noise: bool
    stream: bytes


class Trace(NamedTuple):
    """The cycles, counted from the start, in which things happened."""

    ready: list[int]
    read: list[int]
    given: list[int]
    finished: dict[int, int]


def like_a_sponge(cycle, word):
    """SHAKE256 has 17 more words every 26 cycles."""
    return cycle >= word // 17 * 26


def stalling(stall):
    return lambda cycle, word: random.Random(cycle).random() >= stall


def expected(params, job):
    stream = iter(job.stream)
    if job.noise:
        return [noise_vector(stream, params.n, params.w_r) for _ in range(3)]
    return [key_vector(stream, params.n, params.w) for _ in range(2)]


async def draw(ctx, sampler, job, offers):
    """Give the vectors and the trace of one job. A word is on offer from a cycle that `offers`."""
    trace, vectors, offered = Trace([], [], [], {}), [], False
    i, o = sampler.i, sampler.o
    await send(ctx, sampler.start, [job.noise])
    assert ctx.get(sampler.finished) == 0
    for cycle in range(20_000):
        word = job.stream[8 * len(trace.read) :][:8]
        offered = bool(word) and (offered or offers(cycle, len(trace.read)))
        ctx.set(i.valid, offered)
        ctx.set(i.payload, int.from_bytes(word, "little") if offered else cycle)
        trace.finished.setdefault(ctx.get(sampler.finished), cycle)
        if ctx.get(sampler.start.ready):
            assert not ctx.get(i.ready | o.valid)
            return vectors, trace
        if ctx.get(i.ready):
            trace.ready.append(cycle)
            trace.read.extend([cycle] * offered)
            offered = False
        if ctx.get(o.valid):
            position = ctx.get(o.payload)
            vectors += [[]] if position.first else []
            assert ctx.get(sampler.finished) <= position.vector == len(vectors) - 1
            assert cycle - 1 not in trace.given
            vectors[-1].append(position.value)
            trace.given.append(cycle)
        await ctx.tick()
    raise AssertionError("it never finished")


def run(sets, jobs, offers=like_a_sponge, **options):
    """Check the jobs, one straight after the other on one sampler, and give their traces."""
    sampler, traces = PositionSampler(sets, **options), []

    async def owner(ctx):
        for index, job in enumerate(jobs):
            if index == 0 or job.select != jobs[index - 1].select:
                ctx.set(sampler.select, job.select)
                await ctx.tick().repeat(4)
            vectors, trace = await draw(ctx, sampler, job, offers)
            assert [*map(sorted, vectors)] == [*map(sorted, expected(sets[job.select], job))]
            assert list(trace.finished) == ([0, 1, 2, 3] if job.noise else [0, 2])
            traces.append(trace)

    simulate(sampler, owner, limit=100_000)
    return traces


def random_job(select, noise, seed):
    return Job(select, noise, random.Random(seed).randbytes(4000))


def key_job(candidates, select=0):
    """These candidates, and then random ones."""
    stream = b"".join(candidate.to_bytes(3, "little") for candidate in candidates)
    return Job(select, False, stream + random_job(select, False, 0).stream)


def noise_job(params, draws):
    """A stream of no more bytes than three vectors with these draws need."""
    indexed = [(index % params.w_r, p) for index, p in enumerate(draws)]
    candidates = [-((index - p << 32) // (params.n - index)) for index, p in indexed]
    return Job(0, True, b"".join(candidate.to_bytes(4, "little") for candidate in candidates))


def public(trace):
    """What must not depend on the data, even for key vectors."""
    return trace.ready, trace.finished


@pytest.mark.parametrize("stall", [0, 0.5, 0.9])
@pytest.mark.parametrize("kinds", [[False], [True], [False, True]], ids=["keys", "noise", "both"])
def test_random_streams_on_tiny_sets(kinds, stall):
    rng = random.Random(f"{kinds} {stall}")
    jobs = [random_job(index // 3, rng.choice(kinds), rng.random()) for index in range(12)]
    run(TINY, jobs, stalling(stall), keys=False in kinds, noise=True in kinds)


CROWDED = Sizes(12, 4, 10)


@settings(max_examples=25)
@given(st.tuples(*(st.integers(i, CROWDED.n - 1) for i in [*range(CROWDED.w_r)] * 3)))
def test_replacements_are_right_and_cost_nothing(draws):
    plain = [*range(CROWDED.w_r)] * 3
    first, second = run([CROWDED], [noise_job(CROWDED, each) for each in (draws, plain)])
    assert first == second


def test_the_longest_chain_and_the_farthest_repeats():
    n, w_r = HQC_5.n, HQC_5.w_r
    chain = [*range(1, w_r), w_r - 1]  # Each replacement causes the next.
    all_equal = [n - 1] * w_r
    mirrored = [n - 1 - min(i, w_r - 1 - i) for i in range(w_r)]
    jobs = [noise_job(HQC_5, chain + all_equal + mirrored)]
    assert sorted(expected(HQC_5, jobs[0])[0]) == [*range(w_r)]
    run([HQC_5], jobs, keys=False)


TOO_BIG = (1 << 24) - 1


@settings(max_examples=25)
@given(st.lists(st.sampled_from([0, 1, 2, 12, 13, TOO_BIG]), max_size=60), st.integers(0, 5))
def test_key_vectors_are_right_however_many_candidates_are_dropped(candidates, spares):
    run([CROWDED], [key_job(candidates)], stalling(0.3), spares=spares)


@pytest.mark.parametrize("dropped", [TOO_BIG, 0], ids=["too big", "repeats"])
@pytest.mark.parametrize("in_x", [False, True], ids=["in y", "in x"])
def test_every_spare_is_free_and_more_cost_only_time(dropped, in_x):
    params = Sizes(1571, 9, 11)

    def job(drops):
        plain = [*range(params.w)]
        spoilt = [*plain[:-1], *[dropped] * drops, plain[-1]]
        return key_job(plain + spoilt if in_x else spoilt + plain)

    counts = [0, SPARE_CANDIDATES, SPARE_CANDIDATES + 1, 4 * SPARE_CANDIDATES, 0]
    none, every, *short, afterwards = run([params], [*map(job, counts)])
    assert public(none) == public(every) == public(afterwards)
    assert none.finished[2] < short[0].finished[2] < short[1].finished[2]


def real_jobs(params, select):
    """The streams of the seeds that reach each rare branch."""
    for case in CASES:
        if case["set"] == params.name and case["name"].startswith(("plain", "key:")):
            secret_key, seed = (bytes.fromhex(case[name]) for name in ("key_seed", "seed"))
            _, theta = hash_g(hash_h(expand(params, secret_key).public_key) + seed)
            for noise, source in enumerate([key_seeds(params, secret_key).seed_y, theta]):
                yield Job(select, bool(noise), bytes(islice(xof_stream(source), 2000)))


@pytest.mark.parametrize(
    "params",
    [HQC_1, *(pytest.param(each, marks=pytest.mark.slow) for each in (HQC_3, HQC_5))],
    ids=lambda params: params.name,
)
def test_the_rare_branches_of_a_real_set_take_the_same_cycles(params):
    traces = run(STANDARD_SETS, [*real_jobs(params, STANDARD_SETS.index(params))])
    keys, noises = traces[::2], traces[1::2]
    assert len(keys) == 12
    assert all(public(trace) == public(keys[0]) for trace in keys)
    assert all(trace == noises[0] for trace in noises)


def test_the_cycles_and_words_of_the_real_sets():
    jobs = [random_job(select, noise, select) for select in range(3) for noise in (False, True)]
    traces = run(STANDARD_SETS, jobs)
    for params, keys, noise in zip(STANDARD_SETS, traces[::2], traces[1::2], strict=True):
        candidates = 2 * params.w + SPARE_CANDIDATES
        assert keys.finished[2] == 2 * candidates + 21
        assert len(keys.read) == -(-3 * candidates // 8)
        assert [noise.finished[k] for k in (1, 2, 3)] == [
            2 * k * params.w_r + 16 for k in (1, 2, 3)
        ]
        assert len(noise.read) == -(-3 * params.w_r // 2)


@pytest.mark.parametrize(
    ("sets", "options", "reason"),
    [
        ([], {}, "needs a set"),
        (TINY, {"keys": False, "noise": False}, "a kind of vector"),
        (TINY, {"spares": -1}, "spare candidates"),
        ([Sizes(13, 1, 5)], {}, "weights from 2 to n"),
        ([Sizes(13, 5, 14)], {}, "weights from 2 to n"),
        ([Sizes(1 << 16, 5, 5)], {}, "n up to 65535"),
    ],
)
def test_it_refuses_what_it_cannot_be_built_for(sets, options, reason):
    with pytest.raises(ValueError, match=reason):
        PositionSampler(sets, **options)
