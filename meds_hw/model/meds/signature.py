"""Signing and verification: t rounds, one hash, and responses for the w challenged rounds."""

from collections.abc import Iterable
from hashlib import shake_256
from typing import NamedTuple

from meds_hw.model.codec import pack, pieces
from meds_hw.model.linalg import Array, is_singular
from meds_hw.model.meds.codes import pi, systematic_form, unpack_matrices
from meds_hw.model.meds.keys import public_codes, secret_parts
from meds_hw.model.meds.sampling import challenge, invertible, seed_tree
from meds_hw.model.sampling import u32, xof
from meds_hw.model.tree import ROOT, path_nodes
from meds_hw.protocol import Feature
from meds_hw.schemes.meds.sets import SEED_BYTES, ParameterSet


class Round(NamedTuple):
    a: Array
    b: Array
    commitment: Array


def run_round(params: ParameterSet, base: Array, salt: bytes, index: int, seed: bytes) -> Round:
    """Draw A and B from a leaf's seed, and restart until π(A, B, G_0) has a systematic form."""
    while True:
        a_seed, b_seed, seed = xof(salt + seed + u32(index), SEED_BYTES, SEED_BYTES, len(seed))
        a, b = invertible(params, a_seed), invertible(params, b_seed)
        commitment = systematic_form(pi(a, b, base, params.q), params.q)
        if commitment is not None:
            return Round(a, b, commitment)


def digest_of(params: ParameterSet, commitments: Iterable[Array], message: bytes) -> bytes:
    """Hash every commitment without its identity block, then the message."""
    shake = shake_256()
    for commitment in commitments:
        shake.update(pack(commitment[:, 1:], params.bits))
    shake.update(message)
    return shake.digest(params.digest_bytes)


def expand_seed(
    params: ParameterSet, operation: Feature, seed: bytes, secret_key: bytes, counter: int
) -> bytes:
    """The δ that a core derives from the key's seed, fresh bytes and its counter."""
    return xof(secret_key[:SEED_BYTES] + seed + counter.to_bytes(8, "little"), SEED_BYTES)[0]


def sign(params: ParameterSet, secret_key: bytes, message: bytes, delta: bytes) -> bytes:
    """The detached signature. δ is as secret as the key, and must never answer two messages."""
    base, a_inverses, b_inverses = secret_parts(params, secret_key)
    root, salt = xof(delta, params.tree_seed_bytes, SEED_BYTES)
    tree = seed_tree(params, salt, {ROOT: root})
    rounds = [
        run_round(params, base, salt, i, tree[params.tree_height, i]) for i in range(params.t)
    ]
    digest = digest_of(params, (each.commitment for each in rounds), message)

    h = challenge(params, digest)
    responses = b""
    for (a, b, _), code in zip(rounds, h, strict=True):
        if code:
            responses += pack(a @ a_inverses[code - 1] % params.q, params.bits)
            responses += pack(b_inverses[code - 1] @ b % params.q, params.bits)
    path = b"".join(tree[node] for node in path_nodes(h))
    return responses + path.ljust(params.path_bytes, b"\0") + digest + salt


def verify(params: ParameterSet, public_key: bytes, message: bytes, signature: bytes) -> bool:
    q = params.q
    codes = public_codes(params, public_key)
    responses = iter(unpack_matrices(params, signature[: params.responses_bytes]))
    path = pieces(signature[params.responses_bytes :], params.tree_seed_bytes)
    digest = signature[-SEED_BYTES - params.digest_bytes : -SEED_BYTES]
    salt = signature[-SEED_BYTES:]

    h = challenge(params, digest)
    tree = seed_tree(params, salt, dict(zip(path_nodes(h), path, strict=False)))
    commitments = []
    for i, code in enumerate(h):
        if code:
            mu, nu = next(responses), next(responses)
            commitment = systematic_form(pi(mu, nu, codes[code], q), q)
            if commitment is None or is_singular(mu, q) or is_singular(nu, q):
                return False
        else:
            seed = tree[params.tree_height, i]
            commitment = run_round(params, codes[0], salt, i, seed).commitment
        commitments.append(commitment)
    return digest_of(params, commitments, message) == digest
