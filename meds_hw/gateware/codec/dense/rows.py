"""From runs of entries to rows."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.codec.dense.layouts import FAULTS, LANES, Layouts
from meds_hw.gateware.codec.dense.window import window
from meds_hw.gateware.codec.ping_pong import PingPong
from meds_hw.gateware.probes import expose


class RowCutter(wiring.Component):
    """Gives each job's rows from its runs, a group per clock, and then drops the runs left over.

    Zeros follow a job's `end`. `faults` and `fault_tag` show a run's faults in the cycle after it
    went into a group. A job takes at least one cycle more than it has groups.
    """

    job: Any
    i: Any
    o: Any
    faults: Any
    fault_tag: Any
    idle: Signal

    def __init__(self, layouts: Layouts) -> None:
        self._layouts = layouts
        super().__init__(
            {
                "job": In(stream.Signature(layouts.shape)),
                "i": In(stream.Signature(layouts.run)),
                "o": Out(stream.Signature(layouts.group)),
                "faults": Out(FAULTS),
                "fault_tag": Out(layouts.tag),
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layouts, run = self._layouts, self.i.payload
        m.submodules.groups = groups = PingPong(layouts.group)
        wiring.connect(m, groups.o, wiring.flipped(self.o))
        job, busy = Signal(layouts.shape), Signal()
        drained = Signal(init=1)  # The job's `end` has been taken.
        previous: Any = Signal(layouts.entries)
        held = Signal(range(LANES))  # the entries at the top of `previous` that are still to come
        ahead, last = Signal(len(job.top) - 3), Signal()  # the groups of this row after this one
        expose(self, groups=groups, job=job, busy=busy, drained=drained)
        expose(self, previous=previous, held=held, ahead=ahead, last=last)

        top_lane = job.top[:3]
        needs = ~last | (top_lane >= held)
        gives = groups.i.valid & groups.i.ready
        m.d.comb += [
            groups.i.valid.eq(busy & (~needs | self.i.valid | drained)),
            self.i.ready.eq(~drained & (~busy | needs & groups.i.ready)),
            self.job.ready.eq(~busy & (drained | self.i.valid & run.end)),
            self.idle.eq(~busy & drained & ~self.o.valid),
        ]
        takes = self.i.valid & self.i.ready
        with m.If(takes):
            m.d.sync += drained.eq(run.end)
        m.d.sync += [self.faults.eq(Mux(takes, run.faults, 0)), self.fault_tag.eq(job.tag)]

        current = [Mux(drained, 0, entry) for entry in run.entries]
        group = groups.i.payload
        m.d.comb += [group.last.eq(last), group.tag.eq(job.tag)]
        for lane, entry in enumerate(window(m, list(previous), current, held, LANES)):
            surplus = last & job.rejects & (lane > top_lane)
            m.d.comb += group.entries[lane].eq(Mux(surplus, 0, entry))

        def start_row(top: Value) -> None:
            m.d.sync += [ahead.eq(top[3:]), last.eq(top[3:] == 0)]

        with m.If(gives):
            m.d.sync += [ahead.eq(ahead - 1), last.eq(ahead == 1)]
            with m.If(needs):
                m.d.sync += previous.eq(Cat(current))
            with m.If(last):
                start_row(job.top)
                m.d.sync += [held.eq(held + ~top_lane), job.rows.eq(job.rows - 1)]
                m.d.sync += busy.eq(job.rows != 1)
        with m.If(self.job.valid & self.job.ready):
            start_row(self.job.payload.top)
            m.d.sync += [job.eq(self.job.payload), busy.eq(1), drained.eq(0), held.eq(0)]
        return m
