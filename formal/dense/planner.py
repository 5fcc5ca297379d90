"""A job's steps add up to its bytes, and it skips only what it does not need."""

from amaranth import Array, Cat, Mux, Signal

from formal.bench import Bench
from formal.dense.common import LAYOUTS, MODULI
from formal.streams import check_streams, fires
from meds_hw.gateware.codec.dense.planner import Planner


def is_legal(job):
    length = (job.length >= 1) & (job.length <= LAYOUTS.max_length)
    return (job.modulus < len(MODULI)) & (job.bytes <= LAYOUTS.max_bytes) & length


def planner_bench():
    b, planner = Bench(), Planner(LAYOUTS)
    dut, m, o, tally = b.add(planner), b.m, planner.o, planner.tally
    b.assume("a job is within the limits, and not empty", is_legal(planner.job.payload))
    b.assume("a batch has at most 8 candidates", tally.kept <= 8)
    check_streams(b, planner)

    step, busy, advances = dut.step, dut.busy, ~o.valid | o.ready
    starts = advances & (~busy | step.label.end)
    ahead = b.latest(planner.job.payload, fires(planner.job))
    job = b.latest(ahead, starts)
    owed, tallied, skipped = Signal.like(job.bytes), Signal(len(job.length) + 1), Signal()
    with m.If(advances):
        m.d.sync += [owed.eq(owed - step.size), skipped.eq(skipped | ~step.gives)]
    with m.If(tally.valid & (dut.earlier == 0) & (tallied < job.length)):
        m.d.sync += tallied.eq(tallied + tally.kept)
    with m.If(starts):
        m.d.sync += [owed.eq(ahead.bytes), tallied.eq(0), skipped.eq(0)]

    width, single = Array(LAYOUTS.widths)[job.modulus], job.rejects & (job.rows == 1)
    cuts = step.gives & ~step.label.end
    with m.If(b.past(advances)):
        b.check("each step is offered", o.valid == b.past(busy))
        b.check("as it was planned", o.payload.as_value() == b.past(step))
    with m.If(busy):
        b.check("no byte too many", step.size <= owed)
        b.check("no byte too few", ~step.label.end | (step.size == owed) & step.gives)
        b.check("only an end aligns", step.aligns == step.label.end & job.aligns)
        b.check("it skips only with enough", cuts | (owed == 0) | single & (tallied >= job.length))
    with m.If(busy & cuts):
        b.check("a batch is whole, or the last", step.size == Mux(owed < width, owed, width))
        b.check("no batch follows a gap", ~skipped)
        label = Cat(job.modulus, job.rejects, Mux(owed <= width, -job.length, 0)[:3], 0)
        b.check("a batch has its label", step.label.as_value() == label)
    b.cover("a job ends after skipping", busy & step.label.end & skipped)

    plan, stride = dut.plan, Mux(dut.skipping, 8, width)
    b.invariants(
        [
            *((dut.waiting, fact) for fact in planned(dut.coming, ahead)),
            (dut.waiting, dut.coming.left == ahead.bytes[:4]),
            (dut.waiting, dut.coming.beyond == ahead.bytes - dut.coming.width - 1),
            (dut.waiting, dut.coming.missing == ahead.length - 1),
            *((busy, fact) for fact in planned(plan, job)),
            (busy, (plan.left == owed[:4]) & (owed <= job.bytes)),
            (busy, Mux(owed <= stride, plan.beyond < 0, plan.beyond == owed - stride - 1)),
            (busy, plan.missing == job.length - 1 - Mux(single, tallied, 0)),
            (busy & dut.skipping, (owed == 0) | (plan.missing < 0)),
            (busy & skipped, dut.skipping),
        ]
    )
    return b


def planned(plan, job):
    return [
        is_legal(job),
        *(plan[name] == job[name] for name in ("modulus", "rejects", "aligns")),
        plan.width == Array(LAYOUTS.widths)[job.modulus],
        plan.surplus == (-job.length)[:3],
        plan.counts == job.rejects & (job.rows == 1),
    ]
