"""Loading a code: each pair lands where the layout says, and the fixed entries are MEDS's."""

from amaranth import Cat, Mux, Signal

from formal.bench import Bench
from formal.meds.instances import CODE_DEPTH, CONFIG, FIELD, SHORT, AnySet
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires
from meds_hw.gateware.meds.codes import Codes
from meds_hw.gateware.storage.ram import Ram
from meds_hw.schemes.meds.sets import max_n

METHOD = bit_induction(2)


def codes_bench():
    b, codes = Bench(), Codes(FIELD, max_n(CONFIG), CODE_DEPTH)
    dut, m, params = b.add(codes, hollow=[Ram]), b.m, AnySet(b, (*CONFIG.sets[::2], SHORT))
    last = params(lambda p: p.n - 1)
    m.d.comb += codes.n.eq(params(lambda p: p.n))
    b.assume("n settles first", params.settled | ~codes.load.valid)
    check_streams(b, codes)

    job, loading = b.latest(codes.load.payload, fires(codes.load)), ~codes.load.ready
    i, r, j = Signal(5, name="slice"), Signal(5, name="row"), Signal(4, name="pair")
    fixed = (r == 0) | job.public & ((i == 0) | (i == 1) & (r != last))
    step = loading & (fixed | codes.i.valid)
    ends = step & (j == last >> 1) & (r == last) & (i == last)
    with m.If(step):
        m.d.sync += j.eq(j + 1)
        with m.If(j == last >> 1):
            m.d.sync += [j.eq(0), r.eq(r + 1)]
            with m.If(r == last):
                m.d.sync += [r.eq(0), i.eq(Mux(i == last, 0, i + 1))]

    b.check("a load lasts to its last pair", loading == b.since(fires(codes.load), ends))
    b.check("takes only entries that are not fixed", codes.i.ready == loading & ~fixed)
    one = Mux(r == 0, i, Mux(i == 0, r, r + 1))
    pair = Cat(Mux(fixed, one == 2 * j + k, codes.i.payload[k]) for k in range(2))
    start = (job.base + params(lambda p: (i >> 1) * (p.n**2 // 2)))[: len(job.base)]
    address = (start + params(lambda p: r * (p.n // 2)) + j)[: len(job.base)]
    for parity, name in enumerate(("even", "odd")):
        write = dut.rams[parity].write
        b.check(f"{name} slices go to one memory", write.en == loading & (i[0] == parity))
        with m.If(write.en):
            b.check(f"{name} address", write.addr == address)
            b.check(f"{name} data", write.data.as_value() == pair)
    b.cover("a public code is loaded", ends & job.public)

    same = Cat(counter.value for counter in dut.counters) == Cat(i, r, j)
    b.check("invariant: place", same & (loading | (Cat(i, r, j) == 0)))
    with m.If(loading):
        b.check("invariant: job", (dut.public == job.public) & (dut.last_index == last))
        b.check("invariant: start", (Cat(i[0], r, j) == 0) | (dut.slice_start == start))
        b.check("invariant: diagonal", dut.diagonal == (i + r)[:5])
        b.check("invariant: range", (i <= last) & (r <= last) & (j <= last >> 1))
    return b


def test_codes():
    prove(codes_bench(), METHOD)


def test_a_store_that_fixes_one_row_too_many_fails():
    bug = Bug(Codes, " & ~(odd & before_last)", "")
    refute(codes_bench, bug, "takes_only", METHOD)
