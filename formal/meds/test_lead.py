"""The leading-block stage: its ports and its four double buffers, whatever the data."""

from functools import partial
from typing import NamedTuple

import pytest
from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.meds.instances import CODE_DEPTH, CODE_LATENCY, CONFIG, FIELD, SHORT, AnySet
from formal.memories import check_queued_reads
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires, stays_ready
from meds_hw.gateware.counters import Counter
from meds_hw.gateware.meds.lead import Lead
from meds_hw.gateware.storage.ram import Ram
from meds_hw.schemes.meds.sets import max_n

TOTAL_BITS = 3
"""Matrices and groups of rows are counted past each point modulo 8. The k-th is in half k mod 2."""

METHOD = bit_induction(26)


def total(b, step):
    count = Signal(TOTAL_BITS, name="total")
    b.m.d.sync += count.eq(count + step)
    return count


def gap(ahead, behind):
    return (ahead - behind)[:TOTAL_BITS]


def holds(tokens, count):
    return (count <= 2) & (tokens.level == Cat(count > 0, count > 1))


def check_row_order(b, name, step, address, *limits):
    """Pairs go to or come from their places in turn. Gives the matrices, and if one is begun."""
    place = []
    for limit in limits:
        counter = Counter(b.m, step, limit, name="place")
        place, step = [*place, counter.value], counter.carry
    matrices = total(b, step)
    b.check(f"{name} moves in order", address == Cat(*place, matrices[0]))
    return matrices, Cat(place).any()


class Swept(NamedTuple):
    """Whether a sweep starts a matrix, and its totals: of matrices, then of groups of rows."""

    starts: Signal
    started: Signal
    ended: Signal
    opened: Signal
    closed: Signal


