"""The field units: right for every input and every prime, which the solver picks."""

import pytest
from amaranth import Cat, Const, Mux

from formal.bench import Bench
from formal.by_name import Inside, elaborated
from formal.instances import FIELD
from formal.planted import planted
from formal.runner import bit_induction, bounded, prove, refute
from formal.streams import check_streams, fires
from meds_hw.config import PRESETS
from meds_hw.gateware.field.arithmetic import Adder, Multiplier, MultiplyAdder, Subtractor
from meds_hw.gateware.field.divide import Divider
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.invert import Inverter
from meds_hw.gateware.field.logic import wrap
from meds_hw.gateware.field.reduce import Fold, Reducer
from meds_hw.gateware.meds.core import Core
from meds_hw.gateware.select import select
from meds_hw.schemes.meds.sets import primes


def add_unit(b, name, unit, field=FIELD, operands=(), **options):
    """Add a unit with a steady prime, and operands below it. Give its inside and q."""
    dut = b.add(unit, name=name, **options)
    if len(field.primes) > 1:
        b.m.d.comb += unit.prime.eq(b.constant(field.index, f"{name}_prime"))
    q = select(unit.prime, field.primes)
    for operand in operands:
        b.assume(f"{name} gets elements", operand < q)
    return dut, q


def check_reduction(b, name, dut, field):
    """Each step takes away a whole multiple of q, and what is left after the last is below q.

    That says `o == i % q` in a form that solvers can handle. The multiples are only witnesses:
    no choice of them could make a wrong step pass.
    """
    reducer, values = dut.block, dut["values"]
    prime, folds = reducer.prime, reducer.folds
    q = select(prime, field.primes)
    delays = [(len(folds) - index) % 2 for index in range(len(folds))]
    assert sum(delays) + 1 == reducer.latency

    # Only an input within the bound counts, and only if the prime was there a cycle before it.
    counts = b.past(1) & (reducer.i <= select(prime, reducer.bounds))
    for index, (fold, delay) in enumerate(zip(folds, delays, strict=True)):
        before, counts = b.past(values[index], delay), b.past(counts, delay)
        multiples = [
            ((top << fold.cut) - residue) // modulus
            for modulus, table in zip(field.primes, fold.tables, strict=True)
            for top, residue in enumerate(table)
        ]
        k = select(Cat(before[fold.cut :][: fold.size], prime), multiples)
        with b.m.If(counts):
            b.check(f"{name} step {index} keeps the residue", before == values[index + 1] + k * q)

    before, counts = b.past(values[-1]), b.past(counts)
    with b.m.If(counts):
        b.check(f"{name} keeps the residue", (before == reducer.o) | (before == reducer.o + q))
        b.check(f"{name} ends below q", reducer.o < q)
        for index, modulus in enumerate(field.primes):
            b.cover(f"{name} subtracts {modulus}", (prime == index) & (before != reducer.o))


def reducer_bench(instances):
    b = Bench()
    for index, (field, width, largest) in enumerate(instances):
        name = f"reducer{index}"
        dut, _ = add_unit(b, name, Reducer(field, width, largest), field, any_state=True)
        check_reduction(b, name, dut, field)
    return b


def test_reducer_at_the_accumulators_width():
    prove(reducer_bench([(FIELD, 29, None), (Field((4093,)), 29, None)]), bit_induction(6))


@pytest.mark.slow
def test_every_reducer_of_the_presets():
    instances = {}
    for config in PRESETS.values():
        for _, part in Inside(elaborated(Core(config)), []).parts():
            if isinstance(reducer := part.block, Reducer):
                bounds = dict(zip(primes(config), reducer.bounds, strict=True))
                instances[str(bounds)] = Field(primes(config)), len(reducer.i), bounds.get
    assert len(instances) >= 6
    prove(reducer_bench(instances.values()), bit_induction(6))


