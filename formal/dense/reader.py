"""A batch holds the bytes at its step's place in the stream."""

from amaranth import Mux, Signal
from amaranth.lib import data

from formal.bench import Bench
from formal.dense.common import LIMITS, MODULI, PLACE, aligned, gap
from formal.sequences import check_sequence
from formal.streams import check_streams, fires
from meds_hw.gateware.codec.dense.layouts import Layouts
from meds_hw.gateware.codec.dense.reader import BatchReader


class PlacedLayouts(Layouts):
    """Labels that also carry their step's place and size through the reader."""

    @property
    def label(self):
        return data.StructLayout({"end": 1, "start": PLACE, "size": 4})


def reader_bench():
    b, reader = Bench(), BatchReader(PlacedLayouts(MODULI, **LIMITS))
    dut, m, i, o, step = b.add(reader), b.m, reader.i, reader.o, reader.step.payload
    passed, taken, place = Signal(PLACE), Signal(PLACE), b.constant(PLACE, "place")
    b.assume("a step has at most 9 bytes", step.size <= 9)
    truthful = (step.label.start == passed) & (step.label.size == step.size)
    b.assume("a label gives its step's place and size", truthful)
    check_streams(b, reader)

    with m.If(fires(reader.step)):
        m.d.sync += passed.eq(Mux(step.aligns, aligned(passed + step.size + 7), passed + step.size))
    m.d.sync += taken.eq(taken + 8 * fires(i))
    byte = b.latest(i.payload.word_select(place[:3], 8), fires(i) & (aligned(place) == taken))
    label = o.payload.label
    for at in range(9):
        found, wanted = o.payload.data.word_select(at, 8), (at < label.size) & ~label.end
        with m.If(o.valid):
            b.check(
                "a batch has its bytes", ~wanted | (gap(label.start, place) != at) | (found == byte)
            )
            b.check("and then zeros", wanted | (found == 0))
    b.cover("nine bytes of two new words", o.valid & (label.size == 9) & (label.start == 8))

    skid, through = dut.moves, taken
    moves = [(skid.o.valid, skid.o.payload), (~skid.i.ready, skid.i.payload.shape()(skid.spare))]
    for present, move in moves:
        with m.If(present):
            b.check("a word is taken only when needed", move.takes == (move.label.size > move.held))
            b.check(
                "invariant: place", (gap(move.label.start, through) == move.held) & (move.held <= 8)
            )
            b.check("invariant: size", move.size == Mux(move.label.end, 0, move.label.size))
            b.check("invariant: enough", ~move.gives | (move.label.size <= move.held + 8))
        through += 8 * (present & move.takes)
    held = [(present & move.gives, move.label.as_value()) for present, move in moves]
    batch = [(fires(reader.step) & step.gives, step.label.as_value())]
    check_sequence(
        b, "batches", batch, [(o.valid, label.as_value()), *held], [(fires(o), label.as_value())]
    )
    b.invariants(
        [
            (1, taken[:3] == 0),
            (~skid.i.ready, skid.o.valid),
            (1, (gap(passed, through) == dut.held) & (dut.held <= 8)),
            (dut.held == 8, reader.step.valid & (step.size == 9)),
            (gap(aligned(place), taken) == 8, dut.previous[place[:3]] == byte),
        ]
    )
    return b
