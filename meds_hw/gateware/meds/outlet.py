"""Where packed bytes go: into the commitment hash, or out to the host."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.pack import Packer, elements_layout
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.keccak.sponge import Sponge
from meds_hw.gateware.meds.seed_map import SEED
from meds_hw.gateware.payloads import BYTES
from meds_hw.gateware.probes import expose


class Outlet(wiring.Component):
    """Packs `elements` and `bytes` as `Packer` does, and hashes them to a `digest`, once per reset.

    While `answering`, they go to `results` instead, each string padded to whole words. It may
    change only while `idle`.
    """

    prime: Signal
    answering: Signal
    elements: Any
    bytes: Any
    digest: Any
    results: Any
    idle: Signal
    hashing: Signal

    def __init__(self, field: Field) -> None:
        self._field = field
        super().__init__(
            {
                "prime": In(field.index),
                "answering": In(1),
                "elements": In(stream.Signature(elements_layout(field))),
                "bytes": In(stream.Signature(BYTES)),
                "digest": Out(stream.Signature(64)),
                "results": Out(stream.Signature(64)),
                "idle": Out(1),
                "hashing": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.packer = packer = Packer(self._field)
        m.submodules.sponge = sponge = Sponge(squeeze_words=SEED)
        wiring.connect(m, wiring.flipped(self.elements), packer.elements)
        wiring.connect(m, wiring.flipped(self.bytes), packer.bytes)
        wiring.connect(m, sponge.o, wiring.flipped(self.digest))

        word = packer.o.payload
        empty = word.last & (word.size == 0)
        m.d.comb += [
            packer.prime.eq(self.prime),
            self.idle.eq(packer.idle),
            self.hashing.eq(sponge.busy),
            sponge.i.valid.eq(packer.o.valid & ~self.answering),
            sponge.i.payload.eq(word),
            self.results.valid.eq(packer.o.valid & self.answering & ~empty),
            self.results.payload.eq(word.data),
            packer.o.ready.eq(Mux(self.answering, self.results.ready, sponge.i.ready)),
        ]
        expose(self, packer=packer, sponge=sponge)
        return m
