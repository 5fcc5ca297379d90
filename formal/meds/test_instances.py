"""The shared matrix blocks are proved at sizes of their own, which must include MEDS's."""

from formal import instances
from meds_hw.schemes.meds.sets import STANDARD_SETS


def test_the_shared_proofs_have_every_standard_size_and_prime():
    assert {params.n for params in STANDARD_SETS} <= set(instances.MATRIX_SIZES)
    assert {params.q for params in STANDARD_SETS} <= set(instances.FIELD.primes)
