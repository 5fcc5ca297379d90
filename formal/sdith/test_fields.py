"""The products of points are the scheme's, and GF(251)'s sums are exact and fully reduced."""

from functools import partial, reduce
from itertools import pairwise, repeat
from operator import xor

import pytest
from amaranth import Cat, Const, Module, Mux, Signal

from formal.bench import Bench
from formal.field_units import check_reduction
from formal.planted import Bug
from formal.runner import bounded, prove, refute, split_induction
from formal.tiers import quick_only
from meds_hw.config import CoreConfig
from meds_hw.gateware.sdith.algebra.array import ByteArray
from meds_hw.gateware.sdith.algebra.geometry import Geometry
from meds_hw.gateware.sdith.algebra.points import PRIME_FIELD, PointMultiplier
from meds_hw.gateware.select import select
from meds_hw.schemes.sdith import SCHEME

TERMS = {name: Geometry(CoreConfig(preset.sets)).terms for name, preset in SCHEME.presets.items()}
"""The longest sum of each preset."""


def multiplier(q, preset):
    return PointMultiplier([q], TERMS[preset] * 255**2)


def binary_product(b, x, y):
    """The sum of x, 2x, 4x and so on for the bits of y, modulo x⁸ + x⁴ + x³ + x + 1."""
    product, multiples = Signal(8), [Signal(8) for _ in y]
    b.m.submodules += (m := Module())  # out of the reach of the caller's `m.If`
    m.d.comb += multiples[0].eq(x)
    for half, double in pairwise(multiples):
        m.d.comb += double.eq((half << 1) ^ Mux(half[-1], 0x11B, 0))
    m.d.comb += product.eq(reduce(xor, map(Mux, y, multiples, repeat(0))))
    return product


def scheme_matrix(point, times_u, times_z):
    """By row, the matrix whose columns are the point times 1, U, Z and U·Z."""
    columns = [point, times_u(*point), times_z(*point), times_u(*times_z(*point))]
    return list(zip(*columns, strict=True))


def check_matrix(b, unit, matrix, times_u, times_z):
    expected = scheme_matrix(list(unit.b), times_u, times_z)
    for row, wanted in zip(matrix, expected, strict=True):
        for entry, value in zip(row, wanted, strict=True):
            b.check("the matrix is the scheme's", entry == b.past(value))


def binary_bench():
    """U² = U + 0x20, and Z² = Z + 0x20·U. It starts in any state, so one product stands for all."""

    b, unit = Bench(), multiplier(256, "fast")

    def times_0x20(value):
        return binary_product(b, value, Const(0x20, 8))

    def half_times_u(low, high):
        return [times_0x20(high), low ^ high]

    def times_u(p0, p1, p2, p3):
        return half_times_u(p0, p1) + half_times_u(p2, p3)

    def times_z(p0, p1, p2, p3):
        return [*map(times_0x20, half_times_u(p2, p3)), p0 ^ p2, p1 ^ p3]

    dut = b.add(unit, any_state=True)
    with b.m.If(b.past(1, unit.latency)):
        check_matrix(b, unit, dut.binary_matrix, times_u, times_z)
        for j, terms in enumerate(dut.binary_terms):
            for i, row in enumerate(dut.binary_matrix):
                product = binary_product(b, b.past(unit.a[j]), row[j])
                b.check("a term is a product", terms.word_select(i, 8) == b.past(product))
        addends = [b.past(each.as_value(), 2) for each in (unit.c, unit.e)]
        total = b.past(reduce(xor, dut.binary_terms + addends), unit.row_lag - 2)
        expected = b.past(total ^ unit.binary.as_value(), unit.latency - unit.row_lag)
        b.check("the result is their sum", unit.o.as_value() == expected)
        b.cover("all terms count", Cat(terms.any() for terms in dut.binary_terms).all())
    return b


