"""keygen, encapsulate, decapsulate and load for a KEM, on the simulated core."""

import stat
from pathlib import Path

import pytest

from meds_hw import model
from meds_hw.config import CoreConfig
from tests.cli.running import behind_any_port
from tests.cli.samples import (
    CIPHERTEXT,
    KEM_KEY_SEED,
    KEM_PUBLIC_KEY,
    KEM_SECRET_KEY,
    KEM_SEED,
    KEM_SET,
    SHARED_SECRET,
    flipped,
)

SEEDED = f"--insecure-seed {KEM_SEED.hex()}"
DECAPSULATE = "decapsulate --secret-key kem.key --ciphertext - --shared-secret -"


def test_keygen_takes_the_raw_seed(meds_hw):
    line = f"keygen --set {KEM_SET.name} --public-key - --secret-key new"
    assert meds_hw(f"{line} --insecure-seed {KEM_KEY_SEED.hex()}").out == KEM_PUBLIC_KEY
    assert Path("new").read_bytes() == KEM_SECRET_KEY


@pytest.mark.parametrize("form", ["", "--json"])
@pytest.mark.parametrize(
    "line",
    [
        f"encapsulate --public-key kem.pub --ciphertext ct {SEEDED}",
        "decapsulate --secret-key kem.key --ciphertext ct",
    ],
)
def test_the_models_secret_goes_to_a_private_file_and_into_no_report(meds_hw, contents, line, form):
    Path("ss").touch(0o644)
    before = contents()
    run = meds_hw(f"{line} --shared-secret ss --force {form}")
    assert (run.status, contents()) == (0, before | {"ss": SHARED_SECRET})
    assert stat.S_IMODE(Path("ss").stat().st_mode) == 0o600
    assert SHARED_SECRET.hex() not in (run.out.decode() + run.err).lower()
    if form:
        assert (run.json["set"], run.json["shared_secret"]) == (KEM_SET.name, "ss")
        assert run.json["cycles"] > 0


def test_each_encapsulation_is_new(meds_hw):
    line = "encapsulate --public-key kem.pub --ciphertext - --shared-secret"
    sent = {name: meds_hw(f"{line} {name}").out for name in "ab"}
    assert sent["a"] != sent["b"]
    for name, ciphertext in sent.items():
        assert meds_hw(DECAPSULATE, ciphertext).out == Path(name).read_bytes()


@pytest.mark.parametrize("ciphertext", [flipped(CIPHERTEXT), b"0" * len(CIPHERTEXT)], ids=len)
def test_a_rejected_ciphertext_is_reported_like_any_other(meds_hw, ciphertext):
    accepted, rejected = (meds_hw(DECAPSULATE, each) for each in (CIPHERTEXT, ciphertext))
    assert (rejected.status, rejected.err) == (0, accepted.err)
    assert rejected.out == model.decapsulate(KEM_SET, KEM_SECRET_KEY, ciphertext) != accepted.out


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_no_secret_is_kept_whose_ciphertext_was_lost(meds_hw, contents):
    before = contents()
    run = meds_hw("encapsulate --public-key kem.pub --ciphertext /dev/full --shared-secret ss")
    assert (run.status, contents()) == (2, before)


def test_resident_keys(meds_hw):
    resident = f"--port p --resident {KEM_SET.name} --shared-secret -"
    decapsulate = f"decapsulate {resident} --ciphertext ct"
    with behind_any_port(CoreConfig(KEM_SET.scheme.sets)):
        assert meds_hw("load --port p --public-key kem.pub").status == 0
        assert meds_hw(f"encapsulate {resident} --ciphertext new {SEEDED}").out == SHARED_SECRET
        assert Path("new").read_bytes() == CIPHERTEXT
        assert "no key" in meds_hw(decapsulate).err

        assert meds_hw("load --port p --secret-key kem.key").out.startswith(b"loaded the secret")
        report = meds_hw("info --port p").out
        assert b"a secret key of TinyKem-Long" in report and b"key check" not in report
        assert meds_hw(decapsulate).out == SHARED_SECRET
        assert meds_hw("wipe --port p").status == 0
        assert "no key" in meds_hw(decapsulate).err
