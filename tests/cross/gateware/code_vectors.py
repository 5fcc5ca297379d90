"""Test vectors for `Code`, from the model."""

import random

import numpy as np

from meds_hw.model.cross.code import expand_code
from tests.gateware.groups import grouped


class CodeVectors:
    """The `rows` of a key, and `count` vectors for each product with what must come of them."""

    def __init__(self, sets, params, count, seed=0):
        self.select = sets.index(params)
        rng, code = random.Random(seed), expand_code(params, bytes([seed]) * params.digest_size)
        p_bits, z_bits = max(each.p_bits for each in sets), max(each.z_bits for each in sets)

        def vector(length, bound):
            return np.array([rng.choice([bound - 1, rng.randrange(bound)]) for _ in range(length)])

        def with_garbage(entries, bits, **fields):
            return grouped(entries, lambda: rng.getrandbits(bits), **fields)

        s = vector(params.n - params.k, 1 << params.p_bits)
        self.rows = [group for row in [*code.w, *code.v, s] for group in with_garbage(row, p_bits)]
        self.exponents, self.lifted, self.words, self.syndromes = [], [], [], []
        for _ in range(count):
            x = vector(params.m, params.z)
            self.exponents += (groups := with_garbage(x, z_bits))
            self.lifted += grouped(code.exponents(x)) if code.w.size else groups
            x, scale = vector(params.n, params.p), rng.randrange(params.p)
            self.words += with_garbage(x, p_bits, scale=scale)
            self.syndromes += grouped((code.syndrome(x) + scale * s) % params.p)
