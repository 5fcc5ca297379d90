"""MAYO on the command line: the examples of its page in the manual."""

from pathlib import Path

from meds_hw import model
from meds_hw.core_file import parse_core
from meds_hw.params import MAYO_1, MayoSet
from tests.cli.conftest import folder, meds_hw  # noqa: F401
from tests.pages import first_block

# ruff: noqa: F811


def test_the_page_s_commands_make_a_signature_that_the_model_accepts(meds_hw):
    Path("report.pdf").write_bytes(b"a report")
    for line in first_block("mayo", "sh").splitlines():
        assert meds_hw(f"{line.removeprefix('meds-hw')} --core compact").status == 0, line
    public_key, signature = Path("mayo.pub").read_bytes(), Path("report.sig").read_bytes()
    assert model.verify(MAYO_1, public_key, b"a report", signature)


def test_a_secret_key_of_level_1_needs_its_set(meds_hw):
    Path("mayo.key").write_bytes(bytes(MAYO_1.secret_key_bytes))
    run = meds_hw("sign --scheme mayo --secret-key mayo.key msg -o out")
    assert run.status == 2 and "several sets (MAYO-1, MAYO-2)" in run.err


def test_the_page_s_core_file_states_a_set_of_round_2():
    (params,) = parse_core(first_block("mayo", "toml").encode(), "old.toml").sets
    assert params == MayoSet("MAYO-1-round-2", 86, 78, 8, 10, 24, 32, [8, 1, 1, 0], linear=False)
