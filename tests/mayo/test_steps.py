"""The model's steps, against known values inside a signature and against their definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.host import kat
from meds_hw.model.mayo import Signer
from meds_hw.model.mayo.equation import bilinear, evaluate
from meds_hw.model.mayo.keys import expand_secret_key, public_matrix
from meds_hw.model.mayo.signature import residue
from meds_hw.model.mayo.vectors import GF16, fold, from_bytes, to_bytes
from meds_hw.schemes.mayo import MAYO_1
from tests.mayo import events, vectors
from tests.mayo.cores import ODD, OLDER, SMALL
from tests.schemes.examples import Example

tiny_sets = st.sampled_from([*SMALL.sets, OLDER])
CASES = {str(case): case for case in vectors.CASES}


def signer_of(record):
    key, seed = kat.seeds_of(record)
    return Signer.seeded(record.params, key, record.message, seed)


def test_the_values_inside_the_first_nist_record():
    record = kat.nist_records(MAYO_1)[0]
    signer, v = signer_of(record), MAYO_1.v
    t, lambdas = signer.target
    arrays = signer.oil[:, :v].T, signer.p[0, 0], signer.p[0, v], t, *lambdas[:2]
    values = kat.seeds_of(record)[1], signer.salt, *map(to_bytes, (*arrays, signer.attempt(0).u))
    assert " ".join(value[:4].hex() for value in values) == (
        "8626ed79 e03cc825 c844c4fd c06f6d62 f51ba04d bf4c1876 b61332e1 f455c4ab 29067d70"
    )


def test_the_nist_records_that_retry():
    counts = [len(signer_of(record).attempts()) for record in kat.nist_records(MAYO_1)]
    retried = {number: count for number, count in enumerate(counts) if count > 1}
    assert retried == dict.fromkeys([12, 30, 40, 47, 48, 61, 80, 89], 2)


@pytest.mark.parametrize("name", [name for name in CASES if "attempt" in name])
def test_a_case_takes_the_attempts_that_it_is_named_for(name):
    made = vectors.signer_of(CASES[name]).attempts()
    assert name.split("-")[2] == ["one", "two", "three", "four"][len(made) - 1]
    if name.endswith("singular-but-solvable"):
        assert events.is_solvable(made[0]) and made[0].solution is None


@pytest.mark.parametrize("name", [name for name in CASES if "free-column" in name])
def test_a_case_has_the_free_columns_that_it_is_named_for(name):
    named = tuple(int(word) for word in name.split("-")[2:] if word.isdigit())
    assert (
        vectors.signer_of(CASES[name]).attempts()[-1].solution.free_columns[: len(named)] == named
    )


@pytest.mark.parametrize(
    ("case", "name"), [each for each in vectors.CHECKS if each[1].startswith("only-")], ids=str
)
def test_a_check_that_is_named_so_misses_one_equation(case, name):
    assert np.count_nonzero(residue(case.params, *case.altered(name))) == 1


@given(st.binary())
def test_a_byte_has_its_first_element_in_its_low_half(data):
    elements = from_bytes(data, 2 * len(data))
    assert elements.tolist() == [half for byte in data for half in (byte & 15, byte >> 4)]
    assert to_bytes(elements) == data


@given(tiny_sets, st.integers(0, 80), st.binary(min_size=10, max_size=10))
def test_a_power_of_z_is_so_many_single_steps(params, power, data):
    start = stepped = from_bytes(data, params.m)
    for _ in range(power):
        top, stepped = stepped[-1], np.append(np.uint8(0), stepped[:-1])
        stepped[:4] ^= GF16.multiply(top, params.tail)
    assert (fold(params, [(power, start)]) == stepped).all()


@settings(max_examples=25)
@given(tiny_sets, st.integers(), st.binary(min_size=4, max_size=4))
def test_the_public_map_vanishes_on_the_oil_space(params, number, weights):
    example = Example(params, number)
    oil = GF16.combine(
        from_bytes(weights, 1, params.o), expand_secret_key(params, example.secret_key).oil
    )
    assert not bilinear(public_matrix(params, example.public_key), oil, oil).any()


@settings(max_examples=25)
@given(tiny_sets, st.integers(), st.integers(0, 255), st.binary(min_size=12, max_size=12))
def test_a_and_y_state_the_equation_for_any_oil_that_is_added(params, number, counter, data):
    example = Example(params, number)
    signer = Signer.seeded(params, example.secret_key, example.message, example.seed)
    attempt, x = signer.attempt(counter), from_bytes(data, params.k, params.o)
    s, (t, lambdas) = attempt.u ^ GF16.combine(x, signer.oil), signer.target
    missed = t ^ evaluate(params, public_matrix(params, example.public_key), lambdas, s)
    assert (missed == attempt.y ^ GF16.combine(attempt.a, x.ravel())).all()


def test_a_key_can_be_fitted_so_that_a_signature_misses_by_any_error():
    example, errors = Example(ODD, 0), np.arange(16, dtype=np.uint8).reshape(2, ODD.m)
    keys = events.keys_that_miss(example, errors)
    missed = [residue(ODD, key, example.message, example.signature) for key in keys]
    assert np.array_equal(missed, errors)
