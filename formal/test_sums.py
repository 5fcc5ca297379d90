"""The sums in the product array."""

from amaranth import Mux, Signal, Value

from formal.bench import Bench
from formal.instances import FIELD, MAX_N
from formal.planted import Bug
from formal.runner import induction, prove, refute
from meds_hw.gateware.linalg.product.geometry import ProductGeometry, Side
from meds_hw.gateware.linalg.product.lane import WinogradTerm
from meds_hw.gateware.linalg.product.winograd import Accumulator

WIDE = 40
"""The bits of the bench's own sums: far more than any needs."""

METHOD = induction(4)


def overflow_bench():
    """A `WinogradTerm` is exact modulo 2^width, and n products of elements stay below 2^width.

    So what remains of a chain's sum after Winograd's corrections is the dot product itself.
    """
    geometry = ProductGeometry(FIELD, MAX_N, 4, Side.LEFT)
    b, unit, accumulator = Bench(), WinogradTerm(geometry, chained=True), Accumulator(geometry)
    b.add(unit, name="unit")
    b.add(accumulator, name="accumulator")
    m, q = b.m, max(FIELD.primes)

    x, y = ([b.past(entry, 4) for entry in pair] for pair in (unit.x, unit.y))
    term = (x[1] + y[0]) * (x[0] + y[1]) + b.past(unit.i, 2)
    b.check("no sum wraps before its product", unit.o == term[: geometry.sum_width])

    factors = [b.past(entry) for entry in accumulator.x]
    product, more = b.past(factors[0] * factors[1]), b.past(accumulator.more, 2)
    terms, bound, exact = Signal(range(MAX_N + 1)), Signal(WIDE), Signal(WIDE)
    m.d.sync += [
        terms.eq(Mux(more, terms, 0) + 1),
        bound.eq(Mux(more, bound, 0) + (q - 1) ** 2),
        exact.eq(Mux(more, exact, 0) + product),
    ]
    b.assume("entries are reduced", (accumulator.x[0] < q) & (accumulator.x[1] < q))
    b.assume(f"a sum has at most {MAX_N} terms", ~more | (terms < MAX_N))
    b.check("terms are counted", (terms <= MAX_N) & (bound == terms * (q - 1) ** 2))
    b.check("terms are bounded", (product <= (q - 1) ** 2) & (exact <= bound))
    b.check("the accumulator does not overflow", accumulator.o == exact)
    b.check("the reducers' bound holds", exact <= geometry.largest_sum(q))
    b.hint((accumulator.x[0] == q - 1) & (accumulator.x[1] == q - 1) & (Value.cast(unit.y) == 0))
    b.hint(Value.cast(unit.x) == 0)
    b.cover("the largest sum", accumulator.o == geometry.largest_sum(q))
    return b


def test_no_sum_overflows():
    prove(overflow_bench(), METHOD, cover_depth=MAX_N + 6)


def test_sums_that_are_a_bit_too_narrow_fail():
    bug = Bug(ProductGeometry, "primes)).bit_length()", "primes)).bit_length() - 1")
    refute(overflow_bench, bug, "overflow", METHOD)
