"""Verification, with the reference's verdict on every input of the right length."""

from collections.abc import Sequence
from typing import NamedTuple

from meds_hw.model.codec import cut, pack, pieces, unpack
from meds_hw.model.cross.challenges import (
    commitment_digest,
    first_challenge,
    message_digest,
    response_digest,
    second_challenge,
)
from meds_hw.model.cross.code import expand_code
from meds_hw.model.cross.rounds import answer, expand_round, seed_commitment, syndrome_commitment
from meds_hw.model.cross.tree import ROOT, grow_seeds, hash_upwards, published_nodes, shape_of
from meds_hw.protocol import PacketField
from meds_hw.schemes.cross.sets import CrossSet


class Checks(NamedTuple):
    """A signature is valid if all of these hold."""

    commitment_digest: bool
    response_digest: bool
    unused_slots: bool
    """Those of the path and of the proof are zero."""
    exponents: bool
    """Every entry of a v is below z. Entries of s and y just count mod p."""
    padding: bool
    """That of s, of each y, and, if the set checks it, of each v."""


def check(params: CrossSet, public_key: bytes, message: bytes, signature: bytes) -> Checks:
    public_seed, packed_s = cut(public_key, *params.parts(PacketField.PUBLIC_KEY).values())
    salt, commitments, second, path, proof, given_cmt1, responses = cut(
        signature, *params.parts(PacketField.SIGNATURE).values()
    )
    code = expand_code(params, public_seed)
    s = unpack(packed_s, params.p_bits, params.n - params.k)
    first = message_digest(params, message, commitments, salt)
    c, hidden = first_challenge(params, first), second_challenge(params, second)

    path_nodes, proof_nodes = published_nodes(params, hidden)
    path_seeds, path_rest = _slots(path_nodes, path, params.seed_size)
    digests, proof_rest = _slots(proof_nodes, proof, params.digest_size)
    seeds = grow_seeds(params, salt, path_seeds)

    opened_cmt1 = iter(pieces(given_cmt1, params.digest_size))
    opened_responses = iter(pieces(responses, params.packed_y + params.packed_v))
    cmt1, answers = [], []
    in_range, padded = True, pack(s, params.p_bits) == packed_s
    for i, leaf in enumerate(shape_of(params).leaves):
        if hidden[i]:
            cmt1.append(seed_commitment(params, salt, i, seeds[leaf]))
            answers.append(answer(code, expand_round(params, salt, i, seeds[leaf]), c[i]))
            continue
        packed_y, packed_v = cut(next(opened_responses), params.packed_y, params.packed_v)
        y, v = unpack(packed_y, params.p_bits, params.n), unpack(packed_v, params.z_bits, params.m)
        syndrome = (code.syndrome(code.lift(v) * y) - c[i] * s) % params.p
        digests[leaf] = syndrome_commitment(params, salt, i, syndrome, packed_v)
        cmt1.append(next(opened_cmt1))
        answers.append(packed_y)
        in_range &= bool(v.max() < params.z)
        padded &= pack(y, params.p_bits) == packed_y
        padded &= pack(v, params.z_bits) == packed_v or not params.checks_v_padding

    root = hash_upwards(params, digests)[ROOT]
    return Checks(
        commitment_digest=commitment_digest(params, root, cmt1) == commitments,
        response_digest=response_digest(params, answers, first) == second,
        unused_slots=not any(path_rest + proof_rest),
        exponents=in_range,
        padding=padded,
    )


def verify(params: CrossSet, public_key: bytes, message: bytes, signature: bytes) -> bool:
    return all(check(params, public_key, message, signature))


def _slots(nodes: Sequence[int], data: bytes, size: int) -> tuple[dict[int, bytes], bytes]:
    """What a path or a proof gives for each of its nodes, and the bytes that it leaves unused."""
    return dict(zip(nodes, pieces(data, size), strict=False)), data[len(nodes) * size :]
