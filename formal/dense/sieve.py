"""The candidates that are kept leave in order, with no gaps."""

from amaranth import Array, Cat, Mux, Signal

from formal.bench import Bench
from formal.dense.common import LAYOUTS, MODULI, PLACE, aligned, gap, within
from formal.memories import buffered
from formal.streams import check_streams, fires
from meds_hw.gateware.codec.dense.sieve import Sieve


def judged(batch):
    """The candidates of a batch, and whether each is below its modulus."""
    modulus = batch.label.modulus
    candidates = [
        Array(batch.data.word_select(at, bits) for bits in LAYOUTS.widths)[modulus]
        for at in range(8)
    ]
    return candidates, [candidate < Array(MODULI)[modulus] for candidate in candidates]


def sifted(b, batch, valid, start, place):
    """If `batch` starts at `start`: the place after it, the entry at `place`, and its faults."""
    (candidates, below), label = judged(batch), batch.label
    entry, stop = 0, start
    for candidate, fits in zip(candidates, below, strict=True):
        kept = fits | ~label.rejects
        entry, before, stop = Mux(kept & (stop == place), candidate, entry), stop, Signal(PLACE)
        b.m.d.comb += stop.eq(before + kept)
    surplus = Cat(lane + label.surplus >= 8 for lane in range(8))
    padding = surplus & Cat(candidate[:7] != 0 for candidate in candidates)
    faults = Mux(label.rejects, 0, Cat((~Cat(below) & ~surplus).any(), padding.any()))
    stop = Mux(valid, Mux(label.end, aligned(stop), stop), start)
    return stop, Cat(entry[:9], label.end & (place[:3] == 7)), faults


def sieve_bench():
    b, sieve = Bench(), Sieve(LAYOUTS)
    dut, m, i, o = b.add(sieve), b.m, sieve.i, sieve.o

    def is_batch(batch):
        return (batch.label.modulus < len(MODULI)) & (~batch.label.end | (batch.data == 0))

    b.assume("a batch has a listed modulus, and an end is all zeros", is_batch(i.payload))
    check_streams(b, sieve)
    place, entered, left = b.constant(PLACE, "place"), Signal(PLACE), Signal(PLACE)
    lane = place[:3]

    def entry_of(entry, end):
        return Cat(entry, end & (lane == 7))

    stop, entry, _ = sifted(b, i.payload, fires(i), entered, place)
    m.d.sync += [entered.eq(stop), left.eq(left + 8 * fires(o))]
    expected = b.latest(entry, within(place, entered, stop))
    start = left
    for present, slot in buffered(b, dut.runs):
        run = LAYOUTS.run(slot)
        with m.If(present & (aligned(place) == start)):
            b.check(
                "each kept candidate has its place",
                entry_of(run.entries[lane], run.end) == expected,
            )
        start = (start + 8 * present)[:PLACE]

    # The batches in the two stages start at `first` and at `second`.
    batch, first = b.latest(i.payload, i.ready), b.latest(entered, i.ready)
    second, gathering = b.latest(first, i.ready), b.latest(dut.valid, i.ready)
    stop, entry, faults = sifted(b, batch, dut.valid, first, place)
    (candidates, below), run, gives = judged(batch), dut.runs.i.payload, dut.runs.i.valid
    b.check("no run is lost or added", (start == aligned(second)) & (left[:3] == 0))
    b.check("the faults are right", ~gives | (run.faults.as_value() == b.latest(faults, i.ready)))
    tally = Cat(sum(dut.keep)[:4], batch.label.end)
    b.check(
        "each batch is tallied", sieve.tally.as_value() == b.past(Cat(dut.valid & i.ready, tally))
    )
    b.cover("a run leaves after a drop", fires(o) & (entered == 23))

    is_held = Cat(at < second[:3] for at in range(8))
    b.invariants(
        [
            (1, is_batch(batch) & (dut.label.as_value() == batch.label.as_value())),
            *((dut.valid, dut.candidates[at] == candidates[at]) for at in range(8)),
            (dut.valid, dut.keep == Mux(batch.label.rejects, Cat(below), 0xFF)),
            (dut.valid, dut.below == Cat(below)),
            (1, (stop == entered) & (dut.fill == first[:3])),
            (within(place, first, entered), entry == expected),
            (1, gap(second, first) <= 8 * gathering),
            (1, gives == (aligned(first) != aligned(second))),
            (gathering, dut.is_held == is_held),
            (1, dut.writes == Mux(gathering, Mux(gives, 0xFF, ~is_held), 0)),
            (within(place, second, first), entry_of(Array(dut.placed)[lane], run.end) == expected),
            (within(place, aligned(second), second), dut.held[lane] == expected),
        ]
    )
    return b
