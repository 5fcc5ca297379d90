"""The cyclic multiplier, put together."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.poly.cyclic.accumulator import ChunkAccumulator
from meds_hw.gateware.poly.cyclic.factors import FactorMemory
from meds_hw.gateware.poly.cyclic.geometry import BEAT_BITS, CyclicGeometry
from meds_hw.gateware.poly.cyclic.lanes import RotationLanes
from meds_hw.gateware.poly.cyclic.loader import LoaderSignature
from meds_hw.gateware.poly.cyclic.positions import PositionTable
from meds_hw.gateware.poly.cyclic.schedule import PassSchedule
from meds_hw.gateware.probes import expose
from meds_hw.gateware.storage.scrub import SCRUB, Lifetime, share_scrub


class CyclicMultiplier(wiring.Component):
    """Multiplies a sparse by a dense polynomial in GF(2)[X]/(X^n - 1), for n = `lengths[select]`.

    **Dense factors** lie in a memory of `depth` words of `width` bits, and take `factor_words`
    each. `loaders[k].job` gives a factor's address, and `loaders[k].i` then takes its ⌈n/64⌉ beats.
    All loaders can take a beat in every cycle if there are 128 bits of `width` for each, and are
    slower in proportion if not. A factor is ⌈n/8⌉ bytes, and the rest of its last beat is ignored.
    Bit n + j of its last byte acts as coefficient j does, except that its terms never wrap around.

    **The sparse factor** arrives on `position`: 1 to `max_weight` values below n, of which the
    `first` drops the factor before. It serves any number of jobs, from 2 cycles after its last.

    **A job** gives on `o` the first `words` beats, 1 to ⌈n/64⌉, of the product with the factor at
    `base`. Bits from n up are zero. For each `lanes` positions or fewer, it takes a cycle for each
    `width` bits and one more for each chunk of `chunk_words` words. No cycle depends on a factor's
    bits or a position's value. `job.ready` returns before the last beats have left, and `idle`
    after. While `job.ready` is low, no loader may be busy and no position may arrive.

    `select` is steady from 4 cycles before a job of either kind until that is over. The words at
    the addresses in `lasting[lifetime]` have that lifetime, and all else lives for a command.
    `factors` is the part with the dense factors, for `using`.
    """

    select: Signal
    loaders: Any
    position: Any
    job: Any
    o: Any
    idle: Signal
    scrub: Any

    def __init__(
        self,
        lengths: Sequence[int],
        max_weight: int,
        *,
        lanes: int,
        width: int,
        chunk_words: int,
        depth: int,
        loaders: int = 1,
        lasting: Mapping[Lifetime, range] | None = None,
    ) -> None:
        g = CyclicGeometry(tuple(lengths), max_weight, lanes, width, chunk_words, depth, loaders)
        for lifetime, span in (lasting or {}).items():
            if span.step != 1 or not 0 <= span.start <= span.stop <= depth:
                raise ValueError(f"{span}, for {lifetime}, is no stretch of {depth} words")
        self.geometry, self.factors = g, FactorMemory(g, lasting or {})
        super().__init__(
            {
                "select": In(g.select),
                "loaders": In(LoaderSignature(depth)).array(loaders),
                "position": In(stream.Signature(g.position, always_ready=True)),
                "job": In(stream.Signature(g.job)),
                "o": Out(stream.Signature(BEAT_BITS)),
                "idle": Out(1),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, g = Module(), self.geometry
        m.submodules.factors = factors = self.factors
        m.submodules.table = table = PositionTable(g)
        m.submodules.schedule = schedule = PassSchedule(g)
        m.submodules.lanes = lanes = RotationLanes(g, factors.latency)
        m.submodules.accumulator = accumulator = ChunkAccumulator(g, len(lanes.sums))
        expose(self, table=table, schedule=schedule, lanes=lanes, accumulator=accumulator)

        share_scrub(m, self.scrub, factors)
        share_scrub(m, self.scrub, table, accumulator, delay=1)
        chosen = delayed(m, self.select)
        m.d.comb += [part.select.eq(chosen) for part in (factors, schedule, lanes, accumulator)]
        for outer, inner in zip(self.loaders, factors.loaders, strict=True):
            wiring.connect(m, wiring.flipped(outer), inner)
        wiring.connect(m, wiring.flipped(self.position), table.i)
        wiring.connect(m, wiring.flipped(self.job), schedule.job)
        wiring.connect(m, accumulator.o, wiring.flipped(self.o))
        for lane, read in enumerate(lanes.reads):
            wiring.connect(m, read, factors.reads[lane])
            m.d.comb += lanes.raised[lane].eq(table.raised[lane])

        terms = [schedule.term]
        while len(terms) < lanes.latency:
            terms.append(delayed(m, terms[-1]))
        expose(self, terms=terms)

        loaded = Cat(loader.job.ready for loader in self.loaders).all()
        m.d.comb += [
            schedule.last_row.eq(table.last_row),
            schedule.delivered.eq(accumulator.delivered),
            table.row.eq(schedule.row),
            lanes.reading.eq(schedule.reading),
            lanes.chunk.eq(schedule.chunk),
            lanes.origin.eq(schedule.origin),
            lanes.used.eq(table.used),
            accumulator.term.eq(terms[-1]),
            Cat(accumulator.sums).eq(Cat(lanes.sums)),
            self.idle.eq(schedule.idle & loaded & ~self.o.valid),
        ]
        return m
