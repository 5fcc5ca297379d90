"""Under any stalls and clears, a cutter gives each byte once, in order and in its place."""

from functools import partial

import pytest
from amaranth import Array, Const, Mux, Signal, Value

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import prove, refute, split_induction
from formal.sequences import check_sequence
from formal.streams import check_streams, fires
from meds_hw.gateware.codec.cutter import Cutter

SMALL = (3, 4, (3, 4, 10))
METHOD = split_induction(3)


class Records:
    """The words of the chosen size of record, by their place in it. Lengths are in granules."""

    def __init__(self, select, sizes, width):
        self._size, self._width = Value.cast(Array(map(Const, sizes))[select]), width
        self.most = -(-max(sizes) // width)

    def has(self, place):
        return place * self._width < self._size

    def ends(self, place):
        return ~self.has(place + 1)

    def length(self, place):
        return Mux(self.ends(place), self._size - place * self._width, self._width)

    def after(self, place):
        return Mux(self.ends(place), 0, place + 1)


def cutter_bench(in_bytes, out_bytes, sizes, skid=True):
    b = Bench()
    m, dut = b.m, b.add(Cutter(in_bytes, out_bytes, sizes, skid=skid))
    i, o, bits = dut.i, dut.o, dut.granule_bits
    check_streams(b, dut.block, unless=dut.clear)
    begun = b.since(i.valid, dut.clear)
    steady = b.past(1) & (dut.select == b.past(dut.select)) & (dut.select < len(sizes))
    b.assume("`select` is steady from before the first payload", steady | ~(begun | i.valid))
    records = Records(dut.select, [8 * size // bits for size in sizes], 8 * out_bytes // bits)

    def granules(value):
        return [value[at : at + bits] for at in range(0, len(value), bits)]

    def named(value, shape):
        m.d.comb += (signal := Signal(shape, name="named")).eq(value)
        return signal

    def contents(valid, word, place):
        """The granules of a word that belong to its record. The others must be zero."""
        length = named(records.length(place), range(out_bytes + 1))
        for at, granule in enumerate(granules(word)):
            b.check("the padding is zero", ~valid | (at < length) | (granule == 0))
        return [(valid & (at < length), granule) for at, granule in enumerate(granules(word))]

    place = due = Signal(range(records.most + 1))
    m.d.sync += due.eq(Mux(dut.clear, 0, Mux(fires(o), records.after(due), due)))
    stages = [(dut.valid, dut.word)]
    if dut.skid:
        stages = [(o.valid, o.payload), (~dut.skid.i.ready, dut.skid.spare), *stages]
        b.invariants([(~dut.skid.i.ready, o.valid)])
    held = []
    for valid, word in stages:
        held += contents(valid, word, place)
        b.invariants([(valid, begun)])
        place = named(Mux(valid, records.after(place), place), due.shape())
    uncut = granules(dut.held)
    held += [(at >= dut.offset, granule) for at, granule in enumerate(uncut)]

    entering = [(fires(i), granule) for granule in granules(i.payload)]
    leaving = contents(fires(o), o.payload, due)
    inside = check_sequence(b, "it", entering, held, leaving, clear=dut.clear)
    whole = begun & (inside >= records.length(due))
    b.check_within("a whole word is offered", whole & ~o.valid, 2)
    b.check("it asks for what is missing", whole | i.ready)
    b.cover("the last size ends", fires(o) & records.ends(due) & (dut.select == len(sizes) - 1))
    b.cover("a clear withdraws a word", dut.clear & o.valid)

    backlog = len(uncut) - len(entering)
    b.invariants(
        [
            (1, (dut.begun == begun) & (dut.offset <= len(uncut))),
            (1, dut.excess == dut.surplus - backlog - 1),
            (~begun, (dut.offset == len(uncut)) & (dut.surplus == 0)),
            (~begun, (dut.place == 0) & (due == 0)),
            (begun, records.has(due) & (dut.place == records.after(place))),
            (begun, dut.last == records.ends(place)),
            (begun, dut.surplus == len(uncut) - dut.offset - records.length(place)),
        ]
    )
    return b


@pytest.mark.parametrize(
    "shape",
    [
        SMALL,
        (*SMALL, False),
        (16, 40, (40, 32)),
        pytest.param((8, 10, (10, 8, 14, 17), False), marks=pytest.mark.slow),
    ],
    ids=["small", "no skid", "16 to 40", "8 to 10"],
)
def test_records(shape):
    prove(cutter_bench(*shape), METHOD)


@pytest.mark.parametrize(
    ("old", "new", "claim"),
    [
        ("place >= record[-1]", "place > record[-1]", "padding"),
        ("ResetInserter(self.clear)(skid)", "skid", "invents"),
        ("advance & (excess < 0)", "(excess < 0)", "keeps_order"),
    ],
    ids=["a byte is not padded", "a word survives a clear", "it takes in a stall"],
)
def test_a_faulty_cutter_fails(old, new, claim):
    refute(partial(cutter_bench, *SMALL), Bug(Cutter, old, new), claim, METHOD, cycles=20)
