"""Between a frame's bytes and its words, with the CRC of `meds_hw.framing`."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.crc.catalog import CRC32_ETHERNET
from amaranth.lib.wiring import In, Out

from meds_hw import framing
from meds_hw.framing import CRC_BYTES
from meds_hw.gateware.link.cobs import FRAME_BYTE
from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.probes import expose
from meds_hw.protocol import WORD_BYTES

TRAILER = data.StructLayout(framing.TRAILER)

ARRIVAL = data.StructLayout({"word": 64, "has_word": 1, "end": 1, "trailer": TRAILER, "intact": 1})
"""A payload word, the end of a frame, or both. `trailer` and `intact` count only with `end`."""

_CLOSING_BYTES = WORD_BYTES + CRC_BYTES


def _crc(m: Module, restart: Any) -> Any:
    """A CRC over bytes. Restarting it by its reset takes fewer LUTs than by its `start`."""
    crc = CRC32_ETHERNET(8).create()
    m.submodules.crc = ResetInserter(restart)(crc)
    return crc


class Deframer(wiring.Component):
    """Gives a frame's payload words as they come, unchecked, and its verdict with the last.

    A frame without payload gives one beat too. `intact` says that the frame was whole words and
    that its CRC is right. Nothing of a frame stays behind once its end has been taken.
    """

    i: Any
    o: Any

    def __init__(self) -> None:
        ports = {"i": In(stream.Signature(FRAME_BYTE)), "o": Out(stream.Signature(ARRIVAL))}
        super().__init__(ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        i, o = self.i, self.o
        stepping, ending = Signal(), Signal()  # The byte on offer is taken; it is the end.
        crc = _crc(m, restart=ending)

        # A word is known to be payload only when a trailer and a CRC have come in behind it.
        recent = Signal(8 * (WORD_BYTES + _CLOSING_BYTES))
        count, has_word = Signal(range(WORD_BYTES + _CLOSING_BYTES + 1)), Signal()
        m.d.comb += [
            has_word.eq(count == WORD_BYTES + _CLOSING_BYTES),
            Cat(o.payload.word, o.payload.trailer).eq(recent),
            o.payload.has_word.eq(has_word),
            o.payload.end.eq(i.payload.end),
            o.payload.intact.eq((has_word | (count == _CLOSING_BYTES)) & crc.match_detected),
            i.ready.eq(stepping),
            ending.eq(stepping & i.payload.end),
            crc.data.eq(i.payload.data),
            crc.valid.eq(stepping),
        ]
        with m.If(ending):
            m.d.sync += [recent.eq(0), count.eq(0)]
        with m.Elif(stepping):
            m.d.sync += [
                recent.eq(Cat(recent[8:], i.payload.data)),
                count.eq(Mux(has_word, _CLOSING_BYTES + 1, count + 1)),
            ]

        with m.If(stepping):
            m.d.sync += stepping.eq(0)
        with m.Elif(o.valid):
            m.d.sync += [o.valid.eq(~o.ready), stepping.eq(o.ready)]
        with m.Elif(i.valid):
            news = has_word | i.payload.end
            m.d.sync += [o.valid.eq(news), stepping.eq(~news)]
        expose(self, crc=crc)
        return m


class Framer(wiring.Component):
    """Gives the bytes of each word, and after a `last` one (the trailer) the CRC and the end.

    A word is taken with its final byte. Bytes come every second cycle at best, from a register.
    """

    i: Any
    o: Any

    def __init__(self) -> None:
        ports = {"i": In(stream.Signature(BEAT)), "o": Out(stream.Signature(FRAME_BYTE))}
        super().__init__(ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        i, o = self.i, self.o
        crc = _crc(m, restart=o.valid & o.payload.end)
        index = Signal(range(_CLOSING_BYTES + 1))
        covered = Signal()  # The byte on offer is one that the CRC covers.

        m.d.comb += [
            i.ready.eq(~o.valid & (index == Mux(i.payload.last, _CLOSING_BYTES, WORD_BYTES - 1))),
            crc.data.eq(o.payload.data),
            crc.valid.eq(o.valid & o.ready & covered),
        ]
        word: Signal = i.payload.data
        with m.If(o.valid):
            m.d.sync += o.valid.eq(~o.ready)
        with m.Elif(i.valid):
            m.d.sync += [
                o.valid.eq(1),
                o.payload.data.eq(Cat(word, crc.crc).word_select(index, 8)),
                o.payload.end.eq(index == _CLOSING_BYTES),
                covered.eq(index < WORD_BYTES),
                index.eq(Mux(i.ready, 0, index + 1)),
            ]
        expose(self, crc=crc)
        return m
