import itertools
import random

import pytest

from meds_hw.gateware.field.arithmetic import Adder, Multiplier, MultiplyAdder, Subtractor
from meds_hw.gateware.field.field import Field
from tests.gateware.field.pipeline import FIELDS, check_pipeline

UNITS = {
    Adder: ("ab", lambda a, b, q: (a + b) % q),
    Subtractor: ("ab", lambda a, b, q: (a - b) % q),
    Multiplier: ("ab", lambda a, b, q: a * b % q),
    MultiplyAdder: ("abc", lambda a, b, c, q: (a * b + c) % q),
}


@pytest.mark.parametrize("primes", FIELDS, ids=str)
@pytest.mark.parametrize("kind", UNITS)
def test_edges_and_random_operands(kind, primes):
    operands, reference = UNITS[kind]

    def cases(q):
        rng = random.Random(q)
        yield from itertools.product([0, 1, q - 2, q - 1], repeat=len(operands))
        yield from ([rng.randrange(q) for _ in operands] for _ in range(30))

    unit = kind(Field(primes))
    check_pipeline(unit, primes, [getattr(unit, name) for name in operands], cases, reference)
