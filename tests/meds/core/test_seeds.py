"""The δ that the core derives is the one that the manual states."""

import pytest

from meds_hw import model
from tests.meds.cores import SMALL_SETS, derived_delta
from tests.schemes.examples import Example


@pytest.mark.parametrize("params", SMALL_SETS, ids=lambda params: params.name)
def test_delta_comes_from_the_key_seed_the_fresh_bytes_and_the_counter(device, params):
    example = Example(params, 0)
    device.load_secret_key(example.secret_key)
    for counter in (1, 2):
        delta = derived_delta(example.secret_key, example.fresh, counter)
        signed = device.sign_resident(params, b"m", insecure_seed=example.fresh)
        assert signed.signature == model.sign(params, example.secret_key, b"m", delta)
