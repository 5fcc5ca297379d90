"""From a stream of beats to a stored factor."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.poly.cyclic.geometry import BEAT_BITS, CyclicGeometry, beats
from meds_hw.gateware.probes import expose
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.select import select

STORES = 2
"""A loader's streams of words: the factor's own, and its extension's."""


class LoaderSignature(wiring.Signature):
    """`job` gives the address of a factor's first word, and `i` then takes its beats."""

    def __init__(self, depth: int) -> None:
        job, i = stream.Signature(range(depth)), stream.Signature(BEAT_BITS)
        super().__init__({"job": Out(job), "i": Out(i)})


class FactorLoader(wiring.Component):
    """Turns the factor a into the first `factor_words` words of a + a·X^n.

    Both terms are gathered as the beats arrive, so the extension takes no time of its own. Only
    the *seam*, the word with bit n, needs both: the first beats wait for it, and it is stored last.

    `stores` cannot stall for long: each word must be taken within `STORES * loaders` cycles. Where
    words would fill faster than that, the loader rests between beats.
    """

    select: Signal
    port: Any
    stores: Any

    def __init__(self, geometry: CyclicGeometry) -> None:
        self._geometry = geometry
        super().__init__(
            {
                "select": In(geometry.select),
                "port": In(LoaderSignature(geometry.depth)),
                "stores": Out(stream.Signature(geometry.store)).array(STORES),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, g = Module(), self._geometry
        job, (own, extension) = self.port.job, self.stores
        constant = Constants(m, g.lengths, self.select)
        seam = constant(lambda n: n // BEAT_BITS)

        busy, base = Signal(), Signal.like(job.payload)
        m.d.comb += job.ready.eq(~busy)
        with m.If(~busy & job.valid):
            m.d.sync += [busy.eq(1), base.eq(job.payload)]
        running, step, index, beat = self._take_beats(m, constant, ~busy & job.valid)
        step1, index1, beat1 = (delayed(m, value) for value in (step, index, beat))
        step2, beat2 = delayed(m, step1), delayed(m, beat1)
        with m.If(busy & ~Cat(running, step1, step2, own.valid, extension.valid).any()):
            m.d.sync += busy.eq(0)

        previous = Signal(BEAT_BITS)
        with m.If(step1):
            m.d.sync += previous.eq(beat1)
        pair = Cat(previous, beat1)
        by_length = [pair[BEAT_BITS - n % BEAT_BITS :][:BEAT_BITS] for n in g.lengths]
        moved2 = delayed(m, select(delayed(m, self.select), by_length))

        head = Signal(g.width)
        in_seam = index1 >= seam
        with m.If(delayed(m, step1 & (in_seam | (index1 < g.word_beats)))):
            m.d.sync += head.eq(Cat(head[BEAT_BITS:], moved2))
        summed2 = beat2 ^ Mux(delayed(m, in_seam), head[:BEAT_BITS], 0)

        for store, place1, words, gathered2 in (
            (own, index1, constant(lambda n: n // g.width + 1), summed2),
            (extension, delayed(m, index + seam), constant(g.factor_words), moved2),
        ):
            word1 = place1[g.beat_bits :]
            full2 = delayed(m, step1 & place1[: g.beat_bits].all() & (word1 < words))
            self._gather(m, store, step2, gathered2, full2, delayed(m, base + word1))
        expose(self, base=base, busy=busy, running=running, index=index)
        return m

    def _steps(self, n: int) -> int:
        """Enough to fill the seam and the extension, and to leave a zero as the previous beat."""
        g = self._geometry
        seam_end = (n // g.width + 1) * g.word_beats
        extension_end = g.factor_words(n) * g.word_beats - n // BEAT_BITS
        return max(seam_end, extension_end, beats(n) + 1)

    def _take_beats(self, m: Module, constant: Constants, start: Value) -> tuple[Value, ...]:
        """The factor's bytes and then zeros, as (running, step, the step's index, its beat)."""
        g, i = self._geometry, self.port.i
        running, wanting, last_wanted = Signal(), Signal(), Signal()
        index = Signal(range(max(map(self._steps, g.lengths)) + 1))
        resting = Signal(-(-STORES * g.loaders // g.word_beats) - 1)

        step = running & ~resting.any() & (i.valid | ~wanting)
        m.d.comb += i.ready.eq(wanting & ~resting.any())
        m.d.sync += resting.eq(Cat(step, resting))
        with m.If(start):
            m.d.sync += [running.eq(1), wanting.eq(1), index.eq(0)]
            m.d.sync += last_wanted.eq(constant(lambda n: beats(n) == 1))
        with m.If(step):
            m.d.sync += [
                index.eq(index + 1),
                running.eq(index != constant(lambda n: self._steps(n) - 1)),
                wanting.eq(wanting & ~last_wanted),
                last_wanted.eq(index == constant(lambda n: max(beats(n) - 2, 0))),
            ]

        in_last = constant(lambda n: (2 << (n - 1) % BEAT_BITS // 8) - 1)
        octets = [
            Mux(wanting & (~last_wanted | in_last.bit_select(k, 1)), i.payload.word_select(k, 8), 0)
            for k in range(BEAT_BITS // 8)
        ]
        expose(self, last_wanted=last_wanted)
        return running, step, index, Cat(octets)

    def _gather(
        self, m: Module, store: Any, step: Value, beat: Value, full: Value, address: Value
    ) -> None:
        """Collect a beat at each `step`, and offer the latest ones as a word when it is `full`."""
        earlier = Signal(self._geometry.width - BEAT_BITS)
        word = Cat(earlier, beat)
        with m.If(step):
            m.d.sync += earlier.eq(word[BEAT_BITS:])
        m.d.sync += store.valid.eq(full | store.valid & ~store.ready)
        with m.If(full):
            m.d.sync += [store.payload.address.eq(address), store.payload.data.eq(word)]
