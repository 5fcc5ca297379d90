"""What happens inside the model on an `Example`, so that tests can pick the rare ones.

All is of the first signature after a wipe, whose seed the core derives from the example's `fresh`.
"""

from functools import cache

import numpy as np

from meds_hw import model
from meds_hw.model.mayo import Signer
from meds_hw.model.mayo.signature import residue
from meds_hw.model.mayo.vectors import GF16, from_bytes, to_bytes
from meds_hw.protocol import Feature
from meds_hw.schemes.mayo.sets import PUBLIC_SEED_BYTES
from tests.schemes.examples import first_examples

MESSAGE = b"of one length for all"


def attempts(example):
    params, key = example.params, example.secret_key
    seed = model.expand_seed(params, Feature.SIGN, example.fresh, key)
    return Signer.seeded(params, key, example.message, seed).attempts()


def examples_whose(params, wanted, how_many=1):
    """The first whose list of attempts is `wanted`. They all sign `MESSAGE`."""

    def fits(example):
        example.message = MESSAGE
        return wanted(attempts(example))

    return first_examples(params, fits, how_many)


@cache
def examples_with(params, attempt_count, how_many=1):
    return examples_whose(params, lambda made: len(made) == attempt_count, how_many)


def is_solvable(attempt):
    """Whether y is a combination of A's columns, which it may be in a failed attempt too."""
    columns = np.column_stack([attempt.a, attempt.y, np.eye(len(attempt.y), dtype=np.uint8)])
    solution = GF16.solve(columns, attempt.y, np.zeros(columns.shape[1], np.uint8))
    return attempt.a.shape[1] in solution.free_columns


def keys_that_miss(example, errors):
    """For each m-vector of `errors`, a public key under which the signature misses t by just that.

    F(s) is linear in the first entry of P3, so a system of equations tells how to change that.
    """
    params, key = example.params, example.public_key
    start, end = PUBLIC_SEED_BYTES, PUBLIC_SEED_BYTES + params.vector_bytes

    def changed(change):
        return key[:start] + to_bytes(from_bytes(key[start:end], params.m) ^ change) + key[end:]

    def missed(public_key):
        return residue(params, public_key, example.message, example.signature)

    effect = np.column_stack([missed(changed(unit)) for unit in np.eye(params.m, dtype=np.uint8)])
    for error in errors:
        public_key = changed(GF16.solve(effect, error, np.zeros_like(error)).x)
        assert (missed(public_key) == error).all()
        yield public_key
