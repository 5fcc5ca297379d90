import random

from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.mayo.packer import VectorPacker
from meds_hw.protocol import WORD_BYTES
from tests.gateware.byte_strings import words
from tests.harness import receive, send, simulate
from tests.mayo.gateware.elements import send_with_noise

MOST_RECORDS = 5


@settings(max_examples=30)
@given(st.data(), st.integers(1, 5), st.sampled_from([0, 0.5]), st.integers(0, 2**32))
def test_any_records_are_joined_and_nothing_behind_them_leaves(data, stripes, stall, seed):
    rng, size = random.Random(seed), stripes * WORD_BYTES
    job = {"records": st.integers(1, MOST_RECORDS), "length": st.integers(1, 2 * size)}
    jobs = data.draw(st.lists(st.fixed_dictionaries(job), min_size=1, max_size=3))
    packer, wide, expected = VectorPacker(8 * size, MOST_RECORDS), [], []
    for job in jobs:
        room = job["length"] + -job["length"] % size
        stored = [rng.randbytes(room) for _ in range(job["records"])]
        wide += [each[at : at + size] for each in stored for at in range(0, room, size)]
        expected += words(b"".join(each[: job["length"]] for each in stored))

    async def owner(ctx):
        await send(ctx, packer.job, jobs, stall=stall, seed=seed)

    async def source(ctx):
        payloads = [int.from_bytes(word, "little") for word in wide]
        await send_with_noise(ctx, packer.i, payloads, stall=stall, seed=seed + 1)

    async def sink(ctx):
        assert await receive(ctx, packer.o, len(expected), stall=stall, seed=seed + 2) == expected
        await ctx.tick().repeat(4)
        assert ctx.get(packer.job.ready) and not ctx.get(packer.o.valid)

    simulate(packer, owner, source, sink, limit=2000)
