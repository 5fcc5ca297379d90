"""Encapsulation and decapsulation, for a set of any KEM."""

from meds_hw.model.statement import statement
from meds_hw.protocol import Feature
from meds_hw.schemes.description import SchemeSet


def encapsulate(params: SchemeSet, public_key: bytes, seed: bytes) -> tuple[bytes, bytes]:
    """The ciphertext and the shared secret of a raw seed."""
    model = statement(params, Feature.ENCAPSULATE, public_key=public_key, seed=seed)
    return model.encapsulate(params, public_key, seed)


def decapsulate(params: SchemeSet, secret_key: bytes, ciphertext: bytes) -> bytes:
    """The shared secret. A ciphertext that is rejected gives an unrelated one."""
    model = statement(params, Feature.DECAPSULATE, secret_key=secret_key, ciphertext=ciphertext)
    return model.decapsulate(params, secret_key, ciphertext)
