"""Short files that have the length of another scheme's key. `test_bad_input` has the long ones."""

from pathlib import Path

import pytest

from meds_hw.params import known_sets
from tests.cli.samples import MESSAGE, SHARED_SECRET, SIG_SET, SIGNATURE

SIGN = "sign --secret-key sk msg -o out"
OPEN = "open --public-key pk signed -o out"
ENCAPSULATE = "encapsulate --public-key kem.pub --shared-secret - --ciphertext out"

OWN_SIZE = SIG_SET.scheme.sets[0].secret_key_bytes
OTHER_SIZES = sorted(
    {params.secret_key_bytes for params in known_sets() if params.secret_key_bytes <= 64}
    - {size for own in SIG_SET.scheme.sets for size in (own.public_key_bytes, own.secret_key_bytes)}
)


def raw(size):
    return bytes(range(128, 128 + size))


@pytest.fixture
def overwrites(meds_hw):
    """Whether a command replaces a file with these bytes and this mode. If not, it says why."""

    def run(line, data, mode):
        Path("signed").write_bytes(MESSAGE + SIGNATURE)
        Path("out").write_bytes(data)
        Path("out").chmod(mode)
        status, _, err = meds_hw(line)
        if Path("out").read_bytes() == data:
            assert status == 2 and "has the length of a" in err and "add --force" in err
        return status == 0

    return run


@pytest.mark.parametrize("size", OTHER_SIZES)
@pytest.mark.parametrize("line", [SIGN, OPEN])
def test_another_scheme_s_short_key_is_guarded_only_if_it_looks_secret(overwrites, line, size):
    assert overwrites(line, raw(size), 0o644)
    assert overwrites(line, b"a line of text".ljust(size - 1) + b"\n", 0o600)
    assert not overwrites(line, raw(size), 0o600)
    assert overwrites(f"{line} --force", raw(size), 0o600)


def test_so_is_a_shared_secret(overwrites):
    assert overwrites(SIGN, SHARED_SECRET, 0o644)
    assert not overwrites(SIGN, SHARED_SECRET, 0o600)


def test_the_scheme_at_work_has_its_short_keys_guarded_whatever_their_mode(overwrites):
    assert not overwrites(SIGN, raw(OWN_SIZE), 0o644)
    assert not overwrites(OPEN, raw(OWN_SIZE), 0o644)
    assert not overwrites(ENCAPSULATE, SHARED_SECRET, 0o644)
    assert overwrites(ENCAPSULATE, raw(OWN_SIZE), 0o644)


def test_a_long_key_of_another_scheme_is_guarded_whatever_its_mode(overwrites):
    assert not overwrites(SIGN, Path("kem.pub").read_bytes(), 0o644)