def follow_sweep(b, sweep, sums, last, rows, settled) -> Swept:
    started, ended = total(b, sweep.matrix_starts), total(b, sweep.matrix_ends)
    opened, closed = total(b, sweep.group_starts), total(b, sweep.last & sweep.place.last_column)
    term, column, group = sweep.counters
    at_start, first_group = Cat(term.value, column.value) == 0, group.value == 0
    under_way = (sweep.running | ~first_group) & ~sweep.matrix_starts
    b.invariants(
        [
            (1, (sweep.place.matrix_parity == ended[0]) & (gap(started, ended) == under_way)),
            (sweep.running, sweep.group_starts == at_start),
            (~sweep.running, at_start & ~sweep.group_starts),
            (settled, sweep.between_matrices == Mux(at_start, first_group, group.last)),
            (1, (term.value <= last) & (column.value <= last >> 1)),
            (1, group.value <= last // rows),
            (~settled, ~sweep.running & ~sweep.go & first_group & sweep.between_matrices),
            (1, gap(opened, closed) == sweep.running & ~sweep.group_starts),
            (1, sweep.place.group_parity == closed[0]),
            (~sums.draining, sums.lane.value == 0),
        ]
    )
    return Swept(sweep.matrix_starts, started, ended, opened, closed)


def check_input(b, name, port, write, halves, limits, reader):
    """Matrices from `port` fill the halves of a memory by turns, and a sweep reads each."""
    starts, started, ended = reader.starts, reader.started, reader.ended
    filled, partly = check_row_order(b, name, fires(port), write.addr, *limits)
    b.check(f"{name} is stored", (write.en == fires(port)) & (write.data == port.payload))
    b.check(f"{name} overwrites nothing in use", port.ready == (gap(filled, ended) < 2))
    b.check(f"{name} stays ready within a matrix", port.ready | ~partly)
    b.check(f"{name} is read once it is whole", ~starts | (filled != started))
    b.invariants(
        [
            (1, holds(halves.full, gap(filled, started))),
            (1, holds(halves.free, gap(2 + ended, filled))),
            (1, gap(started, ended) <= gap(filled, ended)),
        ]
    )


def check_x(b, dut, x, product, last):
    """X passes in groups of rows, and a half is refilled while its last columns are still read."""
    writer, reader = dut.x_sweep, dut.m_sweep
    to_read = dut.b_store.latency - 1
    written, read = b.past(x.closed, dut.x_sums.to_last_sum), b.past(product.closed, to_read)
    b.check("X is read once it is whole", ~reader.group_starts | (written != product.opened))
    in_last_column = reader.place.last_column
    for ram in dut.x_stores:
        passed = b.past(in_last_column, to_read) & (ram.read.addr[:-1] > ram.write.addr[:-1])
        with b.m.If(ram.write.en):
            free = (gap(written, read) < 2) | (gap(written, read) == 2) & passed
            b.check("X overwrites nothing in use", (ram.write.addr[-1] == written[0]) & free)

    nearly_read = (reader.place.column + 1 == last >> 1) & (reader.term > 1)
    released = reader.running & (in_last_column | nearly_read)
    behind = Cat(writer.term, writer.place.column) < Cat(reader.term, in_last_column)
    b.invariants(
        [
            (1, holds(dut.x_halves.full, gap(written, product.opened))),
            (1, holds(dut.x_halves.free, gap(2 + product.closed + released, x.opened))),
            (
                gap(x.closed + writer.running, product.closed) > 2,
                writer.running & released & behind,
            ),
            (1, gap(product.opened, product.closed) <= gap(written, product.closed)),
            (1, gap(written, product.closed) <= gap(x.closed, product.closed)),
        ]
    )


def check_output(b, dut, product, last):
    outbox, lag = dut.outbox, dut.m_sums.to_last_sum
    store, fetch, level = outbox.store, outbox.fetch, outbox.queue.level
    check_queued_reads(b, fetch, store, outbox.queue)
    computed = b.past(product.ended, lag)
    given, partly = check_row_order(b, "M", fetch, store.read.addr, last[1:], last)
    b.check("M is committed once", outbox.commit == b.past(dut.m_sweep.matrix_ends, lag))
    b.check("M is read once it is whole", ~(fetch | partly) | (computed != given))
    with b.m.If(store.write.en):
        free = (store.write.addr[-1] == computed[0]) & (gap(computed, given) < 2)
        b.check("M overwrites nothing in use", free)
    b.invariants(
        [
            (1, holds(outbox.free, gap(2 + given, product.started))),
            (1, holds(outbox.full, gap(computed, given))),
            (1, gap(computed, given) <= gap(product.started, given)),
            (1, level & (level + 1) == 0),
        ]
    )


def lead_bench(parallelism):
    b, lead = Bench(), Lead(FIELD, max_n(CONFIG), CODE_DEPTH, CODE_LATENCY, parallelism)
    dut, params = b.add(lead, hollow=[Ram]), AnySet(b, (*CONFIG.sets[::2], SHORT))
    b.m.d.comb += [lead.n.eq(params(lambda p: p.n)), lead.scrub.active.eq(0)]
    b.assume("n settles first", params.settled | ~(lead.job.valid | lead.a.valid | lead.b.valid))
    b.hint(params.index == len(params.sets) - 1)
    check_streams(b, lead)
    stays_ready(b, "job", lead.job)

    last = params(lambda p: p.n - 1)
    x, product = (
        follow_sweep(b, sweep, sums, last, parallelism // 2, params.settled)
        for sweep, sums in [(dut.x_sweep, dut.x_sums), (dut.m_sweep, dut.m_sums)]
    )
    jobs = total(b, fires(lead.job))
    b.check("each job is started once", gap(jobs, x.started) == ~lead.job.ready)
    a_reader = x._replace(ended=b.past(x.ended, CODE_LATENCY))
    check_input(b, "a", lead.a, dut.a_store.write, dut.a_halves, [last[1:]], a_reader)
    check_input(b, "b", lead.b, dut.b_store.write, dut.b_halves, [last[1:], last], product)
    check_x(b, dut, x, product, last)
    check_output(b, dut, product, last)
    return b


@pytest.mark.parametrize("parallelism", [4, pytest.param(2, marks=pytest.mark.slow)])
def test_lead(parallelism):
    prove(lead_bench(parallelism), METHOD)


def test_a_stage_that_frees_b_at_its_start_fails():
    bug = Bug(Lead, "matrix_starts, sweep.matrix_ends", "matrix_starts, sweep.matrix_starts")
    refute(partial(lead_bench, 4), bug, "b_overwrites", METHOD)


def test_a_stage_that_reads_x_too_early_fails():
    bug = Bug(Lead, "full.put.eq(_ends_group(result))", "full.put.eq(writer.group_starts)")
    refute(partial(lead_bench, 4), bug, "X_is_read", METHOD)
