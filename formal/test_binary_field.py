"""Products and inverses in GF(2^m) are right for all inputs."""

from functools import partial

import pytest
from amaranth import Cat, Const, Mux

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bounded, prove, refute
from meds_hw.gateware.field.binary import BinaryInverter, BinaryMultiplier, GaloisField, products

COMMON = (0x13, 0x11B)
"""The moduli of GF(16) and of AES's field."""
METHOD = bounded(BinaryMultiplier.latency + 1)


def shift_and_add(field, a, b):
    product = Const(0, field.width)
    for bit in reversed(b):
        doubled = Cat(0, product) ^ Mux(product[-1], field.modulus, 0)
        product = doubled[: field.width] ^ Mux(bit, a, 0)
    return product


def field_bench(moduli):
    """The units start in any state, so what holds after their latency holds at every later time."""
    b = Bench()
    for field in map(GaloisField, moduli):
        name = f"mod_{field.modulus:x}"
        unit = b.add(BinaryMultiplier(field), name=f"multiplier_{name}", any_state=True)
        x, y = b.past(unit.a, unit.latency), b.past(unit.b, unit.latency)
        with b.m.If(b.past(1, unit.latency)):
            b.check(f"the product {name}", unit.o == shift_and_add(field, x, y))
            b.cover(f"a product is one {name}", (unit.o == 1) & (x > 1))

        unit = b.add(BinaryInverter(field), name=f"inverter_{name}", any_state=True)
        x = b.past(unit.i, unit.latency)
        is_inverse = shift_and_add(field, x, unit.o) == 1
        with b.m.If(b.past(1, unit.latency)):
            b.check(f"the inverse {name}", Mux(x == 0, unit.o == 0, is_inverse))
            b.cover(f"an inverse is all ones {name}", unit.o.all())
    return b


@pytest.mark.parametrize(
    "moduli", [COMMON, pytest.param((0b111, 0b1011, 0x43, 0x11D), marks=pytest.mark.slow)], ids=str
)
def test_products_and_inverses(moduli):
    prove(field_bench(moduli), METHOD)


def test_a_product_that_drops_a_term_fails():
    bug = Bug(products, "each[rest:]", "each[rest + 1 :]")
    refute(partial(field_bench, COMMON), bug, "product", METHOD)


@pytest.mark.slow
def test_a_table_of_squares_fails():
    bug = Bug(BinaryInverter, "field.power(element, -1)", "field.power(element, 2)")
    refute(partial(field_bench, COMMON), bug, "inverse", METHOD)
