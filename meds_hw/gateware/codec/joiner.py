"""From pieces of any size to strings of whole words."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.ping_pong import PingPong
from meds_hw.gateware.layers import lut_layer
from meds_hw.gateware.payloads import BYTES
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select

_LANES = 8
"""The bytes of a word."""


def piece_layout(max_bytes: int) -> data.StructLayout:
    """The first `size` bytes of `data`, which may be the `last` of their string."""
    return data.StructLayout({"data": 8 * max_bytes, "size": range(max_bytes + 1), "last": 1})


class Joiner(wiring.Component):
    """Joins the pieces on `i`, of up to `max_bytes` bytes (8 or 9), into byte strings on `o`.

    A piece's bytes past its `size` are ignored. It may be empty, unless it is the `last` of its
    string. A string leaves as full words and then a `last` one of 1 to 8 bytes, filled with zeros.

    A word is on offer a cycle after the piece that completes it. While `o` keeps up, a piece is
    taken per clock, with a pause of one cycle after any piece that completes two words. `i.ready`
    and `o` are at most one LUT after registers.
    """

    i: Any
    o: Any

    def __init__(self, max_bytes: int) -> None:
        if max_bytes not in (_LANES, _LANES + 1):
            raise ValueError(f"the largest piece must have 8 or 9 bytes, not {max_bytes}")
        self._max_bytes = max_bytes
        pieces = stream.Signature(piece_layout(max_bytes))
        super().__init__({"i": In(pieces), "o": Out(stream.Signature(BYTES))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.words = words = PingPong(BYTES)
        wiring.connect(m, words.o, wiring.flipped(self.o))
        piece, word = self.i.payload, words.i.payload
        held = Signal(data.ArrayLayout(8, self._max_bytes - 1))
        count = Signal(range(self._max_bytes))  # of the bytes in `held`
        flushing = Signal()  # `held` is a word by itself,
        ending = Signal()  # and the last of its string.
        expose(self, words=words, held=held, count=count, flushing=flushing, ending=ending)

        (partial,) = lut_layer(m, "partial", [count[:3] + piece.size[:3]])
        fills, fills_two, rest = partial[3] | piece.size[3], partial[3] & piece.size[3], partial[:3]
        if self._max_bytes == _LANES:
            fills_two = Const(0)
        spills = fills_two | fills & (rest != 0)
        takes = self.i.valid & self.i.ready
        (gives,) = lut_layer(m, "gives", [flushing | self.i.valid & (fills | piece.last)])
        m.d.comb += [
            self.i.ready.eq(words.i.ready & ~flushing),
            words.i.valid.eq(gives),
            word.size.eq(Mux(flushing, count, Mux(fills, _LANES, rest))),
            word.last.eq(Mux(flushing, ending, piece.last & ~spills)),
        ]
        with m.If(takes):
            m.d.sync += [
                count.eq(Cat(Mux(piece.last & ~fills, 0, rest), fills_two)),
                flushing.eq(piece.last & spills | fills_two),
                ending.eq(piece.last),
            ]
        with m.If(flushing & words.i.ready):
            m.d.sync += [count.eq(0), flushing.eq(0)]

        is_held = lut_layer(m, "is_held", [lane < count for lane in range(len(held))])
        is_new = lut_layer(m, "is_new", [~flushing & (fills | (at < rest)) for at in range(_LANES)])
        merged = []
        for lane, byte in enumerate(self._rotated(m, count)):
            merged.append(Mux(is_new[lane], byte, 0))
            if lane < len(is_held):
                merged[lane] = Mux(is_held[lane], held[lane], merged[lane])
                with m.If(takes & (fills | ~is_held[lane])):
                    m.d.sync += held[lane].eq(self._or_ninth(byte, lane, count))
        m.d.comb += word.data.eq(Cat(lut_layer(m, "merged", merged)))
        return m

    def _rotated(self, m: Module, count: Value) -> list[Value]:
        """The piece's first eight bytes, each in the lane where it follows `count` others."""
        given = [self.i.payload.data.word_select(lane, 8) for lane in range(_LANES)]
        options = [[given[lane - by] for by in range(4)] for lane in range(_LANES)]
        near = lut_layer(m, "rotated", [select(count[:2], each) for each in options])
        return [Mux(count[2], near[lane - 4], near[lane]) for lane in range(_LANES)]

    def _or_ninth(self, byte: Value, lane: int, count: Value) -> Value:
        """What a lane holds on to. A ninth byte falls in the same lane as the first."""
        if self._max_bytes == _LANES:
            return byte
        size, ninth = self.i.payload.size, self.i.payload.data[8 * _LANES :]
        if lane == _LANES - 1:  # Any other byte here completes a word, and leaves.
            return ninth
        return Mux((count[:3] == lane) & size[3] & size[0], ninth, byte)
