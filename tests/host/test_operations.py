"""`Device` and the model on both kinds of scheme."""

import pytest

from meds_hw import model
from meds_hw.host import Device, kat
from meds_hw.protocol import Feature
from meds_hw.sim import Simulator
from tests.tiny.kem import TINY_KEM_A, TINY_KEM_B, TINY_KEM_LONG
from tests.tiny.signature import TINY_SIG_A, TINY_SIG_B, TINY_SIG_LONG


@pytest.mark.parametrize(
    "params",
    [TINY_KEM_A, TINY_KEM_B, TINY_KEM_LONG, TINY_SIG_A, TINY_SIG_B, TINY_SIG_LONG],
    ids=lambda params: params.name,
)
def test_a_record_passes(params):
    outcome = kat.run_record(Device(Simulator(scheme=params.scheme)), kat.nist_records(params)[1])
    assert outcome.passed
    assert not outcome.against_model
    assert list(outcome.checks) == [each.name.lower() for each in params.scheme.kind.operations]
    assert outcome.record.answer == kat.model_answer(outcome.record)


def test_the_model_predicts_the_default_seeds(monkeypatch):
    monkeypatch.setattr("os.urandom", lambda size: bytes(range(size)))
    keys = Device(Simulator(scheme="tinykem")).keygen(TINY_KEM_A)
    seed = model.expand_seed(TINY_KEM_A, Feature.KEYGEN, bytes(range(32)))
    assert model.keygen(TINY_KEM_A, seed) == (keys.public_key, keys.secret_key)