def prime_bench(preset):
    """U² = 2, and Z² = 1 + U. No operand is assumed to be below 251."""

    def times_u(p0, p1, p2, p3):
        return [2 * p1, p0, 2 * p3, p2]

    def times_z(p0, p1, p2, p3):
        return [p2 + 2 * p3, p2 + p3, p0, p1]

    b, unit = Bench(), multiplier(251, preset)
    dut, largest = b.add(unit), TERMS[preset] * 255**2
    check_matrix(b, unit, dut.prime_matrix, times_u, times_z)
    has_row = unit.integers.as_value().any()
    has_product = b.past(Cat(unit.b, unit.e).any(), unit.row_lag)
    b.assume("b and e are zero beside a row", ~(has_row & has_product))
    for i, (row, reducer) in enumerate(zip(dut.prime_matrix, dut.reducers, strict=True)):
        b.assume("a row is within the array's bound", unit.integers[i] <= largest)
        terms = [b.past(a) * entry for a, entry in zip(unit.a, row, strict=True)]
        first = terms[1] + (terms[0] + b.past(unit.c[i]))
        second = terms[3] + (terms[2] + b.past(unit.e[i]))
        first, second = (b.past(each, unit.row_lag - 1) for each in (first, second))
        total = Mux(has_row, first + unit.integers[i], first + second)
        b.check("the sum is exact", reducer.i == b.past(total))
        b.check("the sum is within the reducer's bound", reducer.i <= reducer.bounds[0])
        b.check("the result is the reducer's", unit.o[i] == reducer.o)
        check_reduction(b, f"byte {i}", reducer, PRIME_FIELD)
    return b


def array_bench(preset):
    """The bench keeps its own sums, in 32 bits, and the largest that they could have grown to."""
    b, array = Bench(), ByteArray([251, 256], rows=2, columns=1, terms=TERMS[preset])
    dut, m = b.add(array), b.m
    clears, drains, row = (b.past(each, 2) for each in (array.clears, array.drains, array.row))
    counts = b.past(array.rows.as_value().any(), 2)
    most = Signal(32)
    m.d.sync += most.eq(Mux(clears, 0, most + Mux(counts, 255**2, 0)))
    b.assume("a sum has no more terms than the array is built for", most <= array.largest)

    exact = [Signal(32) for _ in array.rows]
    binary = dut.binary_sums[0][0], dut.binary_sums[1][0]
    for i, (factor, total) in enumerate(zip(array.rows, exact, strict=True)):
        product = b.past(b.past(factor) * b.past(array.columns[0]))
        m.d.sync += total.eq(Mux(clears, 0, total + product))
        b.check("a sum never overflows", dut.prime_sums[0][i] == total)
        b.check("invariant: a sum is bounded", total <= most)
        term = binary_product(b, b.past(factor, 2), b.past(array.columns[0], 2))
        added = Mux(clears, 0, term ^ Mux(drains, binary[1], binary[i]))
        b.check("a binary sum adds its term, or moves up", binary[i] == b.past(added))
    b.check("the row is given", array.integers[0] == b.past(Mux(drains, select(row, exact), 0)))
    b.check("the top row is given", array.binary[0] == b.past(Mux(drains, binary[0], 0)))
    b.cover("a sum of two terms is read", array.integers[0] > 255**2)
    return b


BINARY_METHOD, PRIME_METHOD, ARRAY_METHOD = bounded(6), split_induction(6), split_induction(3)


def test_the_product_of_points_in_gf256():
    prove(binary_bench(), BINARY_METHOD)


@pytest.mark.parametrize("preset", quick_only("fast", among=TERMS))
def test_the_product_of_points_in_gf251(preset):
    prove(prime_bench(preset), PRIME_METHOD)


@pytest.mark.parametrize("preset", quick_only("fast", among=TERMS))
def test_the_sums_of_the_array(preset):
    prove(array_bench(preset), ARRAY_METHOD)


def test_a_binary_product_without_its_addend_fails():
    bug = Bug(PointMultiplier, "for each in (self.c, self.e)", "for each in (self.c,)")
    refute(binary_bench, bug, "their_sum", BINARY_METHOD)


@pytest.mark.slow
def test_a_matrix_that_ignores_u_squared_fails():
    bug = Bug(PointMultiplier, "b.shift_left(weight - 1)", "b")
    refute(partial(prime_bench, "fast"), bug, "matrix", PRIME_METHOD)


@pytest.mark.slow
def test_a_sum_that_is_too_narrow_fails():
    bug = Bug(ByteArray, "row * column))[:-1]", "row * column))[:17]")
    refute(partial(array_bench, "fast"), bug, "overflows", ARRAY_METHOD)
