"""The buffer at either end of a sliding-window protocol."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.ram import Ram

SWEEP_CYCLES_PER_WORD = 3


class Window(wiring.Component):
    """A queue of `depth` words in block RAM that can take back writes and repeat reads.

    Four positions count words modulo 2·`depth`. The owner moves two of them, forwards only, and
    keeps `released` ≤ `read` ≤ `committed` ≤ `written`:

    committed, discard
        Only words before `committed` come out. `discard` sets `written` back to it.
    released, rewind
        Words before `released` give up their room. `rewind` sets `read` back to it, and withdraws
        the word on offer.

    Neither may be raised in a cycle in which its stream moves. `i` takes a word every third cycle
    unless the window is `full`, and `o` gives one every fourth.

    A sweep goes round without end and zeroes every place that holds no word from `released` up to
    `written`. So whatever is released, discarded or dropped by a reset is gone one lap later.
    """

    i: Any
    o: Any
    written: Signal
    committed: Signal
    discard: Signal
    read: Signal
    released: Signal
    rewind: Signal
    full: Signal

    def __init__(self, depth: int) -> None:
        if depth < 2 or depth & (depth - 1):
            raise ValueError(f"a window's depth must be a power of two from 2 up, not {depth}")
        self._depth = depth
        position = range(2 * depth)
        super().__init__(
            {
                "i": In(stream.Signature(BEAT)),
                "o": Out(stream.Signature(BEAT)),
                "written": Out(position),
                "committed": In(position),
                "discard": In(1),
                "read": Out(position),
                "released": In(position),
                "rewind": In(1),
                "full": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        i, o, written, released = self.i, self.o, self.written, self.released
        m.submodules.ram = ram = Ram(BEAT, self._depth, block=True)

        # The write port goes round three turns: take a word, inspect a place, erase that place.
        turn = Signal(SWEEP_CYCLES_PER_WORD, init=1)
        _, inspecting, erasing = turn
        place = ram.scrub.address[: len(written) - 1]
        wraps = written[-1] ^ released[-1]
        in_use = (place >= released[:-1]) ^ (place >= written[:-1]) ^ wraps
        m.d.sync += [
            turn.eq(turn.rotate_left(1)),
            ram.scrub.active.eq(inspecting & ~in_use),
            place.eq(place + erasing),
            i.ready.eq(erasing & ~self.full),
        ]

        m.d.comb += [
            self.full.eq(written ^ released == self._depth),
            ram.write.en.eq(i.valid & i.ready),
            ram.write.addr.eq(written),
            ram.write.data.eq(i.payload),
        ]
        with m.If(self.discard):
            m.d.sync += written.eq(self.committed)
        with m.Elif(ram.write.en):
            m.d.sync += written.eq(written + 1)

        fetching = Signal(ram.latency)
        m.d.comb += [
            ram.read.addr.eq(self.read),
            o.payload.eq(ram.read.data),
            o.valid.eq(fetching[-1]),
        ]
        with m.If(self.rewind):
            m.d.sync += [self.read.eq(released), fetching.eq(0)]
        with m.Elif(o.valid & o.ready):
            m.d.sync += [self.read.eq(self.read + 1), fetching.eq(0)]
        with m.Else():
            m.d.sync += fetching.eq(Cat(self.read != self.committed, fetching))
        expose(self, ram=ram, turn=turn, fetching=fetching)
        expose(self, place=place, inspecting=inspecting, erasing=erasing)
        return m
