"""A whole round of AES, with its S-boxes in block RAM."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.aes.steps import BLOCK, BLOCK_BYTES, FIELD, SBOX, bytes_of, mixed, shifted
from meds_hw.gateware.layers import lut_layer
from meds_hw.gateware.probes import expose

_TABLE = tuple(byte | FIELD.multiply(byte, 2) << 8 for byte in SBOX)
"""The S-box and its double. With both, a bit of MixColumns and its key is one LUT."""

_PORTS = 2


class CipherRound(wiring.Component):
    """`o` is the round of the `i` of the cycle before, under the `key` of this cycle.

    `i` goes straight to eight RAMB18s and `o` is one LUT after them, so the owner puts a register
    between two rounds. The `last` round has no MixColumns.
    """

    i: Signal
    key: Signal
    o: Signal

    def __init__(self, *, last: bool) -> None:
        self._last = last
        super().__init__({"i": In(BLOCK), "key": In(BLOCK), "o": Out(BLOCK)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # In this order, the two bytes of a RAM go to one column, which keeps their wires short.
        places = sorted(range(BLOCK_BYTES), key=shifted)
        entries = {}
        for index in range(BLOCK_BYTES // _PORTS):
            m.submodules[f"table{index}"] = table = memory.Memory(
                shape=16, depth=len(_TABLE), init=_TABLE, attrs={"rom_style": "block"}
            )
            for place in places[_PORTS * index :][:_PORTS]:
                port = table.read_port()
                m.d.comb += port.addr.eq(self.i.word_select(place, 8))
                entries[place] = bytes_of(port.data)

        state = {place: entries[place][0] for place in places}
        if self._last:
            m.d.comb += self.o.eq(Cat(state.values()) ^ self.key)
        else:
            result = mixed(state, lambda place: entries[place][1]) ^ self.key
            m.d.comb += self.o.eq(*lut_layer(m, "mix", [result]))
        expose(self, entries=entries)
        return m
