"""The keys: a public matrix P, and a secret space of oil vectors w with B(w, w) = 0."""

from typing import NamedTuple

import numpy as np

from meds_hw.model.aes import BLOCK_BYTES
from meds_hw.model.binary_linalg import Elements
from meds_hw.model.mayo.equation import bilinear
from meds_hw.model.mayo.vectors import from_bytes, stream, to_bytes
from meds_hw.model.sampling import xof
from meds_hw.schemes.mayo.sets import PUBLIC_SEED_BYTES, MayoSet, packed_bytes


class OilKey(NamedTuple):
    public_seed: bytes
    oil: Elements
    """Row a is the oil vector w_a: column a of the matrix O, then row a of the identity."""


def expand_secret_key(params: MayoSet, secret_key: bytes) -> OilKey:
    v, o = params.v, params.o
    public_seed, matrix = xof(secret_key, PUBLIC_SEED_BYTES, packed_bytes(v * o))
    oil = np.hstack([from_bytes(matrix, v, o).T, np.eye(o, dtype=np.uint8)])
    return OilKey(public_seed, oil)


def seeded_matrix(params: MayoSet, public_seed: bytes) -> Elements:
    """P with its parts P1 and P2, which follow from the seed. P3 is left zero."""
    v, o, m = params.v, params.o, params.m
    p1_entries = v * (v + 1) // 2
    entries = stream(params, public_seed, bytes(BLOCK_BYTES), p1_entries + v * o)
    p = np.zeros((params.n, params.n, m), np.uint8)
    p[np.triu_indices(v)] = entries[:p1_entries]
    p[:v, v:] = entries[p1_entries:].reshape(v, o, m)
    return p


def public_matrix(params: MayoSet, public_key: bytes) -> Elements:
    p = seeded_matrix(params, public_key[:PUBLIC_SEED_BYTES])
    rows, columns = np.triu_indices(params.o)
    p3 = from_bytes(public_key[PUBLIC_SEED_BYTES:], len(rows), params.m)
    p[params.v + rows, params.v + columns] = p3
    return p


def keygen(params: MayoSet, seed: bytes) -> tuple[bytes, bytes]:
    """P3 cancels what P1 and P2 make of the oil vectors. The secret key is the seed itself."""
    public_seed, oil = expand_secret_key(params, seed)
    pairs = bilinear(seeded_matrix(params, public_seed), oil, oil)
    above = np.triu_indices(params.o, 1)
    pairs[above] ^= pairs.swapaxes(0, 1)[above]
    return public_seed + to_bytes(pairs[np.triu_indices(params.o)]), seed
