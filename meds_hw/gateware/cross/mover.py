"""Carries words between the packets, the memories and the other blocks, as the program directs."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream

from meds_hw.gateware.codec.pump import Pump
from meds_hw.gateware.cross import slots
from meds_hw.gateware.cross.shape import EngineShape
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.storage.scratch import Scratch
from meds_hw.gateware.storage.scrub import Lifetime, share_scrub
from meds_hw.gateware.streams import link, take
from meds_hw.protocol import words

_DIGEST_WORDS = 8

SECRET_KEY, CLAIMED_COMMITMENT, CLAIMED_RESPONSE, _END = range(0, 4 * _DIGEST_WORDS, _DIGEST_WORDS)
"""The scratch memory has the secret key, and a verifier's copies of the signature's digests."""


class Mover:
    """Adds a `pump` to `m`, with the `scratch` memory and a reader and a writer of the heap.

    The heap's ports must be told where a job's words lie. `span` names consecutive slots. Else they
    are scattered, and follow the `cover`, or the opened `rounds` while `lists_rounds` is high.
    A scattered part is read to sign, and written to verify. `blank` is high as a word is written
    that belongs to an unused slot.
    """

    def __init__(
        self,
        m: Module,
        shape: EngineShape,
        scrub: Any,
        heap: tuple[Any, Any],
        sources: dict[str, Any],
        sinks: dict[str, Any],
    ) -> None:
        self._m, self._shape = m, shape
        self._reader, self._writer = reader, writer = heap
        lasting = {Lifetime.KEY: range(SECRET_KEY, CLAIMED_COMMITMENT)}
        m.submodules.scratch = scratch = Scratch(64, _END, lasting)
        share_scrub(m, scrub, scratch)
        sources = sources | {"scratch": scratch.o, "heap": reader.o}
        sinks = sinks | {"scratch": scratch.i, "heap": writer.i}

        longest = max(words(params.signature_bytes) for params in shape.sets)
        m.submodules.pump = self.pump = pump = Pump(
            list(sources), list(sinks), longest, {"at": range(_END)}
        )
        for name, source in sources.items():
            link(m, source, pump.sources[name])
        for name, sink in sinks.items():
            link(m, pump.sinks[name], sink)
        m.d.comb += [
            scratch.seek.valid.eq(pump.job.valid),
            scratch.seek.payload.eq(pump.job.payload.at.replicate(2)),
        ]

        span = {"slot": range(shape.slots), "count": range(2 * slots.DIGEST), "writes": 1}
        self.span: Any = stream.Signature(data.StructLayout(span)).create(path=("span",))
        self.lists_rounds = Signal()
        self.blank = Signal()

    def place(self, constant: Constants, verifying: Any, tree: Any, rounds: Any) -> None:
        m, cover, span = self._m, tree.cover, self.span
        reading, writing = self._reader.job, self._writer.job
        is_proof = Signal()
        with m.If(cover.valid & cover.ready & cover.payload.last):
            m.d.sync += is_proof.eq(1)

        slot, count = Signal.like(span.payload.slot), Signal.like(span.payload.count)
        valid, writes, blank = Signal(), Signal(), Signal()
        is_free = ~valid
        m.d.comb += [span.ready.eq(is_free), cover.ready.eq(is_free)]
        take(m, rounds, is_free & self.lists_rounds)

        lists_round = rounds.valid & self.lists_rounds
        of_digests = self.lists_rounds | is_proof
        index = Mux(self.lists_rounds, rounds.payload.number, cover.payload.place)
        base = Signal.like(slot)
        m.d.sync += base.eq(
            Mux(
                self.lists_rounds,
                constant(slots.seed_commitments),
                Mux(is_proof, constant(slots.digests), slots.SEEDS),
            )
        )
        with m.If(is_free):
            m.d.sync += valid.eq(span.valid | cover.valid | lists_round)
            with m.If(span.valid):
                m.d.sync += [Cat(slot, count, writes).eq(span.payload), blank.eq(0)]
            with m.Else():
                m.d.sync += [
                    slot.eq(base + Mux(of_digests, slots.DIGEST * index, index)),
                    count.eq(Mux(of_digests, slots.DIGEST, slots.SEED)),
                    writes.eq(verifying),
                    blank.eq(cover.valid & cover.payload.blank),
                ]
        with m.Elif(Mux(writes, writing.ready, reading.ready)):
            m.d.sync += valid.eq(0)
        for port, chosen in ((reading, ~writes), (writing, writes)):
            m.d.comb += [
                port.valid.eq(valid & chosen),
                port.payload.slot.eq(Mux(blank, slots.BLANK, slot)),
                port.payload.count.eq(count),
            ]
        writes_blank, word = Signal(), self._writer.i
        with m.If(writing.ready):
            m.d.sync += writes_blank.eq(blank)
        m.d.comb += self.blank.eq(word.valid & word.ready & writes_blank)
