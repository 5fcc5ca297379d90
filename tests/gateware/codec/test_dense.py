# amaranth: UnusedElaboratable=no

import random
from itertools import count, islice

import pytest

from meds_hw.gateware.codec.dense import DenseSampler
from tests.gateware.byte_strings import words
from tests.harness import receive, send, simulate

MODULI = (7, 127, 509, 126, 508)
LIMITS = {"max_bytes": 14_000, "max_length": 832, "max_rows": 150, "tag": 8}


def bits(q):
    return (q - 1).bit_length()


def sampling(size, q, length, rows=1, aligns=0):
    return {"q": q, "rejects": 1, "bytes": size, "length": length, "rows": rows, "aligns": aligns}


def unpacking(q, length, aligns=0):
    return sampling(-(-length * bits(q) // 8), q, length, aligns=aligns) | {"rejects": 0}


def reference(job, own):
    """The (entries, last) of each group that `job` makes of the bytes `own`, and its faults."""
    q, length, number = job["q"], job["length"], int.from_bytes(own, "little")
    candidates = (number >> bits(q) * at & (1 << bits(q)) - 1 for at in count())
    groups, faults = [], set()
    for _ in range(job["rows"]):
        if job["rejects"]:
            row = [*islice((each for each in candidates if each < q), length), *[0] * (-length % 8)]
        else:
            row = list(islice(candidates, length + -length % 8))
        groups += [(row[at : at + 8], at + 8 >= length) for at in range(0, length, 8)]
        faults |= {"too_large"} if max(row[:length]) >= q else set()
        faults |= {"padded"} if any(row[length:]) else set()
    return groups, faults


def run(jobs, moduli=MODULI, stall=(0, 0), source=None, limits=LIMITS):
    """Check `jobs` against the reference. The cycle in which each group left."""
    sampler, source = DenseSampler(moduli, **limits), source or random.Random(0).randbytes
    string, expected, due, times = b"", [], set(), []
    for tag, job in enumerate(jobs):
        own = source(job["bytes"])
        string += own + b"\xff" * (-len(string + own) % 8 * job["aligns"])
        groups, faults = reference(job, own)
        expected += [(*group, tag) for group in groups]
        due |= {(fault, tag) for fault in faults}

    async def owner(ctx):
        for tag, job in enumerate(jobs):
            fields = {name: value for name, value in job.items() if name != "q"}
            payload = fields | {"modulus": moduli.index(job["q"]), "tag": tag}
            await send(ctx, sampler.job, [payload], stall=stall[0], seed=tag)

    async def writer(ctx):
        await send(ctx, sampler.i, words(string + b"\xff" * (-len(string) % 8)), stall=stall[0])

    async def reader(ctx):
        groups = await receive(ctx, sampler.o, len(expected), stall=stall[1])
        assert [(list(each.entries), each.last, each.tag) for each in groups] == expected

    async def watcher(ctx):
        seen, o = set(), sampler.o
        watched = (sampler.too_large, sampler.padded, sampler.fault_tag, o.valid & o.ready)
        for cycle in count():
            _, _, too_large, padded, tag, leaves = await ctx.tick().sample(*watched)
            if too_large or padded:
                assert tag >= expected[len(times)][2], "a fault came after its job"
            seen |= {("too_large", tag)} if too_large else set()
            seen |= {("padded", tag)} if padded else set()
            times.extend([cycle] * leaves)
            if len(times) == len(expected) and ctx.get(sampler.idle):
                break
        assert seen == due

    simulate(sampler, owner, writer, reader, watcher)
    return times


def random_job(rng, moduli):
    q, length, aligns = rng.choice(moduli), rng.choice([1, 2, 7, 8, 9, 21, 30]), rng.random() < 0.3
    if rng.random() < 0.4:
        return unpacking(q, length, aligns) | ({"bytes": 0} if rng.random() < 0.1 else {})
    rows = rng.choice([1, 1, 2, 5])
    size = rng.choice([0, 1, rng.randrange(length * rows + 1), rng.randrange(100)])
    return sampling(size, q, length, rows, aligns)


@pytest.mark.parametrize(
    ("moduli", "stall"),
    [(MODULI, (0, 0)), (MODULI, (0.2, 0.7)), ((5, 257, 2, 256), (0.5, 0.2)), ((7, 127), (0, 0.3))],
)
def test_any_jobs_give_the_reference_s_groups_and_faults(moduli, stall):
    rng = random.Random(str(stall))

    def mostly_ones(size):
        return bytes(rng.choice([0xFF, rng.randrange(256)]) for _ in range(size))

    run([random_job(rng, moduli) for _ in range(50)], moduli, stall, mostly_ones)


def test_the_smallest_limits_work():
    limits = {"max_bytes": 3, "max_length": 2, "max_rows": 1, "tag": 2}
    run([sampling(3, 3, 2), unpacking(3, 1), sampling(0, 3, 1)], (3,), limits=limits)


@pytest.mark.parametrize(
    ("jobs", "cycles"),
    [
        ([sampling(43, 127, 25), sampling(85, 509, 55)], 28),
        ([sampling(90, 7, 127), sampling(142, 127, 127)], 51),
        ([sampling(134, 7, 187), sampling(210, 127, 187)], 76),
        ([unpacking(127, 55), unpacking(7, 25)], 7 + 4 + 2),
    ],
)
def test_pairs_of_jobs_keep_their_pace(jobs, cycles):
    times = run(jobs * 5)
    assert times[4 * len(times) // 5] - times[0] <= 4 * cycles


@pytest.mark.parametrize(("q", "length", "size"), [(127, 30, 710), (509, 19, 600)])
def test_rows_cost_no_cycle_of_their_own(q, length, size):
    def all_kept(size):
        return bytes(byte & 0x77 for byte in random.Random(0).randbytes(size))

    times = run([sampling(size, q, length, rows=25)], source=all_kept)
    groups = -(-length // 8)
    cycles_to_come = length * bits(q) / 8 * 25 / 168  # at the pace of SHAKE128
    assert times[-1] - times[-1 - 20 * groups] <= 20 * max(groups, cycles_to_come)


def test_the_values_that_are_kept_do_not_change_the_timing():
    jobs = [sampling(40, 127, 20), unpacking(509, 12), sampling(30, 7, 9, rows=3)]
    sources = [lambda size, byte=byte: bytes([byte]) * size for byte in (0x00, 0x55)]
    first, second = (run(jobs, stall=(0.3, 0.3), source=source) for source in sources)
    assert first == second


@pytest.mark.parametrize("moduli", [(), (1,), (7, 513)])
def test_moduli_out_of_range_are_refused(moduli):
    with pytest.raises(ValueError, match="from 2 to 512"):
        DenseSampler(moduli, **LIMITS)
