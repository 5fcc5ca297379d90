import random

from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.config import CoreConfig
from meds_hw.gateware.mayo.intake import Cut, Intake
from meds_hw.gateware.mayo.shape import PIECE, MayoShape
from tests.harness import receive, send, simulate
from tests.mayo.cores import TALL
from tests.mayo.gateware.elements import packed_by, send_with_noise

SHAPE = MayoShape(CoreConfig([TALL], parallelism=3))
GEOMETRY = SHAPE.geometry


@st.composite
def jobs(draw, cut):
    longest, pieces = {
        Cut.VECTORS: (2 * GEOMETRY.elements, lambda n: GEOMETRY.stripes * GEOMETRY.words(n)),
        Cut.OIL: (TALL.o, GEOMETRY.groups),
        Cut.PLAIN: (4 * PIECE, lambda n: -(-n // PIECE)),
    }[cut]
    room = draw(st.integers(1, longest))
    return {
        "cut": cut,
        "aligned": draw(st.booleans()),
        "records": draw(st.integers(1, 4)),
        "length": draw(st.integers(1, room)),
        "pieces": pieces(room),
        "address": draw(st.integers(0, 20)),
    }


def reference(work, elements):
    """What goes to each of the three outputs, and how many words that takes."""
    store, table, plain, at = [], [], [], 0
    for job in work:
        at += -at % PIECE * job["aligned"]
        size = GEOMETRY.banks if job["cut"] is Cut.OIL else PIECE
        words = []
        for row in range(job["records"]):
            record = elements[at:][: job["length"]] + [0] * (size * job["pieces"] - job["length"])
            at += job["length"] + job["length"] % 2 * (job["cut"] is Cut.VECTORS)
            pieces = packed_by(size, record)
            if job["cut"] is Cut.VECTORS:
                words += packed_by(GEOMETRY.elements, record)
            elif job["cut"] is Cut.OIL:
                table += [(p * SHAPE.page + row, x) for p, x in enumerate(pieces, SHAPE.oil_page)]
            else:
                plain += pieces
        store += enumerate(words, job["address"])
    return store, table, plain, -(-at // PIECE)


@settings(max_examples=25)
@given(
    st.lists(jobs(Cut.VECTORS) | jobs(Cut.PLAIN), max_size=3),
    jobs(Cut.OIL),
    st.sampled_from([0, 0.5]),
    st.integers(0, 2**32),
)
def test_any_jobs_cut_the_words_as_the_reference_does(work, oil, stall, seed):
    """A command has one job of O's rows, so those count from the reset."""
    rng, intake = random.Random(seed), Intake(SHAPE)
    work.insert(rng.randint(0, len(work)), oil)
    elements = rng.choices(range(16), k=4000)
    store, table, plain, count = reference(work, elements)
    written = {"store": [], "table": []}

    async def owner(ctx):
        await send(ctx, intake.job, work, stall=stall, seed=seed)
        await ctx.tick().until(intake.job.ready)
        assert written == {"store": store, "table": table}

    async def source(ctx):
        words = packed_by(PIECE, elements[: PIECE * count])
        await send_with_noise(ctx, intake.i, words, stall=stall, seed=seed + 1)

    async def sink(ctx):
        assert await receive(ctx, intake.o, len(plain), stall=stall, seed=seed + 2) == plain

    def memory(name, port, data, count):
        async def watch(ctx):
            while len(written[name]) < count:
                _, _, en, *write = await ctx.tick().sample(port.en, port.addr, data)
                written[name] += [tuple(write)] * en

        return watch

    memories = [
        memory("store", intake.store, intake.store.data, len(store)),
        memory("table", intake.table, intake.table.data.as_value(), len(table)),
    ]
    simulate(intake, owner, source, sink, *memories, limit=2000)
