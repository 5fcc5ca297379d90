"""The field units: right for every input and every prime, which the solver picks."""

from functools import partial

import pytest
from amaranth import Cat, Const, Mux

from formal.bench import Bench
from formal.field_units import add_unit, check_reduction, reducer_bench
from formal.instances import FIELD
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires
from meds_hw.gateware.field.arithmetic import Adder, Multiplier, MultiplyAdder, Subtractor
from meds_hw.gateware.field.divide import Divider
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.invert import Inverter
from meds_hw.gateware.field.logic import wrap
from meds_hw.gateware.field.reduce import Fold, Reducer
from meds_hw.gateware.select import select

ONE_PRIME = Field((4093,))
SUM_BITS = 2 * FIELD.width + 5
"""Enough for a sum of 32 products."""


def wide_reducer_bench():
    return reducer_bench([(FIELD, SUM_BITS, None), (ONE_PRIME, SUM_BITS, None)])


def test_reducer_at_the_accumulators_width():
    prove(wide_reducer_bench(), bit_induction(6))


@pytest.mark.slow
def test_a_narrow_reducer_against_the_remainder_itself():
    """The solver cannot divide much wider numbers."""
    b, reducer = Bench(), Reducer(FIELD, 17)
    _, q = add_unit(b, "reducer", reducer)
    with b.m.If(b.past(1, reducer.latency + 1)):
        b.check("the remainder", reducer.o == b.past(reducer.i, reducer.latency) % q)
        b.cover("the largest", reducer.o == q - 1)
    prove(b, bit_induction(6))


def test_a_reducer_that_drops_a_carry_fails():
    bug = Bug(Fold, "max(self.bounds).bit_length() - zeros", "self.cut - zeros")
    refute(wide_reducer_bench, bug, "keeps_the_residue", bit_induction(6), cycles=10)


def sum_bench():
    b, adder, subtractor = Bench(), Adder(FIELD), Subtractor(FIELD)
    for name, unit in [("add", adder), ("subtract", subtractor)]:
        _, q = add_unit(b, name, unit, operands=(unit.a, unit.b), any_state=True)
        x, y = b.past(unit.a, unit.latency), b.past(unit.b, unit.latency)
        exact = x + y if unit is adder else (x + q - y).as_unsigned()
        with b.m.If(b.past(1, unit.latency + 1)):
            b.check(f"{name} is right", (unit.o < q) & ((exact == unit.o) | (exact == unit.o + q)))
            b.cover(f"{name} wraps", unit.o != (x + y if unit is adder else x - y))
    return b


def test_add_and_subtract():
    prove(sum_bench(), bit_induction(4))


def test_an_adder_that_lets_q_itself_through_fails():
    bug = Bug(wrap, "_at_least(value, multiple)", "_at_least(value, multiple + 1)")
    refute(sum_bench, bug, "add_is_right", bit_induction(4), cycles=10)


def product_bench():
    b = Bench()
    for name, unit in [("multiply", Multiplier(FIELD)), ("multiply_add", MultiplyAdder(FIELD))]:
        addend = unit.c if isinstance(unit, MultiplyAdder) else Const(0)
        dut, _ = add_unit(b, name, unit, operands=(unit.a, unit.b, addend))
        reducer = unit.reducer
        # The operands, the product and the reducer's input each have a register.
        assert unit.latency == 3 + reducer.latency
        exact = b.past(b.past(unit.a) * b.past(unit.b) + b.past(addend), 2)
        b.check(f"{name} reduces the exact value", reducer.i == exact)
        b.check(f"{name} stays within the bound", reducer.i <= select(unit.prime, reducer.bounds))
        b.check(
            f"{name} gives the reduction", (unit.o == reducer.o) & (unit.prime == reducer.prime)
        )
        check_reduction(b, name, dut.reducer, FIELD)
    return b


def test_multiply_and_multiply_add():
    prove(product_bench(), bit_induction(4))


def test_a_late_addend_fails():
    bug = Bug(MultiplyAdder, "delayed(m, self.c)", "delayed(m, self.c, 2)")
    refute(product_bench, bug, "exact", bit_induction(4), cycles=10)


def inverter_bench(field):
    b, inverter = Bench(), Inverter(field)
    _, q = add_unit(b, "invert", inverter, field, [inverter.i])
    x = b.past(inverter.i, inverter.latency)
    with b.m.If(b.past(1, inverter.latency + 1)):
        b.check("an element", inverter.o < q)
        b.check("the inverse", Mux(x == 0, inverter.o == 0, x * inverter.o % q == 1))
        b.cover("of an odd element", x[0] & (x != inverter.o))
    return b


@pytest.mark.slow
@pytest.mark.parametrize("field", [FIELD, ONE_PRIME], ids=["both", "4093"])
def test_inverse_of_every_element(field):
    prove(inverter_bench(field), bit_induction(6))


@pytest.mark.slow
def test_an_inverter_that_forgets_the_sign_fails():
    bug = Bug(Inverter, "delayed(m, odd, 3)", "delayed(m, odd, 2)")
    refute(partial(inverter_bench, FIELD), bug, "the_inverse", bit_induction(6), cycles=10)


def divider_bench(field=FIELD):
    b, divider = Bench(), Divider(field)
    dut, _ = add_unit(b, "divide", divider, field)
    check_streams(b, divider)
    b.hint(divider.i.valid)
    busy = b.since(fires(divider.i), fires(divider.o))
    age = b.count(1, divider.latency - 1, clear=~busy, name="age")
    b.check("one division at a time", divider.i.ready == ~busy)
    b.check("one answer, on time", divider.o.valid == busy & (age == divider.latency - 1))

    # A bit of the exponent takes two cycles for each bit of the factor, and two to keep results.
    width, squaring, factor_bit = field.width, dut.squaring, dut.factor_bit
    phase = Cat(squaring, width - 1 - factor_bit)[:-1]
    phase += dut.fsm.ongoing("keep product") * 2 * width
    phase += dut.fsm.ongoing("keep square") * (2 * width + 1)
    with b.m.If(busy & ~divider.o.valid):
        b.check("invariant: age", age == dut.exponent_bit * (2 * width + 2) + phase)
        b.check("invariant: bits", (factor_bit < width) & (dut.exponent_bit < width))
    with b.m.Else():
        b.check("invariant: rest", dut.exponent_bit == 0)
    with b.m.If(~dut.fsm.ongoing("multiply")):
        b.check("invariant: between products", ~squaring & (factor_bit == width - 1))
    return b


def test_divider_handshake():
    prove(divider_bench(), bit_induction(2), cover_depth=Divider(FIELD).latency + 10)


def test_a_divider_that_does_not_wait_fails():
    """With a small prime, a division ends within the search."""
    bug = Bug(Divider, "with m.If(self.o.ready):", "with m.If(1):")
    refute(partial(divider_bench, Field((11,))), bug, "valid_holds|one_", bit_induction(2))
