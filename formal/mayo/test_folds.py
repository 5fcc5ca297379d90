"""The folder's steps give MAYO's sums with powers of z, whatever the banks hold.

The real `Folder` is simulated. It has no data input, so one run shows all that it can do. Its steps
are carried out on symbols, by the contracts of the array and of `Horner`. A sum is the set of its
terms (power of z, word of the m-vector, symbol), so that adding is the symmetric difference.
"""

from itertools import combinations_with_replacement, product

import pytest
from amaranth import Cat, Mux
from amaranth.sim import Simulator

from formal.bench import Bench
from formal.mayo.instances import PRESETS
from formal.mayo.test_program import BLOCKS
from formal.planted import Bug
from formal.programs import TABLES_AS_LOGIC
from formal.runner import prove, refute, split_induction
from formal.tiers import quick_only
from meds_hw.gateware.linalg.banks.geometry import FEED_LATENCY, LATCH_LATENCY, WORD_LATENCY
from meds_hw.gateware.mayo import folds
from meds_hw.gateware.mayo.core import MayoEngine
from meds_hw.gateware.mayo.datapath import MayoDatapath
from meds_hw.gateware.mayo.folder import Folder
from meds_hw.gateware.mayo.shape import MayoShape

SUM_LATENCY = WORD_LATENCY + 2 - FEED_LATENCY
"""From a step to the first whose feed has its sum, which passes a register on each side."""
MOST_CYCLES = 10_000


def recorded(shape):
    """By set and job, the folder's outputs in each cycle."""
    folder, runs = Folder(shape), {}
    outputs = folder.step, folder.horner, folder.feeds, folder.save

    async def owner(ctx):
        for (index, params), name in product(enumerate(shape.config.sets), folder.names):
            ctx.set(folder.select, index)
            ctx.set(folder.job.payload, folder.names.index(name))
            ctx.set(folder.job.valid, 1)
            await ctx.tick()
            ctx.set(folder.job.valid, 0)
            runs[params, name] = run = []
            while not ctx.get(folder.job.ready):
                run.append((await ctx.tick().sample(*outputs))[-len(outputs) :])
                assert len(run) < MOST_CYCLES

    simulator = Simulator(folder)
    simulator.add_clock(1e-8)
    simulator.add_testbench(owner)
    simulator.run()
    return runs


def carried_out(run, banks):
    """What is added to each (bank, address), and what is saved at each of the store's addresses."""
    added, saved = {}, {}
    latches, sums, xs = [None] * LATCH_LATENCY, [None] * SUM_LATENCY, [None] * WORD_LATENCY
    for step, horner, feeds, save in run:
        assert not step.overwrites and not step.marks and step.reuses + feeds.bit_count() <= 1
        x = None
        if step.reuses:
            x = latches[-LATCH_LATENCY][step.bank]
        elif feeds:
            x = feeds.bit_length() - 1, sums[-SUM_LATENCY]
        for bank, scalar in enumerate(step.scalars):
            if scalar:
                assert scalar == 1 and (bank, step.address) not in added
                added[bank, step.address] = x
        if save.en:
            assert save.addr not in saved
            saved[save.addr] = xs[-WORD_LATENCY]
        xs.append(x)

        # A word that has been written is no longer its symbol, and so is no use as a term.
        places = [(bank, step.address) for bank in range(banks)]
        words = [None if place in added else place for place in places]
        latches.append(words if step.latches else latches[-1])

        jump, total = folds.JUMPS[horner.jump], frozenset() if horner.restarts else sums[-1]
        if total is not None:
            total = frozenset((power + jump, *rest) for power, *rest in total)
            total ^= {(0, half, x) for half in (0, 1) if horner.adds >> half & 1}
        sums.append(total)
    return added, saved


def expected(shape, params, name):
    """The same, from the scheme's formulas and the matrices' places."""
    g, at, (o, k) = shape.geometry, shape.places(params), (params.o, params.k)

    def words(*terms):
        """Of Σ z^power · region[row][column]."""
        total = frozenset(
            (power, half, (row % g.banks, region.address(row // g.banks, column) + half))
            for power, region, row, column in terms
            for half in range(at.words)
        )
        return [(half, total) for half in range(at.words)]

    def column(index, *terms):
        address = at.system.address(g, index)
        return {(index % g.banks, address + word[0]): word for word in words(*terms)}

    if name == "P3":
        pairs = combinations_with_replacement(range(o), 2)
        p3 = [words((0, at.oil_pairs, a, b), (0, at.oil_pairs, b, a)) for a, b in pairs]
        return {}, dict(enumerate((word for entry in p3 for word in entry), shape.key_at))
    if name == "F + t":
        f = [(params.label(i, j), at.pairs, i, j) for i, j in product(range(k), repeat=2)]
        return column(k * o, *f, (0, at.signing_sums, 0, 0)), {}
    matrix = {}
    for i, a in product(range(k), range(o)):
        matrix |= column(i * o + a, *((params.label(i, j), at.mixed, j, a) for j in range(k)))
    return matrix, {}


def wrong_foldings(config):
    shape = MayoShape(config)
    runs = recorded(shape)
    assert len(runs) == len(config.sets) * len(("P3", "F + t", "A"))
    return {
        name
        for (params, name), run in runs.items()
        if carried_out(run, shape.geometry.banks) != expected(shape, params, name)
    }


@pytest.mark.parametrize("preset", quick_only("compact", among=PRESETS))
def test_foldings(preset):
    assert not wrong_foldings(PRESETS[preset])


def test_a_schedule_that_forgets_the_last_power_fails():
    with Bug(folds._horner, "in _jumps(label))", "in _jumps(0))").planted():
        assert wrong_foldings(PRESETS["compact"]) == {"A"}


WIRING_METHOD = split_induction(WORD_LATENCY + 1)


def wiring_bench():
    """The delays between the blocks are those by which `carried_out` goes."""
    b = Bench()
    path = b.add(MayoEngine(PRESETS["fast"]), hollow=BLOCKS).path
    b.script += TABLES_AS_LOGIC
    folder, horner, array, sweeper = path.folder, path.horner, path.array, path.sweeper
    others = sweeper.step, sweeper.adds_expanded, sweeper.adds_stored, sweeper.save.en
    b.assume("the sweeper and the solver are idle", Cat(*others, path.solver.step) == 0)
    b.assume("the folder feeds one word at most", ~folder.feeds.all())
    b.check("the array takes the folder's step", array.step == folder.step)
    on_time = horner.step.as_value() == b.past(folder.horner, WORD_LATENCY - 1)
    b.check("the sum's step meets its x", on_time & (horner.word == array.word))

    feeds, total = b.past(folder.feeds, FEED_LATENCY), b.past(horner.sum)
    word = Mux(feeds[1], total[len(array.feed) :], total[: len(array.feed)])
    b.check("the feed is a word of the sum", array.feed == Mux(feeds, word, 0))
    with b.m.If(b.past(folder.save.en)):
        write = Cat(path.store.write.en, path.store.write.addr, path.store.write.data)
        b.check("x is saved", write == b.past(Cat(1, folder.save.addr, array.word)))
    b.cover("a second word is fed", feeds[1] & array.feed.any())
    return b


@pytest.mark.slow
def test_wiring():
    prove(wiring_bench(), WIRING_METHOD)


@pytest.mark.slow
def test_a_late_step_of_the_sum_fails():
    bug = Bug(MayoDatapath, "horner, WORD_LATENCY - 1)", "horner, WORD_LATENCY)")
    refute(wiring_bench, bug, "meets_its_x", WIRING_METHOD)
