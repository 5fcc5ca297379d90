"""Signing, in the steps between which a test may look or meddle."""

from collections.abc import Sequence
from typing import NamedTuple

from meds_hw.model.codec import pack
from meds_hw.model.cross.challenges import (
    commitment_digest,
    first_challenge,
    message_digest,
    response_digest,
    second_challenge,
)
from meds_hw.model.cross.code import PublicCode
from meds_hw.model.cross.hashes import shake
from meds_hw.model.cross.keys import expand_key
from meds_hw.model.cross.rounds import (
    Masks,
    answer,
    expand_round,
    seed_commitment,
    syndrome_commitment,
)
from meds_hw.model.cross.tree import ROOT, grow_seeds, hash_upwards, published_nodes, shape_of
from meds_hw.model.linalg import Array
from meds_hw.protocol import Feature
from meds_hw.schemes.cross.sets import CrossSet


class Prepared(NamedTuple):
    """What the key and the raw seed give. Lists are by round."""

    code: PublicCode
    salt: bytes
    seeds: dict[int, bytes]
    """By node."""
    masks: list[Masks]
    syndromes: list[Array]
    """s′."""
    packed_v: list[bytes]


class Committed(NamedTuple):
    """The rest of what needs no message."""

    digests: dict[int, bytes]
    """By node. The leaves' are the cmt0."""
    seed_commitments: list[bytes]
    digest: bytes
    """d_cmt."""


class Answered(NamedTuple):
    digest: bytes
    """d_1."""
    packed_y: list[bytes]


def prepare(params: CrossSet, secret_key: bytes, seed: bytes) -> Prepared:
    _, code, e = expand_key(params, secret_key)
    root, salt = seed[: params.seed_size], seed[params.seed_size :]
    prepared = Prepared(code, salt, grow_seeds(params, salt, {ROOT: root}), [], [], [])
    for i, leaf in enumerate(shape_of(params).leaves):
        masks = expand_round(params, salt, i, prepared.seeds[leaf])
        v = (e - masks.e) % params.z
        prepared.masks.append(masks)
        prepared.syndromes.append(code.syndrome(code.lift(v) * masks.u))
        prepared.packed_v.append(pack(v, params.z_bits))
    return prepared


def commit(params: CrossSet, prepared: Prepared) -> Committed:
    _, salt, seeds, _, syndromes, packed_v = prepared
    leaves = list(enumerate(shape_of(params).leaves))
    cmt0 = {
        leaf: syndrome_commitment(params, salt, i, syndromes[i], packed_v[i]) for i, leaf in leaves
    }
    cmt1 = [seed_commitment(params, salt, i, seeds[leaf]) for i, leaf in leaves]
    digests = hash_upwards(params, cmt0)
    return Committed(digests, cmt1, commitment_digest(params, digests[ROOT], cmt1))


def answer_all(
    params: CrossSet, prepared: Prepared, committed: Committed, message: bytes
) -> Answered:
    first = message_digest(params, message, committed.digest, prepared.salt)
    challenged = zip(prepared.masks, first_challenge(params, first), strict=True)
    return Answered(first, [answer(prepared.code, masks, c) for masks, c in challenged])


def publish(
    params: CrossSet,
    prepared: Prepared,
    committed: Committed,
    packed_y: Sequence[bytes],
    second: bytes,
) -> bytes:
    """The signature with this d_2."""

    def in_slots(values: Sequence[bytes]) -> bytes:
        return b"".join(values).ljust(params.slots * len(values[0]), b"\0")

    hidden = second_challenge(params, second)
    path, proof = published_nodes(params, hidden)
    opened = [i for i in range(params.t) if not hidden[i]]
    return b"".join(
        [
            prepared.salt,
            committed.digest,
            second,
            in_slots([prepared.seeds[node] for node in path]),
            in_slots([committed.digests[node] for node in proof]),
            *(committed.seed_commitments[i] for i in opened),
            *(packed_y[i] + prepared.packed_v[i] for i in opened),
        ]
    )


def sign(params: CrossSet, secret_key: bytes, message: bytes, seed: bytes) -> bytes:
    """`seed` is the root seed and the salt. It must stay secret, and answer one message only."""
    prepared = prepare(params, secret_key, seed)
    committed = commit(params, prepared)
    first, packed_y = answer_all(params, prepared, committed, message)
    return publish(params, prepared, committed, packed_y, response_digest(params, packed_y, first))


def expand_seed(
    params: CrossSet, operation: Feature, seed: bytes, secret_key: bytes, counter: int
) -> bytes:
    """The root seed and the salt that a core derives from the key, fresh bytes and its counter."""
    size = params.seed_bytes(operation, raw=True)
    return shake(params, secret_key + seed + counter.to_bytes(8, "little"), size)
