"""The Keccak sponge: SHAKE, SHA-3 and their relatives."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.keccak.padder import Padder
from meds_hw.gateware.keccak.permutation import Permutation
from meds_hw.gateware.keccak.round import LANE
from meds_hw.gateware.keccak.squeezer import Squeezer
from meds_hw.gateware.payloads import BYTES


class Sponge(wiring.Component):
    """Hashes the byte string on `i` into the little-endian words of `o`. The default is SHAKE256.

    SHAKE128 has `rate_bytes=168`; SHA3-256 has `suffix=0x06` and `squeeze_words=4`.

    It absorbs a block every 24 cycles, filling the next while it permutes, and waits for as long
    as `i` pauses. After the `last` word it takes nothing until `clear`.

    With `squeeze_words`, at most a block's worth, `o` gives that many words. Without, `o` is
    endless: the next block is computed while one is read, a block every 26 cycles at best. The
    first word comes 30 cycles after the `last` of a short input; add one if endless, and one if
    that word holds 8 bytes.

    `clear` works in any state. It withdraws `o`, drops a word that is taken in the same cycle, and
    erases all data within four cycles, as does a reset of that length. A new input may start in the
    cycle after `clear`. `busy` is high in the cycles that compute a round. No output depends on an
    input within a cycle, `o` comes straight from registers, and `o.ready` reaches only those.
    """

    clear: Signal
    busy: Signal
    i: Any
    o: Any

    def __init__(
        self, rate_bytes: int = 136, suffix: int = 0x1F, squeeze_words: int | None = None
    ) -> None:
        if rate_bytes not in range(8, 200, 8):
            raise ValueError(f"the rate must be a multiple of 8 from 8 to 192, not {rate_bytes}")
        if not 0x01 <= suffix <= 0x7F:
            raise ValueError(f"the suffix must be from 0x01 to 0x7f, not {suffix:#04x}")
        lanes = rate_bytes // 8
        if squeeze_words is not None and not 1 <= squeeze_words <= lanes:
            raise ValueError(f"a fixed output is 1 to {lanes} words, not {squeeze_words}")
        self._lanes, self._suffix, self._squeeze_words = lanes, suffix, squeeze_words
        super().__init__(
            {
                "clear": In(1),
                "busy": Out(1),
                "i": In(stream.Signature(BYTES)),
                "o": Out(stream.Signature(LANE)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.padder = padder = Padder(self._lanes, self._suffix)
        m.submodules.permutation = permutation = Permutation(self._lanes)
        m.submodules.squeezer = squeezer = Squeezer(self._lanes, self._squeeze_words)
        wiring.connect(m, wiring.flipped(self.i), padder.i)
        wiring.connect(m, padder.o, permutation.i)
        wiring.connect(m, permutation.o, squeezer.i)
        wiring.connect(m, squeezer.o, wiring.flipped(self.o))
        m.d.comb += [part.clear.eq(self.clear) for part in (padder, permutation, squeezer)]
        m.d.comb += self.busy.eq(permutation.busy)
        return m
