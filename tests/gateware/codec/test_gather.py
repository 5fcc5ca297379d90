# amaranth: UnusedElaboratable=no
"""The gatherer, under random stalls."""

import random

import pytest

from meds_hw.gateware.codec.gather import Gatherer
from tests.harness import receive, send, simulate


@pytest.mark.parametrize("stall", [0, 0.4])
def test_each_job_gives_a_string_of_each_chosen_source_in_order(stall):
    rng, gatherer = random.Random(1), Gatherer(["a", "b", "c"], 9)
    jobs = [{"sources": rng.randrange(1, 8), "ends": rng.randrange(2)} for _ in range(20)]
    offered, expected = [[], [], []], []
    for job in jobs:
        for k in (k for k in range(3) if job["sources"] >> k & 1):
            for left in reversed(range(rng.randrange(1, 4))):
                piece = {"data": rng.getrandbits(72), "size": rng.randrange(1, 10)}
                offered[k].append(piece | {"last": not left})
                expected.append(piece | {"last": 0})
        expected[-1]["last"] = job["ends"]

    def sending(port, payloads):
        async def testbench(ctx):
            await send(ctx, port, payloads, stall=stall, seed=len(payloads))

        return testbench

    async def check(ctx):
        pieces = await receive(ctx, gatherer.o, len(expected), stall=stall)
        assert [{"data": p.data, "size": p.size, "last": p.last} for p in pieces] == expected

    senders = map(sending, [gatherer.job, *gatherer.sources.values()], [jobs, *offered])
    cycles = simulate(gatherer, *senders, check)
    assert stall or cycles <= len(expected) + len(jobs) + 2


def test_it_needs_a_source():
    with pytest.raises(ValueError, match="at least one source"):
        Gatherer([], 8)
