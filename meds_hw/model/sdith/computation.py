"""What a party broadcasts, so that all together show S·Q = P·F at the challenge's points."""

from typing import NamedTuple

import numpy as np

from meds_hw.model.binary_linalg import Elements
from meds_hw.model.sdith.challenges import FirstChallenge
from meds_hw.model.sdith.fields import elements_of, field_of
from meds_hw.model.sdith.hashes import ElementStream
from meds_hw.model.sdith.polynomials import vanishing_polynomial
from meds_hw.model.sdith.shares import Share
from meds_hw.schemes.sdith.sets import SdithSet


class Instance(NamedTuple):
    """What a public key stands for."""

    h: Elements
    """k rows of m − k elements."""
    y: Elements

    @classmethod
    def of(cls, params: SdithSet, matrix_seed: bytes, syndrome: bytes) -> "Instance":
        return cls(matrix(params, matrix_seed), elements_of(syndrome))


class Evaluations(NamedTuple):
    """A share's polynomials at r, as points by half and then by l < t."""

    s: Elements
    q: Elements
    p: Elements


class Broadcast(NamedTuple):
    alpha: Elements
    beta: Elements
    v: Elements

    def to_bytes(self) -> bytes:
        return b"".join(each.tobytes() for each in self)


def matrix(params: SdithSet, seed: bytes) -> Elements:
    rows, columns = params.k, params.m - params.k
    return ElementStream.of(params, seed).draw(rows * columns).reshape(rows, columns)


class Computation:
    """That of one repetition. `offset` is 1 for a share that has the last leaf in it, or else 0."""

    def __init__(self, params: SdithSet, instance: Instance, challenge: FirstChallenge) -> None:
        self.params, self.instance, self.challenge = params, instance, challenge
        self.field = field_of(params.q)
        self.powers = self.field.powers(challenge.r, params.n + 1)
        self.f = self._evaluate(vanishing_polynomial(params)[None])
        """F(r)."""

    def s_b(self, s_a: Elements, offset: int) -> Elements:
        field, (h, y) = self.field, self.instance
        return field.add(field.combine(s_a, h), offset * y)

    def evaluations(self, witness: Elements, offset: int) -> Evaluations:
        """Q gets `offset` as its leading coefficient."""
        k, w, d = self.params.k, self.params.w, self.params.d
        s_a, q, p = np.split(witness, [k, k + w])
        s = np.append(s_a, self.s_b(s_a, offset))
        q = np.insert(q.reshape(d, -1), self.params.u, offset, axis=1)
        return Evaluations(*(self._evaluate(each.reshape(d, -1)) for each in (s, q, p)))

    def broadcast(
        self, share: Share, offset: int, plain: tuple[Elements, Elements] | None = None
    ) -> Broadcast:
        """`plain` is the α and β of the sum of all shares. Without it, `share` is that sum."""
        field, times, epsilon = self.field, self.field.multiply_points, self.challenge.epsilon
        s, q, p = self.evaluations(share.witness, offset)
        own = field.add(times(epsilon, q), share.a), field.add(s, share.b)
        alpha, beta = plain or own
        terms = field.add(
            times(times(epsilon, self.f), p),
            times(alpha, share.b),
            times(beta, share.a),
            field.negate(offset * times(alpha, beta)),
        )
        return Broadcast(*own, field.subtract(field.sum(terms), share.c))

    def _evaluate(self, polynomials: Elements) -> Elements:
        """Row ν at each point of half ν."""
        return self.field.combine(polynomials[:, None], self.powers[:, :, : polynomials.shape[1]])
