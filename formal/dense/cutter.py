"""A job's rows are its entries in order, and then zeros."""

from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.dense.common import LAYOUTS, PLACE, aligned, gap, within
from formal.memories import buffered
from formal.sequences import check_sequence
from formal.streams import check_streams, fires
from meds_hw.gateware.codec.dense.rows import RowCutter


def cutter_bench():
    b, cutter = Bench(), RowCutter(LAYOUTS)
    dut, m, i, given = b.add(cutter), b.m, cutter.i, cutter.job.payload
    b.assume("a job has a row, and only one if it unpacks", has_rows(given))
    check_streams(b, cutter)
    job, place = b.latest(given, fires(cutter.job)), b.constant(PLACE, "place")
    rows, column, ended = Signal.like(job.rows), Signal.like(job.top), Signal(init=1)
    passed, taken = Signal(PLACE), Signal(PLACE)

    group, gives, busy = dut.groups.i.payload, fires(dut.groups.i), rows != 0
    last = job.top - column < 8
    size = Mux(last & job.rejects, job.top[:3] + 1, 8)
    takes = gives & (size > gap(passed, taken))
    arriving = Mux(ended, 0, i.payload.entries[place[:3]])
    stored = b.latest(arriving, takes & (aligned(place) == taken))
    entry = Mux(aligned(place) == taken, arriving, stored)
    with m.If(gives):
        m.d.sync += [passed.eq(passed + size), taken.eq(taken + 8 * takes)]
        m.d.sync += [column.eq(Mux(last, 0, column + 8)), rows.eq(rows - last)]
        b.check("no group too many", busy)
        b.check("a group has its marks", (group.last == last) & (group.tag == job.tag))
        for lane, found in enumerate(group.entries):
            b.check("rows run on", (lane >= size) | (gap(passed, place) != lane) | (found == entry))
            b.check("the surplus is zero", (lane < size) | (found == 0))
    with m.If(fires(i)):
        m.d.sync += ended.eq(i.payload.end)
    with m.If(fires(cutter.job)):
        m.d.sync += [rows.eq(given.rows), ended.eq(0), passed.eq(0), taken.eq(0)]
        b.check("a job starts after the last one's end", ~busy & (ended | fires(i) & i.payload.end))
    b.check("a run is taken only when needed", ~busy | (fires(i) == takes & ~ended))
    b.check("no run of the next job is taken", ~ended | ~i.ready)
    b.check("no entry is made up", ~takes | ended | i.valid)
    with m.If(b.past(fires(i) & busy)):
        shown = Cat(cutter.faults, cutter.fault_tag)
        b.check("faults are shown with their tag", shown == b.past(Cat(i.payload.faults, job.tag)))
    b.check("no fault is made up", b.past(fires(i)) | (cutter.faults.as_value() == 0))
    b.check("idle is true", cutter.idle == ~busy & ended & ~cutter.o.valid)
    leaving = [(fires(cutter.o), cutter.o.payload.as_value())]
    check_sequence(b, "groups", [(gives, group.as_value())], buffered(b, dut.groups), leaving)
    b.cover("zeros follow an end", gives & ended & (passed == 13))

    b.invariants(
        [
            (1, (dut.busy == busy) & (dut.drained == ended) & (taken[:3] == 0)),
            *((busy, dut.job[name] == job[name]) for name in ("top", "rejects", "tag")),
            (busy, (dut.job.rows == rows) & (rows <= job.rows) & has_rows(job)),
            (busy, (column[:3] == 0) & (column <= job.top)),
            (busy, (dut.ahead == job.top - column >> 3) & (dut.last == last)),
            (~busy, column == 0),
            (busy, dut.held == gap(passed, taken)),
            (busy & ~job.rejects, dut.held == 0),
            (busy & within(place, passed, taken), dut.previous[place[:3]] == stored),
        ]
    )
    return b


def has_rows(job):
    return Mux(job.rejects, job.rows >= 1, job.rows == 1)
