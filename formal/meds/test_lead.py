"""The leading-block stage: its ports and its four double buffers, whatever the data."""

import pytest
from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.meds.instances import CODE_DEPTH, CONFIG, FIELD, AnySet
from formal.meds.test_challenge import SHORT
from formal.memories import check_queued_reads
from formal.planted import planted
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires, stays_ready
from meds_hw.gateware.counters import Counter
from meds_hw.gateware.meds.lead import Lead
from meds_hw.gateware.storage.ram import Ram
from meds_hw.schemes.meds.sets import max_n


def start(b, lead, n):
    """Nothing arrives before `n` has reached every part."""
    b.m.d.comb += [lead.n.eq(n), lead.scrub.active.eq(0)]
    b.assume("settled", b.past(1, 3) | ~(lead.job.valid | lead.a.valid | lead.b.valid))
    check_streams(b, lead)


def lead_bench(parallelism):
    """Counts whole matrices past each point, modulo 8. Matrix k belongs in half k mod 2."""
    b, lead, code_latency = Bench(), Lead(FIELD, max_n(CONFIG), CODE_DEPTH, 4, parallelism), 4
    dut, m, params = b.add(lead, hollow=[Ram]), b.m, AnySet(b, (*CONFIG.sets[::2], SHORT))
    start(b, lead, params(lambda p: p.n))
    stays_ready(b, "job", lead.job)
    b.hint(params.index == len(params.sets) - 1)
    outbox, last, facts = dut.part("outbox"), params(lambda p: p.n - 1), []
    store, fetch = outbox.part("store").block, outbox["fetch"]
    check_queued_reads(b, fetch, store, outbox.part("queue").block)

    def total(step):
        count = Signal(3, name="total")
        m.d.sync += count.eq(count + step)
        return count

    def gap(ahead, behind):
        return (ahead - behind)[:3]

    def holds(tokens, count):
        return (count <= 2) & (tokens == Cat(count > 0, count > 1))

    def passes(name, step, address, *limits):
        """Pairs go to or come from their places in row order. Counts the matrices."""
        place = []
        for limit in limits:
            counter = Counter(m, step, limit, name="place")
            place, step = [*place, counter.value], counter.carry
        matrices = total(step)
        b.check(f"{name} moves in order", address == Cat(*place, matrices[0]))
        return matrices, Cat(place).any()

    def sweeps(name):
        """Counts the matrices that a sweep has started and ended."""
        inside, sweep = dut.part(name), dut[name]
        started, ended = total(sweep.matrix_starts), total(sweep.matrix_ends)
        term, column, group = inside["term"], inside["column"], inside["group"]
        at_start = Cat(term.value, column.value) == 0
        under_way = (sweep.running | group.value.any()) & ~sweep.matrix_starts
        facts.extend(
            [
                (1, (sweep.place.matrix_parity == ended[0]) & (gap(started, ended) == under_way)),
                (
                    1,
                    Mux(
                        sweep.running,
                        sweep.group_starts == at_start,
                        at_start & ~sweep.group_starts,
                    ),
                ),
                (
                    1,
                    inside["between_matrices"]
                    == Mux(at_start, group.value == 0, group.last) | ~params.settled,
                ),
                (1, (term.value <= last) & (column.value <= last >> 1)),
                (1, group.value <= last >> parallelism // 4),
                (
                    ~params.settled,
                    ~sweep.running
                    & ~inside["go"]
                    & (group.value == 0)
                    & inside["between_matrices"],
                ),
            ]
        )
        return sweep, started, ended

    x_sweep, x_started, x_ended = sweeps("x_sweep")
    m_sweep, m_started, m_ended = sweeps("m_sweep")
    jobs = total(fires(lead.job))
    b.check("each job is started once", gap(jobs, x_started) == ~lead.job.ready)
    for name, port, limits, sweep, started, ended in [
        ("a", lead.a, [last[1:]], x_sweep, x_started, b.past(x_ended, code_latency)),
        ("b", lead.b, [last[1:], last], m_sweep, m_started, m_ended),
    ]:
        write = dut.part(f"{name}_store").block.write
        filled, partly = passes(name, fires(port), write.addr, *limits)
        b.check(f"{name} is stored", (write.en == fires(port)) & (write.data == port.payload))
        b.check(f"{name} overwrites nothing in use", port.ready == (gap(filled, ended) < 2))
        b.check(f"{name} stays ready within a matrix", port.ready | ~partly)
        b.check(f"{name} is read once it is whole", ~sweep.matrix_starts | (filled != started))
        facts += [
            (1, holds(dut[f"{name}_full"], gap(filled, started))),
            (1, holds(dut[f"{name}_free"], gap(2 + ended, filled))),
            (1, gap(started, ended) <= gap(filled, ended)),
        ]

    def results(name):
        """How long after a sweep's end its last result comes."""
        sums = dut.part(name)
        facts.append((~sums["draining"], sums["lane"].value == 0))
        return sums["to_products"] + 1 + parallelism + sums["to_output"]

    # X passes in groups of rows, and a half is refilled while its last columns are still read.
    x_ends, m_ends = (sweep.last & sweep.place.last_column for sweep in (x_sweep, m_sweep))
    x_opened, x_closed = total(x_sweep.group_starts), total(x_ends)
    m_opened, m_closed = total(m_sweep.group_starts), total(m_ends)
    written, read = b.past(x_closed, results("x_sums")), b.past(m_closed, 2)
    b.check("X is read once it is whole", ~m_sweep.group_starts | (written != m_opened))
    for row in range(parallelism // 2):
        ram = dut.part(f"x_store{row}").block
        passed = b.past(m_sweep.place.last_column, 2) & (ram.read.addr[:-1] > ram.write.addr[:-1])
        with m.If(ram.write.en):
            free = (gap(written, read) < 2) | (gap(written, read) == 2) & passed
            b.check("X overwrites nothing in use", (ram.write.addr[-1] == written[0]) & free)
    to_go = m_sweep.place.last_column, m_sweep.place.column + 1 == last >> 1
    released = m_sweep.running & (to_go[0] | to_go[1] & (m_sweep.term > 1))
    behind = Cat(x_sweep.term, x_sweep.place.column) < Cat(m_sweep.term, to_go[0])
    facts += [
        (1, holds(dut["x_full"], gap(written, m_opened))),
        (1, holds(dut["x_free"], gap(2 + m_closed + released, x_opened))),
        (gap(x_closed + x_sweep.running, m_closed) > 2, x_sweep.running & released & behind),
        (1, gap(m_opened, m_closed) <= gap(written, m_closed)),
        (1, gap(written, m_closed) <= gap(x_closed, m_closed)),
    ]
    for sweep, opened, closed in (x_sweep, x_opened, x_closed), (m_sweep, m_opened, m_closed):
        facts.append((1, gap(opened, closed) == sweep.running & ~sweep.group_starts))
        facts.append((1, sweep.place.group_parity == closed[0]))

    lag = results("m_sums")
    computed = b.past(m_ended, lag)
    given, partly = passes("M", fetch, store.read.addr, last[1:], last)
    b.check("M is committed once", outbox.block.commit == b.past(m_sweep.matrix_ends, lag))
    b.check("M is read once it is whole", ~(fetch | partly) | (computed != given))
    with m.If(store.write.en):
        b.check(
            "M overwrites nothing in use",
            (store.write.addr[-1] == computed[0]) & (gap(computed, given) < 2),
        )
    facts += [
        (1, holds(outbox["free"].any.value, gap(2 + given, m_started))),
        (1, holds(outbox["full"].any.value, gap(computed, given))),
        (1, gap(computed, given) <= gap(m_started, given)),
        (1, outbox["queue.level"] & (outbox["queue.level"] + 1) == 0),
    ]
    b.invariants(facts)
    return b


@pytest.mark.parametrize("parallelism", [4, pytest.param(2, marks=pytest.mark.slow)])
def test_lead(parallelism):
    prove(lead_bench(parallelism), bit_induction(26))


def test_a_stage_that_frees_b_at_its_start_fails():
    with planted(
        Lead, "sweep.matrix_starts, sweep.matrix_ends", "sweep.matrix_starts, sweep.matrix_starts"
    ):
        refute(lead_bench(4), "b_overwrites")


def test_a_stage_that_reads_x_too_early_fails():
    with planted(Lead, "full.put.eq(_ends_group(result))", "full.put.eq(writer.group_starts)"):
        refute(lead_bench(4), "X_is_read")
