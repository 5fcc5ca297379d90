# amaranth: UnusedElaboratable=no

import random

import pytest
from amaranth import Const
from hypothesis import given
from hypothesis import strategies as st

from meds_hw.gateware.field.binary import BinaryInverter, BinaryMultiplier, GaloisField, scaled
from meds_hw.model.binary_field import BinaryField
from tests.harness import simulate

GENERATORS = {0b111: 2, 0x13: 2, 0x83: 2, 0x11B: 3, 0x409: 2, 0x1002D: 2}
"""A primitive element for each modulus."""
AES, AES_MODEL = GaloisField(0x11B), BinaryField(0x11B, 3)


def results(unit, ports, cases):
    """With one case in each cycle."""
    seen = []

    async def testbench(ctx):
        for case in cases + cases[: unit.latency]:
            for port, value in zip(ports, case, strict=True):
                ctx.set(port, value)
            seen.append(ctx.get(unit.o))
            await ctx.tick()

    simulate(unit, testbench)
    return seen[unit.latency :]


@pytest.mark.parametrize("modulus", GENERATORS, ids=hex)
def test_products(modulus):
    field, model = GaloisField(modulus), BinaryField(modulus, GENERATORS[modulus])
    rng, unit = random.Random(0), BinaryMultiplier(field)
    cases = [(rng.randrange(field.size), rng.randrange(field.size)) for _ in range(200)]
    assert results(unit, [unit.a, unit.b], cases) == [model.multiply(*case) for case in cases]


@pytest.mark.parametrize("modulus", list(GENERATORS)[:-1], ids=hex)
def test_every_inverse(modulus):
    field, model = GaloisField(modulus), BinaryField(modulus, GENERATORS[modulus])
    unit, elements = BinaryInverter(field), range(field.size)
    assert results(unit, [unit.i], [*zip(elements)]) == [*map(model.inverse, elements)]


def test_the_product_that_the_aes_standard_works_out():
    assert AES.multiply(0x57, 0x83) == 0xC1


@given(st.integers(-600, 600))
def test_powers(exponent):
    assert AES.power(3, exponent) == AES_MODEL.power(exponent)


def test_every_constant_factor():
    async def testbench(ctx):
        for constant in range(AES.size):
            value = constant * 37 % AES.size
            product = scaled(AES, Const(value, AES.width), constant)
            assert ctx.get(product) == AES_MODEL.multiply(value, constant)

    simulate(BinaryInverter(AES), testbench)


@pytest.mark.parametrize(
    ("modulus", "message"),
    [
        (0b11, "degree from 2 to 32"),
        (-0x11B, "degree from 2 to 32"),
        (1 << 128 | 0x87, "degree from 2 to 32"),
        (0x11A, "has the factor 0x2"),
        (0x105, "has the factor 0x13"),
    ],
)
def test_a_bad_modulus_is_refused(modulus, message):
    with pytest.raises(ValueError, match=message):
        GaloisField(modulus)


def test_a_huge_table_is_refused():
    with pytest.raises(ValueError, match="at most 10 bits, not 16"):
        BinaryInverter(GaloisField(0x1002D))
