"""A duplicated Reed–Muller decoder that finds the nearest code word."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from meds_hw.gateware.codes.ports import CodingBlock
from meds_hw.gateware.codes.reed_muller.code import BYTE, LENGTH, WORD, ReedMullerCode, common_mask
from meds_hw.gateware.codes.reed_muller.peak import Peak
from meds_hw.gateware.codes.reed_muller.transform import Hadamard
from meds_hw.gateware.counters import Counter
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scrub import share_scrub
from meds_hw.gateware.streams import link


def check_points(points: int) -> None:
    if not 2 <= points <= LENGTH // 2 or points & (points - 1):
        raise ValueError(f"the points must be a power of two from 2 to {LENGTH // 2}, not {points}")


class ReedMullerDecoder(CodingBlock):
    """Takes blocks on `i`, and gives for each the byte whose block is nearest on `o`.

    Among equally near ones, it is that with the lowest bits 0 to 6. No timing depends on the data,
    and any stall is harmless.

    It computes `points` of the Hadamard transform's 128 in a cycle. So a block takes 128 / points
    cycles, or one for each of its words if that is more. The code is `codes[select]`. `select` is
    steady from 4 cycles before a block until its byte has left.
    """

    def __init__(self, codes: Sequence[ReedMullerCode], points: int = 16) -> None:
        self._codes, self._mask, self._points = tuple(codes), common_mask(codes), points
        check_points(points)
        super().__init__(len(codes), WORD, BYTE)

    def elaborate(self, platform: Any) -> Module:
        m, phases = Module(), LENGTH // self._points
        m.submodules.transform = transform = Hadamard(self._codes, self._points)
        m.submodules.peak = peak = Peak(transform.halves.shape())
        # The pipeline cannot stall, so the queue keeps a place for each block in it.
        lag = -(-(2 + phases + transform.latency + peak.latency) // phases)
        m.submodules.outbox = outbox = Fifo(BYTE, 1 << (lag + 1).bit_length(), lag)
        share_scrub(m, self.scrub, outbox)
        link(m, outbox.o, self.o)

        takes = self.i.valid & self.i.ready
        limit = Constants(m, self._codes, self.select)(lambda code: code.words - 1)
        word = Counter(m, takes, limit, name="word")
        counted, running, free = Signal(), Signal(), Signal()
        phase = Counter(m, running, phases - 1, name="phase")
        starts = counted & free
        m.d.comb += self.i.ready.eq(~counted | free)
        m.d.sync += [
            counted.eq(word.carry | counted & ~free),
            running.eq(starts | running & ~phase.last),
        ]
        ends_next = ~running | (phase.value >= phases - 2)
        m.d.sync += free.eq(outbox.room & ends_next & ~starts)

        # The data is a cycle behind all that, so that its wide enables come from registers.
        counts = self._count(m, takes, word.value < LENGTH // WORD)
        held = Signal.like(transform.counts)
        with m.If(delayed(m, starts)):
            m.d.sync += Value.cast(held).eq(Cat(counts[j ^ self._mask] for j in range(LENGTH)))
        m.d.comb += [
            transform.select.eq(self.select),
            transform.counts.eq(held),
            transform.phase.eq(delayed(m, phase.value)),
            peak.halves.eq(transform.halves),
            peak.phase.eq(delayed(m, transform.phase, transform.latency)),
            outbox.i.payload.eq(peak.byte),
        ]
        finishing = Signal(1 + transform.latency + peak.latency)
        m.d.sync += finishing.eq(Cat(phase.carry, finishing))
        m.d.comb += outbox.i.valid.eq(finishing[-1])
        expose(self, transform=transform, outbox=outbox, counts=counts, word=word.value)
        return m

    def _count(self, m: Module, takes: Value, first_copy: Value) -> list[Signal]:
        """For each bit of a copy, the copies that have it set. The two halves take turns."""
        shape = range(max(code.copies for code in self._codes) + 1)
        counts = [Signal(shape, name=f"count{j}") for j in range(LENGTH)]
        word, first_copy = delayed(m, self.i.payload), delayed(m, first_copy)
        with m.If(delayed(m, takes)):
            for bit, low, high in zip(word, counts[:WORD], counts[WORD:], strict=True):
                m.d.sync += [low.eq(high), high.eq(Mux(first_copy, 0, low) + bit)]
        return counts
