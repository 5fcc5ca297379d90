"""The presets against NIST's records and the reference's rare cases."""

import pytest

from meds_hw.config import PRESETS
from meds_hw.host import kat
from meds_hw.params import MEDS_13220, TOY
from meds_hw.schemes.meds import SCHEME
from tests.meds import vectors
from tests.schemes.runs import preset_device

QUICK_CORES = ("fast", "compact")


def preset(name):
    return preset_device(SCHEME, name)


def entry(core, item, label, quick):
    slow = not (quick and core in QUICK_CORES)
    return pytest.param(core, item, id=f"{core}-{label}", marks=[pytest.mark.slow] * slow)


def on_every_core(cases, *quick):
    assert set(quick) <= {case.name for case in cases}
    return pytest.mark.parametrize(
        ("core", "case"),
        [
            entry(core, case, case, case.params == MEDS_13220 and case.name in quick)
            for core, config in PRESETS.items()
            for case in cases
            if case.params in config.sets
        ],
    )


@pytest.mark.parametrize(
    ("core", "params"),
    [entry(core, each, each.name, True) for core in QUICK_CORES for each in PRESETS[core].sets],
)
def test_the_first_nist_record(core, params):
    """The shared tests have the others."""
    assert kat.run_record(preset(core), kat.nist_records(params)[0]).passed


def test_nist_records_of_the_toy_set(device):
    assert all(kat.run_record(device, record).passed for record in kat.nist_records(TOY)[:3])


@on_every_core(vectors.KEYGEN, *(case.name for case in vectors.KEYGEN))
def test_keygen(core, case):
    keys = preset(core).keygen(case.params, insecure_seed=case.seed)
    assert case.matches(keys.public_key, keys.secret_key)


@on_every_core(
    vectors.SIGN,
    "block-boundary+0",
    "restart-first-round-challenged",
    "B-redrawn-middle-round-seeded",
)
def test_sign(core, case):
    signed = preset(core).sign(case.secret_key, case.message, insecure_seed=case.delta)
    assert case.matches(signed.signature)
    assert preset(core).verify(case.public_key, case.message, signed.signature).valid


@on_every_core(vectors.VERIFY, "nu-entry-not-below-q", "singular-mu-with-matching-digest")
def test_verify(core, case):
    assert preset(core).verify(case.public_key, case.message, case.signature).valid == case.valid
