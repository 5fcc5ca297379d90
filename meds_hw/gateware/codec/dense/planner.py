"""From jobs to steps through the byte stream."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.dense.layouts import LANES, Layouts
from meds_hw.gateware.probes import expose
from meds_hw.gateware.select import select

TALLY = data.StructLayout({"valid": 1, "kept": range(LANES + 1), "end": 1})
"""How many candidates of a batch were kept."""

_MAX_ENDS = 3
"""The most jobs that can end between the planner and the tally: five steps, and two to a job."""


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
        layouts, step = self._layouts, self.o.payload
        coming, waiting = Signal(layouts.job), Signal()
        m.d.comb += self.job.ready.eq(~waiting)
        with m.If(~waiting):
            m.d.sync += [coming.eq(self.job.payload), waiting.eq(self.job.valid)]

        job, busy, skipping = Signal(layouts.job), Signal(), Signal()
        left, stride = job.bytes, Signal.like(step.size)
        advance = ~self.o.valid | self.o.ready
        final = ~left[len(stride) :].any() & (left[: len(stride)] <= stride)
        end = skipping & final
        starts = advance & (~busy | end)
        enough = self._enough(m, coming, starts, advance & busy & end) & (job.rows == 1)
        expose(self, coming=coming, waiting=waiting, job=job, busy=busy)
        expose(self, skipping=skipping, stride=stride)

        with m.If(advance):
            m.d.sync += [
                self.o.valid.eq(busy),
                step.size.eq(Mux(final, left, stride)),
                step.aligns.eq(end & job.aligns),
                step.gives.eq(~skipping | final),
                step.label.modulus.eq(job.modulus),
                step.label.rejects.eq(job.rejects),
                step.label.surplus.eq(Mux(final, -job.length, 0)),
                step.label.end.eq(end),
                left.eq(Mux(final, 0, left - stride)),
            ]
            with m.If(final | enough & job.rejects):
                m.d.sync += [skipping.eq(1), stride.eq(LANES)]
        with m.If(starts):
            m.d.sync += [job.eq(coming), busy.eq(waiting), skipping.eq(0)]
            m.d.sync += stride.eq(select(coming.modulus, layouts.widths))
            with m.If(waiting):
                m.d.sync += waiting.eq(0)
        return m

    def _enough(self, m: Module, coming: Any, starts: Value, ends: Value) -> Value:
        """Whether the job in hand is known to have a row's worth of candidates."""
        tally = self.tally
        earlier = Signal(range(_MAX_ENDS + 1))  # jobs whose batches are still to be tallied
        m.d.sync += earlier.eq(earlier + ends - (tally.valid & tally.end))
        missing = Signal(range(-2 * LANES, self._layouts.max_length))  # less one
        with m.If(starts):
            m.d.sync += missing.eq(coming.length - 1)
        with m.Elif(tally.valid & (earlier == 0) & (missing >= 0)):
            m.d.sync += missing.eq(missing - tally.kept)
        expose(self, earlier=earlier, missing=missing)
        return missing < 0
