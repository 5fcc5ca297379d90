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
        held: Any = Signal(data.ArrayLayout(8, self._max_bytes - 1))
        count = Signal(range(self._max_bytes))  # of the bytes in `held`
        flushing = Signal()  # `held` is a word by itself,
        ending = Signal()  # and the last of its string.
        expose(self, words=words, held=held, count=count, flushing=flushing, ending=ending)

        # The bytes in all are `partial`, and 8 more if the size's top bit is set.
        (partial,) = lut_layer(m, "partial", [count[:3] + piece.size[:3]])
        fills, rest = partial[3] | piece.size[3], partial[:3]
        fills_two = partial[3] & piece.size[3] if self._max_bytes > _LANES else Const(0)
        spills = fills_two | fills & (rest != 0)
        gives, closes, flushes = lut_layer(
            m,
            "outcome",
            [
                flushing | self.i.valid & (fills | piece.last),
                piece.last & ~spills,
                piece.last & spills | fills_two,
            ],
        )
        takes = self.i.valid & words.i.ready & ~flushing
        m.d.comb += [
            self.i.ready.eq(words.i.ready & ~flushing),
            words.i.valid.eq(gives),
            word.size.eq(Mux(flushing, count, Mux(fills, _LANES, rest))),
            word.last.eq(Mux(flushing, ending, closes)),
        ]
        with m.If(takes):
            m.d.sync += count.eq(Cat(Mux(closes, 0, rest), fills_two))
            m.d.sync += [flushing.eq(flushes), ending.eq(piece.last)]
        with m.If(flushing & words.i.ready):
            m.d.sync += [count.eq(0), flushing.eq(0)]

        # A layer each, or the mapper chains them.
        is_held = [lut_layer(m, f"is_held{at}", [at < count])[0] for at in range(len(held))]
        is_new = lut_layer(m, "is_new", [~flushing & (fills | (at < rest)) for at in range(_LANES)])
        writes = lut_layer(m, "writes", [takes & (fills | ~each) for each in is_held])
        rotated = self._rotated(m, count)
        merged = [Mux(new, byte, 0) for new, byte in zip(is_new, rotated, strict=True)]
        for lane, byte in enumerate(held):
            merged[lane] = Mux(is_held[lane], byte, merged[lane])
            with m.If(writes[lane]):
                m.d.sync += byte.eq(self._or_ninth(rotated[lane], lane, is_held[lane]))
        m.d.comb += word.data.eq(Cat(lut_layer(m, "merged", merged)))
        return m

    def _rotated(self, m: Module, count: Value) -> list[Value]:
        """The piece's first eight bytes, each in the lane where it follows `count` others."""
        given = [self.i.payload.data.word_select(lane, 8) for lane in range(_LANES)]
        options = [[given[lane - by] for by in range(4)] for lane in range(_LANES)]
        near = lut_layer(m, "rotated", [select(count[:2], each) for each in options])
        return [Mux(count[2], near[lane - 4], near[lane]) for lane in range(_LANES)]

    def _or_ninth(self, byte: Value, lane: int, is_held: Value) -> Value:
        """What a lane holds on to. A ninth byte falls in the first lane that was free."""
        if self._max_bytes == _LANES:
            return byte
        size, ninth = self.i.payload.size, self.i.payload.data[8 * _LANES :]
        if lane == _LANES - 1:  # Any other byte here completes a word, and leaves.
            return ninth
        return Mux(size[3] & ~is_held, ninth, byte)
