"""Benches for the field units, with which a scheme can prove the reducers that it builds."""

from amaranth import Cat

from formal.bench import Bench
from formal.instances import FIELD
from meds_hw.gateware.field.reduce import Reducer
from meds_hw.gateware.select import select


def add_unit(b, name, unit, field=FIELD, operands=(), **options):
    """Add a unit with a steady prime, and operands below it. Give its inside and q."""
    dut = b.add(unit, name=name, **options)
    if len(field.primes) > 1:
        b.m.d.comb += unit.prime.eq(b.constant(field.index, f"{name}_prime"))
    q = select(unit.prime, field.primes)
    for operand in operands:
        b.assume("the operands are below q", operand < q)
    return dut, q


def check_reduction(b, name, dut, field):
    """Each step takes away a whole multiple of q, and what is left after the last is below q.

    That says `o == i % q` in a form that solvers can handle. The multiples are only witnesses:
    no choice of them could make a wrong step pass.
    """
    reducer, values = dut.block, dut.values
    prime, folds = reducer.prime, reducer.folds
    q = select(prime, field.primes)
    # A register follows every second fold, counting back from the last.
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
    """A reducer for each (field, width, largest), which are the arguments of `Reducer`."""
    b = Bench()
    for index, (field, width, largest) in enumerate(instances):
        name = f"reducer{index}"
        dut, _ = add_unit(b, name, Reducer(field, width, largest), field, any_state=True)
        check_reduction(b, name, dut, field)
    return b
