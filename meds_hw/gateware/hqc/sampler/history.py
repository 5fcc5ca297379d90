"""The one duplicate check, for both kinds of vector."""

from typing import Any

from amaranth import Cat, EnableInserter, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.hqc.sampler.comparators import Comparators
from meds_hw.gateware.hqc.sampler.draws import draw_layout
from meds_hw.gateware.probes import expose

UNDECIDED = 2
"""When a draw is compared, it is not yet known whether so many before it are to be remembered."""

LOOKAHEAD = UNDECIDED + 1
"""A draw's verdict comes once so many more have gone in."""


class History(wiring.Component):
    """Says of each draw of `i` whether its vector has had that value. It takes one in two cycles.

    `o` is always ready, and gives each draw with its verdict. A usable draw is either `new`, or a
    `repeat` of the one `distance` draws before it, which was new. A new draw is a position of its
    vector, and so is a repeat if `repeats_count`. `index` numbers the positions, and the one that
    reaches `last_index` `ends` the vector, so that the next draw begins another.

    The last `size` draws are in a shift register, and each has a comparator. That is half as wide
    as a draw, as is the register: the low halves meet in one cycle and the high halves in the next.
    So the register must move for every draw, even one that is dropped.

    If a vector has not ended within `size` − `LOOKAHEAD` draws, and repeats do not count, each of
    its positions goes round again as it reaches the end. Only that makes `i` wait. If repeats
    count, a vector has at most `size` draws, and `distance` is right up to `max_distance`.
    """

    repeats_count: Signal
    last_index: Signal
    i: Any
    o: Any

    def __init__(self, max_length: int, max_weight: int, size: int, max_distance: int) -> None:
        if size < LOOKAHEAD + 2:
            raise ValueError(f"a history holds at least {LOOKAHEAD + 2} draws, not {size}")
        self._size, self._max_distance = size, max_distance
        self._half = -(-max_length.bit_length() // 2)  # so that no value is all ones
        verdict = {"value": range(max_length), "index": range(max_weight)}
        verdict |= dict.fromkeys(("new", "repeat", "ends", "late"), 1)
        verdict |= {"distance": range(max_distance + 1)}
        super().__init__(
            {
                "repeats_count": In(1),
                "last_index": In(range(max_weight)),
                "i": In(stream.Signature(draw_layout(max_length))),
                "o": Out(stream.Signature(data.StructLayout(verdict))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        verdict = self.o.payload

        # A turn takes two cycles, and is given to a draw or to a position that goes round again.
        turning, early = Signal(), Signal()  # in both of them; in the first
        closing = turning & ~early
        live = Signal(self._size)  # which draws are positions, from the newest with a verdict back
        due = live[-1 - LOOKAHEAD] & ~self.repeats_count
        held: Any = Signal(self.i.payload.shape())
        circling = Signal()
        m.d.comb += self.i.ready.eq(~early & ~due)
        m.d.sync += [early.eq(0), turning.eq(1)]
        with m.If(~early):
            starts = self.i.valid | due
            m.d.sync += [early.eq(starts), turning.eq(starts), circling.eq(due)]
            m.d.sync += held.eq(self.i.payload)
            with m.If(due):
                m.d.sync += Cat(held.usable, held.late).eq(0)

        stays = Signal()
        halves = self._shift(m, held.value, circling, turning, early, stays)
        found = Comparators(self._half, self._size - 1, UNDECIDED, self._max_distance)
        m.submodules.comparators = EnableInserter(turning)(found)
        m.d.comb += [found.wanted.eq(halves[0]), found.entries.eq(Cat(halves[2::2]))]

        # A vector's first few draws are compared before the vector before has been wiped.
        age = Signal(LOOKAHEAD)  # in unary
        usable, late = Signal(LOOKAHEAD - 1), Signal(LOOKAHEAD - 1)
        # The bit of a near match, read as a number, is its distance.
        matches = Cat(found.near & live[:UNDECIDED], found.far & age[-1])
        new = usable[-1] & ~matches.any()
        with m.If(closing):
            m.d.sync += [
                usable.eq(Cat(held.usable, usable)),
                late.eq(Cat(held.late, late)),
                verdict.new.eq(new),
                verdict.repeat.eq(usable[-1] & matches.any()),
                verdict.late.eq(late[-1]),
                verdict.distance.eq(Mux(matches[-1], found.number, matches[:UNDECIDED])),
                stays.eq(new | live[-1] & ~self.repeats_count),
            ]

        at_last = Signal()
        counts = verdict.new | verdict.repeat & self.repeats_count
        m.d.sync += at_last.eq(verdict.index == self.last_index)
        m.d.comb += [
            self.o.valid.eq(early),
            verdict.value.eq(Cat(halves[2 * UNDECIDED + 1], halves[2 * UNDECIDED])),
            verdict.ends.eq(counts & at_last),
        ]
        with m.If(early):
            m.d.sync += [live.eq(Cat(stays, live)), age.eq(Cat(1, age))]
            with m.If(counts):
                m.d.sync += verdict.index.eq(verdict.index + 1)
        with m.If(early & verdict.ends):
            m.d.sync += [live.eq(0), age.eq(0), verdict.index.eq(0)]
        expose(self, turning=turning, held=held, circling=circling, halves=halves, found=found)
        expose(self, live=live, due=due, stays=stays, age=age, usable=usable)
        return m

    def _shift(
        self, m: Module, value: Value, circling: Value, turning: Value, early: Value, stays: Value
    ) -> list[Signal]:
        """The shift register, newest half first. A draw that is forgotten is all ones."""
        blank = (1 << self._half) - 1
        decided = 2 * (UNDECIDED + 1)
        halves = [
            Signal(self._half, name=f"half{k}", init=blank, reset_less=k >= decided)
            for k in range(2 * self._size)
        ]
        incoming = Mux(early, value[: self._half], value[self._half :])
        with m.If(turning):
            m.d.sync += Cat(halves).eq(Cat(halves[0], halves))
            m.d.sync += halves[0].eq(Mux(circling, halves[-1], incoming))

        wipe = Signal(init=1)  # which also stands in for their reset
        m.d.sync += wipe.eq(early & self.o.payload.ends)
        with m.If(wipe):
            m.d.sync += [half.eq(blank) for half in halves[decided + 1 :]]
        with m.If(wipe | turning & ~stays):
            m.d.sync += halves[decided].eq(blank)
        expose(self, wipe=wipe)
        return halves
