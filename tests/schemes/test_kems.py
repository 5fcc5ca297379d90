"""What holds for any KEM: both sides agree, and nothing shows that a ciphertext was rejected."""

import pytest

from meds_hw import model
from meds_hw.config import CoreConfig
from meds_hw.protocol import Opcode, PacketField
from tests.schemes.examples import Example, flipped, is_kem
from tests.schemes.runs import open_core, preset_device, trace
from tests.schemes.subjects import every_scheme, every_set
from tests.tiny.kem import TINY_KEM_A
from tests.tiny.planted import SlowToReject, planted


def rejected_ciphertexts(example):
    """A change at the start of each part, and all zeros."""
    start = 0
    for size in example.params.parts(PacketField.CIPHERTEXT).values():
        yield flipped(example.ciphertext, 8 * start)
        start += size
    yield bytes(start)


@every_set(is_kem, sample=True)
def test_both_sides_get_the_same_secret_and_a_new_one_each_time(device, params):
    keys = device.keygen(params)
    first = device.encapsulate(keys.public_key, params=params)
    device.load_public_key(keys.public_key, params=params)
    second = device.encapsulate_resident(params)
    assert first.shared_secret != second.shared_secret

    received = device.decapsulate(keys.secret_key, first.ciphertext, params=params)
    assert received.shared_secret == first.shared_secret
    device.load_secret_key(keys.secret_key, params=params)
    received = device.decapsulate_resident(params, second.ciphertext)
    assert received.shared_secret == second.shared_secret


def distinct_traces(core, example, opcode):
    """Of an accepted ciphertext and rejected ones. Each must get its own secret, the model's."""
    ciphertexts, secrets, traces = [example.ciphertext, *rejected_ciphertexts(example)], [], set()
    example.prepare(core, opcode)
    for example.ciphertext in ciphertexts:
        assert example.agrees(core, opcode)
        secrets.append(model.decapsulate(example.params, example.secret_key, example.ciphertext))
        traces.add(trace(core, example.command(opcode)))
    assert secrets[0] == model.encapsulate(example.params, example.public_key, example.seed)[1]
    assert len(set(secrets)) == len(ciphertexts)
    return len(traces)


decapsulations = pytest.mark.parametrize(
    "opcode", [Opcode.DECAPSULATE, Opcode.DECAPSULATE_RESIDENT], ids=lambda opcode: opcode.name
)


@decapsulations
@every_set(is_kem, sample=True)
def test_accepted_and_rejected_ciphertexts_have_one_trace(core, params, opcode):
    assert distinct_traces(core, Example(params, 0), opcode) == 1


@decapsulations
@every_scheme(is_kem, sample=True)
def test_they_have_one_trace_on_a_standard_set_too(scheme, subject, opcode):
    core = preset_device(scheme, "compact").transport
    assert distinct_traces(core, Example(subject.standard, 0), opcode) == 1


def test_an_engine_that_is_slow_to_reject_is_found():
    config = CoreConfig([TINY_KEM_A])
    core = open_core(config, planted(SlowToReject, config))
    assert distinct_traces(core, Example(TINY_KEM_A, 0), Opcode.DECAPSULATE) == 2
