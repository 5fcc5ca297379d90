"""Signing and verification. With the vinegar u fixed, F is linear in the oil that is added."""

from typing import NamedTuple

import numpy as np

from meds_hw.model.binary_linalg import Elements, Solution
from meds_hw.model.mayo.equation import bilinear, digest_of, evaluate, target_of
from meds_hw.model.mayo.keys import expand_secret_key, public_matrix, seeded_matrix
from meds_hw.model.mayo.vectors import GF16, fold, from_bytes, to_bytes
from meds_hw.model.sampling import xof
from meds_hw.protocol import Feature
from meds_hw.schemes.mayo.sets import MAX_ATTEMPTS, MayoSet, packed_bytes


class Attempt(NamedTuple):
    u: Elements
    """k vectors of n elements, whose last o are zero."""
    rho: Elements
    """What x is in a free column."""
    y: Elements
    mixed: Elements
    """M: entry (j, a) is the m-vector B(u_j, w_a) + B(w_a, u_j), plus Λ(w_a) if j is 0."""
    a: Elements
    """m rows and k·o columns."""
    solution: Solution | None
    """That of A·x = y, or None if the attempt fails."""


class Signer:
    """The steps of one signature. All its attempts have the same salt, and so the same target."""

    def __init__(self, params: MayoSet, secret_key: bytes, message: bytes, salt: bytes) -> None:
        self.params, self.secret_key, self.salt = params, secret_key, salt
        public_seed, self.oil = expand_secret_key(params, secret_key)
        self.p = seeded_matrix(params, public_seed)
        self.digest = digest_of(params, message)
        self.target = target_of(params, self.digest, salt)

    @classmethod
    def seeded(cls, params: MayoSet, secret_key: bytes, message: bytes, seed: bytes) -> "Signer":
        """The signer for a raw seed, which MAYO calls the randomizer R."""
        (salt,) = xof(digest_of(params, message) + seed + secret_key, params.salt_bytes)
        return cls(params, secret_key, message, salt)

    def attempt(self, counter: int) -> Attempt:
        params, (t, lambdas) = self.params, self.target
        u, rho = self._draw(counter)
        y = t ^ evaluate(params, self.p, lambdas, u)
        mixed = bilinear(self.p ^ self.p.swapaxes(0, 1), u, self.oil)
        mixed[0] ^= GF16.combine(self.oil, lambdas)
        columns = [
            fold(params, [(params.label(i, j), mixed[j]) for j in range(params.k)])
            for i in range(params.k)
        ]
        a = np.vstack(columns).T
        return Attempt(u, rho, y, mixed, a, GF16.solve(a, y, rho))

    def attempts(self) -> list[Attempt]:
        """Those that fail, and then the one that succeeds."""
        made = []
        for counter in range(MAX_ATTEMPTS):
            made.append(self.attempt(counter))
            if made[-1].solution is not None:
                return made
        raise ValueError(
            f"{self.params.name} cannot sign: none of {MAX_ATTEMPTS} attempts had full rank"
        )

    def signature(self) -> bytes:
        last = self.attempts()[-1]
        assert last.solution is not None
        x = last.solution.x.reshape(self.params.k, self.params.o)
        return to_bytes(last.u ^ GF16.combine(x, self.oil)) + self.salt

    def _draw(self, counter: int) -> tuple[Elements, Elements]:
        """u and ρ. Each u_i starts on a byte."""
        v, o, k = self.params.v, self.params.o, self.params.k
        seed = self.digest + self.salt + self.secret_key + bytes([counter])
        *pieces, rest = xof(seed, *[packed_bytes(v)] * k, packed_bytes(k * o))
        u = np.zeros((k, self.params.n), np.uint8)
        u[:, :v] = [from_bytes(piece, v) for piece in pieces]
        return u, from_bytes(rest, k * o)


def expand_seed(
    params: MayoSet, operation: Feature, seed: bytes, secret_key: bytes, counter: int
) -> bytes:
    """The R that a core derives from the key, fresh bytes and its counter."""
    return xof(secret_key + seed + counter.to_bytes(8, "little"), params.salt_bytes)[0]


def sign(params: MayoSet, secret_key: bytes, message: bytes, seed: bytes) -> bytes:
    return Signer.seeded(params, secret_key, message, seed).signature()


def residue(params: MayoSet, public_key: bytes, message: bytes, signature: bytes) -> Elements:
    """F(s) + t, which is zero for a valid signature."""
    s, salt = from_bytes(signature, params.k, params.n), signature[-params.salt_bytes :]
    t, lambdas = target_of(params, digest_of(params, message), salt)
    return t ^ evaluate(params, public_matrix(params, public_key), lambdas, s)


def verify(params: MayoSet, public_key: bytes, message: bytes, signature: bytes) -> bool:
    return not residue(params, public_key, message, signature).any()
