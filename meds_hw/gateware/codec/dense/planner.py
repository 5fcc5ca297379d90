"""From jobs to steps through the byte stream."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.dense.layouts import LANES, Layouts
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select

TALLY = data.StructLayout({"valid": 1, "kept": range(LANES + 1), "end": 1})
"""How many candidates of a batch were kept."""

_MAX_ENDS = 3
"""The most jobs that can end between the planner and the tally: six steps, and two to a job."""


class Planner(wiring.Component):
    """Divides each job's bytes into steps, one per clock, that add up to exactly those bytes.

    Steps give batches until the bytes run out or, for a job of one row, until `tally` has shown
    enough candidates. The rest is skipped, 8 bytes a step. The last step, which may have no bytes,
    gives the job's `end`. So a job never waits for the tally, which only saves time.
    """

    job: Any
    tally: Any
    o: Any

    def __init__(self, layouts: Layouts) -> None:
        self._layouts = layouts
        super().__init__(
            {
                "job": In(stream.Signature(layouts.job)),
                "tally": In(TALLY),
                "o": Out(stream.Signature(layouts.step)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        coming, waiting = self._take_ahead(m)
        plan: Any = Signal(coming.shape())
        busy, skipping = Signal(), Signal()
        expose(self, coming=coming, waiting=waiting, plan=plan, busy=busy, skipping=skipping)

        advance = ~self.o.valid | self.o.ready
        final, enough = plan.beyond < 0, plan.missing < 0
        end = skipping & final
        step = Signal(self._layouts.step)
        m.d.comb += [
            step.size.eq(Mux(final, plan.left, Mux(skipping, LANES, plan.width))),
            step.aligns.eq(end & plan.aligns),
            step.gives.eq(~skipping | final),
            step.label.modulus.eq(plan.modulus),
            step.label.rejects.eq(plan.rejects),
            step.label.surplus.eq(Mux(final, plan.surplus, 0)),
            step.label.end.eq(end),
        ]
        with m.If(advance):
            m.d.sync += [self.o.valid.eq(busy), self.o.payload.eq(step)]
            m.d.sync += [skipping.eq(final | enough), plan.left.eq(Mux(final, 0, plan.beyond + 1))]
            with m.If(~final):
                m.d.sync += plan.beyond.eq(plan.beyond - Mux(enough, LANES, plan.width))

        tally = self.tally
        earlier = Signal(range(_MAX_ENDS + 1))  # jobs whose batches are still to be tallied
        m.d.sync += earlier.eq(earlier + (advance & busy & end) - (tally.valid & tally.end))
        with m.If(tally.valid & (earlier == 0) & plan.counts & ~enough):
            m.d.sync += plan.missing.eq(plan.missing - tally.kept)
        expose(self, step=step, earlier=earlier)

        with m.If(advance & (~busy | end)):
            m.d.sync += [plan.eq(coming), busy.eq(waiting), skipping.eq(0)]
            with m.If(waiting):
                m.d.sync += waiting.eq(0)
        return m

    def _take_ahead(self, m: Module) -> tuple[Any, Signal]:
        """The next job's plan, and whether there is one. Its decisions are then sign bits."""
        layouts, job = self._layouts, self.job.payload
        size = layouts.step["size"].shape
        fields = {
            "modulus": len(job.modulus),
            "rejects": 1,
            "aligns": 1,
            "width": size,
            "surplus": range(LANES),
            "left": size,  # the low bits of the count of bytes that are left
            "beyond": range(-2 * LANES, layouts.max_bytes),  # those after a whole step, less one
            "counts": 1,  # whether the tally can show that there are enough candidates
            "missing": range(-2 * LANES, layouts.max_length),  # candidates, less one
        }
        coming, waiting = Signal(data.StructLayout(fields)), Signal()
        m.d.comb += self.job.ready.eq(~waiting)
        with m.If(~waiting):
            m.d.sync += [
                waiting.eq(self.job.valid),
                coming.modulus.eq(job.modulus),
                coming.rejects.eq(job.rejects),
                coming.aligns.eq(job.aligns),
                coming.width.eq(select(job.modulus, layouts.widths)),
                coming.surplus.eq(-job.length),
                coming.left.eq(job.bytes),
                coming.beyond.eq(job.bytes - select(job.modulus, [w + 1 for w in layouts.widths])),
                coming.counts.eq(job.rejects & (job.rows == 1)),
                coming.missing.eq(job.length - 1),
            ]
        return coming, waiting
