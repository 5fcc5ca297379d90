"""Turns the algebra's jobs into steps."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.probes import expose
from meds_hw.gateware.sdith.algebra.geometry import SLOT, Geometry
from meds_hw.gateware.sdith.algebra.jobs import Extra, Mark, job_layout


class Stepper(wiring.Component):
    """Holds the `current` job and the next. In a cycle with `steps` high, it does step `index`.

    A job that is given in time follows the last without a gap. One that `waits` starts at least
    `latency` cycles after the last marked step. A step that `takes` a byte needs `expects_input`
    in the cycle before it, and one that emits needs `has_room` then. No other job ever pauses once
    it has begun.

    `base` is added to each job's `party`.
    """

    job: Any
    base: Signal
    expects_input: Signal
    has_room: Signal
    current: Any
    index: Signal
    first: Signal
    last: Signal
    steps: Signal
    takes: Signal
    queued: Signal
    active: Signal

    def __init__(self, geometry: Geometry, latency: int) -> None:
        self._layout, self._latency = job_layout(geometry), latency
        super().__init__(
            {
                "job": In(stream.Signature(self._layout)),
                "base": In(range(geometry.party_words)),
                "expects_input": In(1),
                "has_room": In(1),
                "current": Out(self._layout),
                "index": Out(self._layout["a"].shape),
                **{name: Out(1) for name in ("first", "last", "steps", "takes")},
                **{name: Out(1) for name in ("queued", "active")},
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        following: Any = Signal(self._layout)
        current, left = self.current, self.current.count

        at_first, at_last = current.marks == Mark.FIRST, current.marks == Mark.LAST
        marked = self.steps & ((at_first & self.first) | (at_last & self.last))
        recent = Signal(self._latency - 2)  # fills with ones at a mark, and then runs empty
        m.d.sync += recent.eq(Mux(marked, -1, recent >> 1))

        def can_step(job: Any, waits: Value) -> Value:
            """In the next cycle. `steps` is a register, because a whole job moves on it."""
            lacks_input = (job.extra == Extra.INPUT) & ~self.expects_input
            lacks_room = (job.emits | job.echoes) & ~self.has_room
            return ~(waits & (marked | recent[0])) & ~lacks_input & ~lacks_room

        m.d.comb += [
            self.job.ready.eq(~self.queued | ~self.active),
            self.takes.eq(self.steps & (current.extra == Extra.INPUT)),
        ]
        with m.If(~self.active | (self.steps & self.last)):
            m.d.sync += [
                self.active.eq(self.queued),
                self.steps.eq(self.queued & can_step(following, following.waits)),
                self.queued.eq(0),
                current.eq(following),
                current.party.eq(following.party + self.base),
                self.index.eq(0),
                self.first.eq(1),
                self.last.eq(following.count == 1),
            ]
        with m.Else():
            m.d.sync += self.steps.eq(can_step(current, current.waits & self.first & ~self.steps))
            with m.If(self.steps):
                m.d.sync += [
                    left.eq(left - 1),
                    self.index.eq(self.index + Mux(current.across, SLOT, 1)),
                    self.first.eq(0),
                    self.last.eq(left == 2),
                ]
        with m.If(self.job.valid & self.job.ready):
            m.d.sync += [following.eq(self.job.payload), self.queued.eq(1)]
        expose(self, following=following, recent=recent)
        return m
