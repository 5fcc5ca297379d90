"""SDitH on the command line: the examples of its page in the manual, and the wrong field."""

from pathlib import Path

import pytest

from meds_hw import model
from meds_hw.params import SDITH_L1_GF256
from tests.cli.conftest import folder, meds_hw  # noqa: F401
from tests.pages import first_block
from tests.schemes.examples import Example

# ruff: noqa: F811


def test_the_page_s_commands_make_a_signature_that_the_model_accepts(meds_hw):
    Path("report.pdf").write_bytes(b"a report")
    for line in first_block("sdith", "sh").splitlines():
        assert meds_hw(f"{line.removeprefix('meds-hw')} --core compact").status == 0, line
    public_key, signature = Path("sdith.pub").read_bytes(), Path("report.sig").read_bytes()
    assert model.verify(SDITH_L1_GF256, public_key, b"a report", signature)


@pytest.mark.parametrize("options", ["", "--precompute"])
def test_a_key_of_the_other_field_does_not_sign(meds_hw, options):
    Path("key").write_bytes(Example(SDITH_L1_GF256, 0).secret_key)
    run = meds_hw(f"sign --set SDitH-L1-gf251 --core compact --secret-key key msg -o out {options}")
    assert run.status == 2 and not Path("out").exists()
    assert "if it is a key of SDitH-L1-gf256, name that set" in run.err
