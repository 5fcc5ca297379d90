"""A Reed–Solomon code over GF(256), each of whose bytes becomes a duplicated Reed–Muller block."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module

from meds_hw.gateware.codes.ports import CodingBlock
from meds_hw.gateware.codes.reed_muller import ReedMullerCode, ReedMullerDecoder, ReedMullerEncoder
from meds_hw.gateware.codes.reed_muller.code import BYTE, WORD, common_mask
from meds_hw.gateware.codes.reed_muller.decoder import check_points
from meds_hw.gateware.codes.reed_solomon import (
    ReedSolomonCode,
    ReedSolomonDecoder,
    ReedSolomonEncoder,
)
from meds_hw.gateware.codes.reed_solomon.code import common_field
from meds_hw.gateware.counters import Counter
from meds_hw.gateware.field.binary import GaloisField
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.scrub import share_scrub
from meds_hw.gateware.streams import link

_WORD_BYTES = WORD // BYTE


@dataclass(frozen=True, kw_only=True)
class ConcatenatedCode:
    """A message of `k` bytes, which are whole words, becomes k + 2t blocks.

    `ReedSolomonCode`, `GaloisField` and `ReedMullerCode` say what the numbers mean.
    """

    k: int
    t: int
    copies: int
    modulus: int
    generator: int
    index_mask: int = 0

    def __post_init__(self) -> None:
        if self.outer.field.width != BYTE:
            raise ValueError(f"the modulus must have degree {BYTE}, unlike {self.modulus:#x}")
        if self.k % _WORD_BYTES:
            raise ValueError(f"k must be a multiple of {_WORD_BYTES}, not {self.k}")
        _ = self.inner  # which checks its own numbers

    @property
    def outer(self) -> ReedSolomonCode:
        return ReedSolomonCode(GaloisField(self.modulus), self.generator, self.k, self.t)

    @property
    def inner(self) -> ReedMullerCode:
        return ReedMullerCode(self.copies, self.index_mask)

    @property
    def words(self) -> int:
        """Of an encoded message."""
        return self.outer.n * self.inner.words


class _Concatenated(CodingBlock):
    """What the encoder and the decoder are both built from."""

    def __init__(self, codes: Sequence[ConcatenatedCode]) -> None:
        self._outer, self._inner = [code.outer for code in codes], [code.inner for code in codes]
        common_field(self._outer)
        common_mask(self._inner)
        super().__init__(len(codes), WORD, WORD)


class ConcatenatedEncoder(_Concatenated):
    """Takes the k / 8 words of a message on `i`, gives the `words` of its code on `o`, and so on.

    The code is `codes[select]`. `select` is steady from 4 cycles before a message until its last
    word has left. It takes a word in 8 cycles. The first word of the code comes at most 16·k + 4
    cycles after the message, and then one per clock. Any stall is harmless, and no timing depends
    on the data.
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.outer = outer = ReedSolomonEncoder(self._outer)
        m.submodules.inner = inner = ReedMullerEncoder(self._inner)
        share_scrub(m, self.scrub, outer)
        m.d.comb += [outer.select.eq(self.select), inner.select.eq(self.select)]

        byte = Counter(m, self.i.valid & outer.i.ready, _WORD_BYTES - 1, name="byte")
        m.d.comb += [
            outer.i.valid.eq(self.i.valid),
            outer.i.payload.eq(self.i.payload.word_select(byte.value, BYTE)),
            self.i.ready.eq(outer.i.ready & byte.last),
        ]
        link(m, outer.o, inner.i)
        link(m, inner.o, self.o)
        expose(self, outer=outer, inner=inner)
        return m


class ConcatenatedDecoder(_Concatenated):
    """Takes the `words` of a code on `i`, gives the k / 8 words of its message on `o`, and so on.

    The message is right if at most t blocks are nearer to another byte's than to their own. With
    more it is any k bytes, and nothing says so. Any stall is harmless, and no timing depends on
    the data.

    The code is `codes[select]`. `select` is steady from 4 cycles before the first word until the
    message has left. `points` sets the rate at which it takes words: see `ReedMullerDecoder`.
    """

    def __init__(self, codes: Sequence[ConcatenatedCode], points: int = 16) -> None:
        check_points(points)
        self._points = points
        super().__init__(codes)

    def elaborate(self, platform: Any) -> Module:
        m, o = Module(), self.o
        m.submodules.inner = inner = ReedMullerDecoder(self._inner, self._points)
        m.submodules.outer = outer = ReedSolomonDecoder(self._outer)
        share_scrub(m, self.scrub, inner, outer)
        m.d.comb += [outer.select.eq(self.select), inner.select.eq(self.select)]
        link(m, self.i, inner.i)
        link(m, inner.o, outer.i)

        gathers = outer.o.valid & ~o.valid
        byte = Counter(m, gathers, _WORD_BYTES - 1, name="byte")
        m.d.comb += outer.o.ready.eq(~o.valid)
        m.d.sync += o.valid.eq(byte.carry | o.valid & ~o.ready)
        with m.If(gathers):
            m.d.sync += o.payload.eq(Cat(o.payload[BYTE:], outer.o.payload))
        expose(self, outer=outer, inner=inner)
        return m