@pytest.mark.slow
def test_a_narrow_reducer_against_the_remainder_itself():
    b, reducer = Bench(), Reducer(FIELD, 17)
    _, q = add_unit(b, "reducer", reducer)
    with b.m.If(b.past(1, reducer.latency + 1)):
        b.check("the remainder", reducer.o == b.past(reducer.i, reducer.latency) % q)
        b.cover("the largest", reducer.o == q - 1)
    prove(b, bit_induction(6))


def test_a_reducer_that_drops_a_carry_fails():
    with planted(Fold, "max(self.bounds).bit_length() - zeros", "self.cut - zeros"):
        refute(reducer_bench([(FIELD, 29, None)]), "keeps_the_residue", bounded(10))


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
    with planted(wrap, "_at_least(value, multiple)", "_at_least(value, multiple + 1)"):
        refute(sum_bench(), "add_is_right", bounded(10))


def product_bench():
    b = Bench()
    for name, unit in [("multiply", Multiplier(FIELD)), ("multiply_add", MultiplyAdder(FIELD))]:
        addend = unit.c if isinstance(unit, MultiplyAdder) else Const(0)
        dut, _ = add_unit(b, name, unit, operands=(unit.a, unit.b, addend))
        reducer = unit.reducer
        assert unit.latency == 3 + reducer.latency
        exact = b.past(b.past(unit.a) * b.past(unit.b) + b.past(addend), 2)
        b.check(f"{name} reduces the exact value", reducer.i == exact)
        b.check(f"{name} stays within the bound", reducer.i <= select(unit.prime, reducer.bounds))
        b.check(
            f"{name} gives the reduction", (unit.o == reducer.o) & (unit.prime == reducer.prime)
        )
        check_reduction(b, name, dut.part("reducer"), FIELD)
    return b


def test_multiply_and_multiply_add():
    prove(product_bench(), bit_induction(4))


def test_a_late_addend_fails():
    with planted(MultiplyAdder, "delayed(m, self.c)", "delayed(m, self.c, 2)"):
        refute(product_bench(), "exact", bounded(10))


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
@pytest.mark.parametrize("field", [FIELD, Field((4093,))], ids=["both", "4093"])
def test_inverse_of_every_element(field):
    prove(inverter_bench(field), bit_induction(6))


@pytest.mark.slow
def test_an_inverter_that_forgets_the_sign_fails():
    with planted(Inverter, "delayed(m, odd, 3)", "delayed(m, odd, 2)"):
        refute(inverter_bench(FIELD), "the_inverse", bounded(10))


def divider_bench(field=FIELD):
    b, divider = Bench(), Divider(field)
    dut, _ = add_unit(b, "divide", divider, field)
    check_streams(b, divider)
    b.hint(divider.i.valid)
    busy = b.since(fires(divider.i), fires(divider.o))
    age = b.count(1, divider.latency - 1, clear=~busy, name="age")
    b.check("one division at a time", divider.i.ready == ~busy)
    b.check("one answer, on time", divider.o.valid == busy & (age == divider.latency - 1))

    width, squaring, factor_bit = field.width, dut["squaring"], dut["factor_bit"]
    phase = Cat(squaring, width - 1 - factor_bit)[:-1]
    phase += dut.ongoing("keep product") * 2 * width + dut.ongoing("keep square") * (2 * width + 1)
    with b.m.If(busy & ~divider.o.valid):
        b.check("invariant: age", age == dut["exponent_bit"] * (2 * width + 2) + phase)
        b.check("invariant: bits", (factor_bit < width) & (dut["exponent_bit"] < width))
    with b.m.Else():
        b.check("invariant: rest", dut["exponent_bit"] == 0)
    with b.m.If(~dut.ongoing("multiply")):
        b.check("invariant: between products", ~squaring & (factor_bit == width - 1))
    return b


def test_divider_handshake():
    prove(divider_bench(), bit_induction(2), cover_depth=330)


def test_a_divider_that_does_not_wait_fails():
    with planted(Divider, "with m.If(self.o.ready):", "with m.If(1):"):
        refute(divider_bench(Field((11,))), "valid_holds|one_")
