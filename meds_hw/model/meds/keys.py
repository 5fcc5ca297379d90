"""Key generation, and the layout of both keys."""

from typing import NamedTuple

import numpy as np

from meds_hw.model.codec import pack, pieces, unpack
from meds_hw.model.linalg import Array, inverse
from meds_hw.model.meds.codes import combine, pi, systematic_code, systematic_form, unpack_matrices
from meds_hw.model.meds.sampling import base_code, invertible
from meds_hw.model.sampling import elements, xof
from meds_hw.schemes.meds.sets import SEED_BYTES, ParameterSet


class Equivalence(NamedTuple):
    """A public code G_i = SF(π(A, B, G_0)), and the secret that leads back to G_0."""

    code: Array
    a_inverse: Array
    b_inverse: Array


def equivalence(params: ParameterSet, base: Array, t: Array, corner: int) -> Equivalence | None:
    """One attempt at a code whose first two slices are nearly all fixed, or None for a retry."""
    q, n = params.q, params.n
    q0, q1 = combine(t, base, q)[:2]
    block_inverse, q1_inverse = inverse(q1[:-1, :-1], q), inverse(q1, q)
    if block_inverse is None or q1_inverse is None:
        return None

    # The last row ends in `corner`, and its product with Q_1 starts with n − 1 zeros.
    a = np.zeros((n, n), np.int64)
    a[-1] = np.append(-q1[-1, :-1] @ block_inverse % q, 1) * corner % q
    step = q0 @ q1_inverse % q
    for r in reversed(range(n - 1)):
        a[r] = a[r + 1] @ step % q

    b_inverse = a @ q0 % q
    a_inverse, b = inverse(a, q), inverse(b_inverse, q)
    if a_inverse is None or b is None:
        return None
    code = systematic_form(pi(a, b, base, q), q)
    return None if code is None else Equivalence(code, a_inverse, b_inverse)


def keygen(params: ParameterSet, seed: bytes) -> tuple[bytes, bytes]:
    """The public and the secret key of a 32-byte key seed."""
    base_seed, sigma = xof(seed, SEED_BYTES, SEED_BYTES)
    base = base_code(params, base_seed)
    found: list[Equivalence] = []
    while len(found) < params.s - 1:
        corner_seed, t_seed, sigma = xof(sigma, SEED_BYTES, SEED_BYTES, SEED_BYTES)
        corner = next(elements(params.q, corner_seed))
        if attempt := equivalence(params, base, invertible(params, t_seed), corner):
            found.append(attempt)

    stored = [np.append(each.code[1, -1], each.code[2:, 1:]) for each in found]
    secrets = [each.a_inverse for each in found] + [each.b_inverse for each in found]
    public_key = base_seed + b"".join(pack(entries, params.bits) for entries in stored)
    secret_key = seed + base_seed + b"".join(pack(matrix, params.bits) for matrix in secrets)
    return public_key, secret_key


def public_codes(params: ParameterSet, public_key: bytes) -> list[Array]:
    """G_0 … G_{s−1}, with the entries that the key leaves out put back."""
    n = params.n
    codes = [base_code(params, public_key[:SEED_BYTES])]
    for packed in pieces(public_key[SEED_BYTES:], params.packed_bytes(params.code_elements)):
        stored = unpack(packed, params.bits, params.code_elements) % params.q
        fixed = [np.eye(n, dtype=np.int64)[1:], np.eye(n, k=1, dtype=np.int64)[1:-1]]
        codes.append(systematic_code(np.append(np.vstack(fixed), stored).reshape(n, n - 1, n)))
    return codes


def secret_parts(params: ParameterSet, secret_key: bytes) -> tuple[Array, list[Array], list[Array]]:
    """G_0, then A_1⁻¹ … A_{s−1}⁻¹, then B_1⁻¹ … B_{s−1}⁻¹."""
    base = base_code(params, secret_key[SEED_BYTES : 2 * SEED_BYTES])
    matrices = unpack_matrices(params, secret_key[2 * SEED_BYTES :])
    return base, matrices[: params.s - 1], matrices[params.s - 1 :]
