"""Verification, with the reference's verdict on every input of the right length."""

from typing import NamedTuple

from meds_hw.model.binary_linalg import Elements
from meds_hw.model.codec import cut, pieces
from meds_hw.model.sdith import tree
from meds_hw.model.sdith.challenges import first_challenge, first_hash, hidden_leaves, second_hash
from meds_hw.model.sdith.computation import Broadcast, Computation, Instance
from meds_hw.model.sdith.fields import elements_of, field_of
from meds_hw.model.sdith.shares import Share, draw_shares, parties, side_of, with_aux
from meds_hw.model.sdith.signing import TranscriptEntry
from meds_hw.protocol import PacketField
from meds_hw.schemes.sdith.conventions import POINT_BYTES
from meds_hw.schemes.sdith.sets import SdithSet


class Revealed(NamedTuple):
    """What a signature has for one repetition."""

    path: bytes
    commitment: bytes
    aux: bytes
    alpha: bytes
    beta: bytes


class SdithVerifier:
    """Makes the signer's `commitments`, `h1`, `challenges` and `openings` again."""

    def __init__(self, params: SdithSet, public_key: bytes, signature: bytes) -> None:
        matrix_seed, syndrome = cut(public_key, *params.parts(PacketField.PUBLIC_KEY).values())
        self.params, self.instance = params, Instance.of(params, matrix_seed, syndrome)
        self.salt, self.h2, *parts = cut(signature, *params.parts(PacketField.SIGNATURE).values())
        by_repetition = (pieces(part, len(part) // params.tau) for part in parts)
        self.responses = list(map(Revealed, *by_repetition))
        self.hidden = hidden_leaves(params, self.h2)

        self.commitments, self.shares = zip(*map(self._regrow, range(params.tau)), strict=True)
        every = (by_leaf[i] for by_leaf in self.commitments for i in range(params.leaves))
        self.h1 = first_hash(params, matrix_seed, self.salt, every)
        self.challenges = first_challenge(params, self.h1)
        self.openings = [self._open(e) for e in range(params.tau)]

    @property
    def transcript(self) -> bytes:
        return b"".join(each.to_bytes() for each in self.openings)

    @property
    def unused_aux_is_zero(self) -> bool:
        """Byte for byte: 251 is not 0 here."""
        pairs = zip(self.responses, self.hidden, strict=True)
        return not any(any(each.aux) for each, hidden in pairs if hidden == self.params.leaves - 1)

    def hash_matches(self, message: bytes) -> bool:
        return second_hash(self.params, message, self.salt, self.h1, self.transcript) == self.h2

    def _regrow(self, e: int) -> tuple[dict[int, bytes], Elements]:
        """The commitments and the shares. The hidden leaf's share is in no party that is used."""
        params, hidden, (path, commitment, aux, _, _) = (
            self.params,
            self.hidden[e],
            self.responses[e],
        )
        given = zip(tree.path_nodes(params, hidden), pieces(path, params.seed_size), strict=True)
        leaves = tree.leaf_seeds(params, tree.grow(params, self.salt, e, dict(given)))
        commitments = tree.commitments(params, self.salt, e, leaves, aux) | {hidden: commitment}
        return commitments, with_aux(params, draw_shares(params, leaves), aux)

    def _open(self, e: int) -> TranscriptEntry:
        """Where side 0 has the hidden leaf, its broadcast is the plain one minus side 1's."""
        params, field, response = self.params, field_of(self.params.q), self.responses[e]
        computation = Computation(params, self.instance, self.challenges[e])
        shape = (params.d, params.t, POINT_BYTES)
        plain = elements_of(response.alpha, *shape), elements_of(response.beta, *shape)
        broadcasts = []
        for j, sides in enumerate(parties(params, self.shares[e])):
            side = 1 - side_of(params, self.hidden[e], j)
            known = computation.broadcast(Share.of(params, sides[side]), side, plain)
            broadcasts.append(
                Broadcast(*map(field.subtract, (*plain, 0), known)) if side else known
            )
        return TranscriptEntry(response.alpha, response.beta, broadcasts)


def verify(params: SdithSet, public_key: bytes, message: bytes, signature: bytes) -> bool:
    verifier = SdithVerifier(params, public_key, signature)
    return verifier.unused_aux_is_zero and verifier.hash_matches(message)
