"""The cores that these tests export: all that each tiny scheme can have."""

from meds_hw.config import CoreConfig
from meds_hw.protocol import Feature
from tests.tiny import kem, signature

SIGNER, KEM = CORES = [
    CoreConfig(scheme.sets, scheme.kind.operations | Feature.ENTROPY)
    for scheme in (signature.SCHEME, kem.SCHEME)
]


def scheme_of(config):
    return config.scheme.name
