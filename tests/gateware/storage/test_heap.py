# amaranth: UnusedElaboratable=no
"""The heap, with all its ports at work at once."""

import random
from itertools import pairwise

import pytest

from meds_hw.gateware.storage.heap import BANK_DEPTH, Heap
from tests.harness import receive, send, simulate


def spans_of(rng, first, end):
    """Jobs that cover these slots, in no order."""
    cuts = sorted({first, end, *rng.sample(range(first, end), 4)})
    spans = [{"slot": a, "count": b - a} for a, b in pairwise(cuts)]
    return rng.sample(spans, len(spans))


@pytest.mark.parametrize("stall", [0, 0.5])
@pytest.mark.parametrize(("slot_words", "used", "ways"), [(1, 1, 1), (4, 3, 4), (2, 2, 1)])
def test_every_reader_gets_what_any_writer_put_there(slot_words, used, ways, stall):
    """The slots lie across the border between two tiers of banks."""
    rng, border = random.Random(used), BANK_DEPTH * ways // slot_words
    heap = Heap(16, border + 12, readers=3, writers=2, slot_words=slot_words, ways=ways, note=4)
    written = [spans_of(rng, border - 12, border - 2), spans_of(rng, border - 2, border + 12)]
    content = {slot: rng.sample(range(1 << 16), used) for slot in range(border - 12, border + 12)}
    notes = [[], []]

    def words_of(job):
        return [word for k in range(job["count"]) for word in content[job["slot"] + k]]

    def writing(k):
        writer, jobs = heap.writers[k], written[k]

        async def give_jobs(ctx):
            ctx.set(heap.last_word, used - 1)
            await send(ctx, writer.job, [job | {"note": n} for n, job in enumerate(jobs)])

        async def give_words(ctx):
            await send(
                ctx, writer.i, [w for job in jobs for w in words_of(job)], stall=stall, seed=k
            )

        async def listen(ctx):
            while len(notes[k]) < len(jobs):
                notes[k] += await ctx.tick().sample(writer.note).until(writer.written)
            assert notes[k] == list(range(len(jobs)))

        return give_jobs, give_words, listen

    def reading(k):
        reader = heap.readers[k]
        jobs = [job | {"ends": rng.randrange(2)} for job in spans_of(rng, border - 12, border + 12)]

        async def give_jobs(ctx):
            while list(map(len, notes)) != list(map(len, written)):
                await ctx.tick()
            await send(ctx, reader.job, jobs)

        async def take_words(ctx):
            for job in jobs:
                words = await receive(ctx, reader.o, len(words_of(job)), stall=stall, seed=k)
                assert [word.data for word in words] == words_of(job)
                assert [word.last for word in words] == [0] * (len(words) - 1) + [job["ends"]]

        return give_jobs, take_words

    simulate(heap, *writing(0), *writing(1), *reading(0), *reading(1), *reading(2))


def test_a_lone_reader_gets_a_word_per_clock():
    heap = Heap(8, 200, readers=2, writers=1)

    async def read(ctx):
        await send(ctx, heap.readers[1].job, [{"slot": 0, "count": 200}])
        await receive(ctx, heap.readers[1].o, 200)

    assert simulate(heap, read) <= 200 + 10


@pytest.mark.parametrize("wrong", [{"readers": 0}, {"ways": 3}, {"slot_words": 0}])
def test_impossible_sizes_are_refused(wrong):
    with pytest.raises(ValueError, match=r"at least one|powers of two"):
        Heap(8, 16, **{"readers": 1, "writers": 1} | wrong)
