"""Signing, in the steps between which a test may look or meddle."""

from typing import NamedTuple

from meds_hw.model.binary_linalg import Elements
from meds_hw.model.codec import pieces
from meds_hw.model.sdith import tree
from meds_hw.model.sdith.challenges import first_challenge, first_hash, hidden_leaves, second_hash
from meds_hw.model.sdith.computation import Broadcast, Computation, Instance
from meds_hw.model.sdith.fields import elements_of, field_of
from meds_hw.model.sdith.hashes import xof
from meds_hw.model.sdith.keys import key_parts, padded_key
from meds_hw.model.sdith.shares import Share, draw_shares, parties, with_aux
from meds_hw.model.tree import ROOT, Node
from meds_hw.protocol import Feature
from meds_hw.schemes.sdith.sets import SdithSet


class Repetition(NamedTuple):
    seeds: dict[Node, bytes]
    shares: Elements
    """By leaf, with zeros in the place of `aux`."""
    aux: bytes
    """What makes the shares add up to the key's witness, and to c = Σ a·b."""


class TranscriptEntry(NamedTuple):
    """A repetition's part of the transcript."""

    alpha: bytes
    beta: bytes
    broadcasts: list[Broadcast]
    """For each dimension, that of the party on side 0."""

    def to_bytes(self) -> bytes:
        return self.alpha + self.beta + b"".join(each.to_bytes() for each in self.broadcasts)


class SdithSigner:
    """All but `signature` needs no message. Each step fills in the attributes that it names."""

    def __init__(self, params: SdithSet, secret_key: bytes, seed: bytes) -> None:
        self.params, self.salt = params, seed[: params.digest_size]
        self.matrix_seed, syndrome, self.witness = key_parts(params, secret_key)
        self.instance = Instance.of(params, self.matrix_seed, syndrome)
        roots = pieces(seed[params.digest_size :], params.seed_size)
        self.repetitions = [self._share(e, root) for e, root in enumerate(roots)]

    def precompute(self) -> "SdithSigner":
        """`commitments` by repetition and leaf, `h1`, `challenges` and `openings`."""
        params = self.params
        self.commitments = [
            tree.commitments(params, self.salt, e, tree.leaf_seeds(params, seeds), aux)
            for e, (seeds, _, aux) in enumerate(self.repetitions)
        ]
        every = (each for by_leaf in self.commitments for each in by_leaf.values())
        self.h1 = first_hash(params, self.matrix_seed, self.salt, every)
        self.challenges = first_challenge(params, self.h1)
        self.openings = [self._open(e) for e in range(params.tau)]
        return self

    @property
    def transcript(self) -> bytes:
        return b"".join(each.to_bytes() for each in self.openings)

    def signature(self, message: bytes) -> bytes:
        """Where the last leaf is hidden, zeros stand in for aux, which would reveal the key."""
        params = self.params
        h2 = second_hash(params, message, self.salt, self.h1, self.transcript)
        paths, commitments, auxes = [], [], []
        for e, hidden in enumerate(hidden_leaves(params, h2)):
            seeds, _, aux = self.repetitions[e]
            paths += [seeds[node] for node in tree.path_nodes(params, hidden)]
            commitments.append(self.commitments[e][hidden])
            auxes.append(bytes(len(aux)) if hidden == params.leaves - 1 else aux)
        alphas, betas, _ = zip(*self.openings, strict=True)
        return b"".join([self.salt, h2, *paths, *commitments, *auxes, *alphas, *betas])

    def _share(self, e: int, root: bytes) -> Repetition:
        params, field = self.params, field_of(self.params.q)
        seeds = tree.grow(params, self.salt, e, {ROOT: root})
        shares = draw_shares(params, tree.leaf_seeds(params, seeds))
        total = Share.of(params, field.sum(shares))
        witness = field.subtract(elements_of(self.witness), total.witness)
        c = field.subtract(field.sum(field.multiply_points(total.a, total.b)), total.c)
        return Repetition(seeds, shares, witness.tobytes() + c.tobytes())

    def _open(self, e: int) -> TranscriptEntry:
        params, (_, shares, aux) = self.params, self.repetitions[e]
        computation = Computation(params, self.instance, self.challenges[e])
        total = field_of(params.q).sum(with_aux(params, shares, aux))
        alpha, beta, _ = computation.broadcast(Share.of(params, total), 1)
        broadcasts = [
            computation.broadcast(Share.of(params, party), 0, (alpha, beta))
            for party in parties(params, shares)[:, 0]
        ]
        return TranscriptEntry(alpha.tobytes(), beta.tobytes(), broadcasts)


def sign(params: SdithSet, secret_key: bytes, message: bytes, seed: bytes) -> bytes:
    """`seed` is the salt and the roots. It must stay secret, and answer one message only."""
    return SdithSigner(params, secret_key, seed).precompute().signature(message)


def expand_seed(
    params: SdithSet, operation: Feature, seed: bytes, secret_key: bytes, counter: int
) -> bytes:
    """The salt and the roots that a core derives from the key, fresh bytes and its counter."""
    data = padded_key(params, secret_key) + seed + counter.to_bytes(8, "little")
    return xof(params, data, params.seed_bytes(operation, raw=True))
