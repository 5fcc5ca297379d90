# amaranth: UnusedElaboratable=no

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.field.field import Field
from meds_hw.gateware.field.reduce import Reducer
from tests.gateware.field.pipeline import FIELDS, check_pipeline

PRIMES = [q for q in range(11, 8192) if all(q % d for d in range(2, min(q, 91)))]


def check(primes, width, largest=None):
    def cases(q):
        rng = random.Random(q)
        top = largest(q) if largest else (1 << width) - 1
        anywhere = [rng.randint(0, top) for _ in range(20)]
        multiples = [x - x % q + step for x in [q, top, *anywhere[:8]] for step in (-1, 0, 1)]
        runs_of_ones = [(1 << bits) - 1 for bits in range(width)]
        return [(x,) for x in [top, *anywhere, *multiples, *runs_of_ones] if 0 <= x <= top]

    reducer = Reducer(Field(tuple(primes)), width, largest)
    check_pipeline(reducer, primes, [reducer.i], cases, lambda x, q: x % q)


@pytest.mark.parametrize("primes", FIELDS, ids=str)
def test_accumulator_width(primes):
    check(primes, 29)


@settings(max_examples=25)
@given(st.lists(st.sampled_from(PRIMES), min_size=1, max_size=5, unique=True), st.integers(1, 32))
def test_any_primes_and_width(primes, width):
    check(primes, width)


def test_a_known_bound_saves_folds():
    field = Field((4093, 2039))
    assert not Reducer(field, 13, lambda q: 2 * q - 1).folds
    assert Reducer(field, 13).folds
    check(field.primes, 13, lambda q: 2 * q - 1)


def test_a_bound_wider_than_the_input_is_refused():
    with pytest.raises(ValueError, match="does not fit in 12 bits"):
        Reducer(Field((4093,)), 12, lambda q: 2 * q)
