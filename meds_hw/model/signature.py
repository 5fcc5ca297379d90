"""Signing and verification, for a set of any signature scheme."""

from meds_hw.model.statement import statement
from meds_hw.protocol import Feature
from meds_hw.schemes.description import SchemeSet


def sign(params: SchemeSet, secret_key: bytes, message: bytes, delta: bytes) -> bytes:
    """The detached signature.

    `delta` is the raw seed. It is as secret as the key, and must never answer two messages.
    """
    model = statement(params, Feature.SIGN, secret_key=secret_key, seed=delta)
    return model.sign(params, secret_key, message, delta)


def verify(params: SchemeSet, public_key: bytes, message: bytes, signature: bytes) -> bool:
    """Whether the signature is valid. One of the wrong length is not."""
    model = statement(params, Feature.VERIFY, public_key=public_key)
    if len(signature) != params.signature_bytes:
        return False
    return model.verify(params, public_key, message, signature)
