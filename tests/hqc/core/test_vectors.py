"""The reference implementation's cases on both presets. The shared tests run NIST's records."""

from dataclasses import dataclass

import pytest

from meds_hw.host import Device, kat
from meds_hw.schemes.hqc import SCHEME
from tests.hqc import vectors
from tests.schemes.runs import preset_device


@dataclass
class KeyInCommand:
    """A core behind the model's three functions."""

    device: Device

    def keygen(self, params, seed):
        keys = self.device.keygen(params, insecure_seed=seed)
        return keys.public_key, keys.secret_key

    def encapsulate(self, params, public_key, seed):
        sent = self.device.encapsulate(public_key, params=params, insecure_seed=seed)
        return sent.ciphertext, sent.shared_secret

    def decapsulate(self, params, secret_key, ciphertext):
        return self.device.decapsulate(secret_key, ciphertext, params=params).shared_secret


class ResidentKey(KeyInCommand):
    def encapsulate(self, params, public_key, seed):
        self.device.load_public_key(public_key, params=params)
        sent = self.device.encapsulate_resident(params, insecure_seed=seed)
        return sent.ciphertext, sent.shared_secret

    def decapsulate(self, params, secret_key, ciphertext):
        self.device.load_secret_key(secret_key, params=params)
        return self.device.decapsulate_resident(params, ciphertext).shared_secret


@pytest.mark.parametrize("way", [KeyInCommand, ResidentKey])
@pytest.mark.parametrize(
    ("preset", "case"),
    [
        pytest.param(name, case, marks=[] if name == "compact" else [pytest.mark.slow])
        for name, preset in SCHEME.presets.items()
        for case in vectors.CASES + vectors.PUBLIC_KEYS
        if case.params in preset.sets
    ],
    ids=str,
)
def test_case(preset, case, way):
    case.check(way(preset_device(SCHEME, preset)))


def test_the_references_own_file():
    with (vectors.DATA / "PQCkemKAT_32.rsp").open() as file:
        (record,) = kat.read_records(file)
    assert kat.run_record(preset_device(SCHEME, "compact"), record).passed
