"""`Device` on the simulated core, starting with the manual's examples."""

import io
import re
from pathlib import Path

import pytest

from meds_hw.config import PRESETS
from meds_hw.host import Device, errors
from meds_hw.params import MEDS_9923, MEDS_13220, TOY
from meds_hw.protocol import Opcode, PacketField, Status
from meds_hw.sim import Simulator
from tests.meds import vectors
from tests.meds.cores import SMALL, SMALL_SETS, TINY, Example

PLAIN = vectors.find(vectors.SIGN, "plain")


@pytest.fixture
def device():
    with Device(Simulator(PRESETS["compact"])) as device:
        yield device


def test_the_manuals_examples():
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["rsp_text"].startswith("# MEDS13220\n\ncount = 0\n")
    with Device(Simulator(scheme="tinykem")) as device:
        assert len(names["agree_on_a_secret"](device, "TinyKem-B")) == 20


def test_sets_go_by_name():
    device, example = Device(Simulator(SMALL, backend="cxxrtl"), SMALL_SETS), Example(TINY, 0)
    assert device.keygen("tiny", insecure_seed=example.key_seed).secret_key == example.secret_key
    assert device.execute(Opcode.KEYGEN, "TOY", {PacketField.SEED: bytes(32)}).status is Status.OK
    device.transport.feed_entropy(example.key_seed)
    assert device.keygen_sealed("Tiny").params == device.precompute("tiny").params == TINY
    signatures = [device.sign_precomputed("tiny", b"m"), device.sign_resident("tiny", b"m")]
    device.wipe()
    device.load_public_key(example.public_key)
    assert all(device.verify_resident("tiny", b"m", each.signature) for each in signatures)
    with pytest.raises(errors.UnsupportedError, match="a core that has MEDS-13220"):
        device.keygen("meds13220")
    with pytest.raises(ValueError, match=r"no parameter set is called 'tin'; choose .* tiny"):
        device.keygen("tin")


def test_refusals_are_typed(device):
    with pytest.raises(errors.UnsupportedError, match="a core that has toy"):
        device.keygen(TOY)
    with pytest.raises(errors.UnsupportedError):
        device.keygen_sealed(MEDS_13220)
    with pytest.raises(errors.NoKeyError):
        device.precompute(MEDS_13220)
    device.load_secret_key(PLAIN.secret_key)
    with pytest.raises(errors.NoKeyError) as refusal:
        device.sign_resident(MEDS_9923, b"")
    assert refusal.value.status is Status.WRONG_SET
    with pytest.raises(errors.NoPrecomputationError):
        device.sign_precomputed(MEDS_13220, b"")


def test_a_failing_source_uses_up_the_precomputation_and_leaves_the_core_usable(device):
    closed = io.BytesIO()
    closed.close()
    device.load_secret_key(PLAIN.secret_key)
    device.precompute(MEDS_13220)
    with pytest.raises(ValueError, match="closed file"):
        device.sign_precomputed(MEDS_13220, closed)
    with pytest.raises(errors.NoPrecomputationError):
        device.sign_precomputed(MEDS_13220, b"")
    signed = device.sign(PLAIN.secret_key, io.BytesIO(PLAIN.message), insecure_seed=PLAIN.delta)
    assert PLAIN.matches(signed.signature)
