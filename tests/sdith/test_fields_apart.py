"""No length tells a level's two fields apart, so a header or the user must."""

import io
from dataclasses import replace
from pathlib import Path

import pytest

from meds_hw.host import kat
from meds_hw.schemes.sdith import SCHEME, SDITH_L1_GF251, SDITH_L1_GF256
from tests.cli.conftest import folder, meds_hw  # noqa: F401
from tests.schemes.subjects import name_of
from tests.sdith.vectors import KAT_FILE

# ruff: noqa: F811

TEXT = KAT_FILE.read_text(encoding="utf-8")
UNTITLED = TEXT.partition("\n")[2]


def read(text, params=None, **options):
    return list(kat.read_records(io.StringIO(text), params, **options))


def test_the_references_own_file_is_read_and_answered():
    (record,) = read(TEXT)
    assert record.params == SDITH_L1_GF256
    assert record.answer == kat.model_answer(record)


@pytest.mark.parametrize("params", SCHEME.sets, ids=name_of)
def test_the_header_tells_the_set_of_a_request_and_of_an_answer(params):
    request = kat.nist_records(params)[0]
    sizes = params.public_key_bytes, params.secret_key_bytes, params.signature_bytes + 33
    for record in (request, replace(request, answer=kat.Answer(*map(bytes, sizes)))):
        assert read(kat.format_header(params) + record.format()) == [record]


def test_a_file_without_its_header_needs_the_set(meds_hw):
    Path("bare.rsp").write_text(UNTITLED, encoding="utf-8")
    run = meds_hw("kat bare.rsp")
    assert run.status == 2
    assert "may belong to SDitH-L1-gf256 or SDitH-L1-gf251, and no header says which" in run.err
    assert read(UNTITLED, SDITH_L1_GF256) == read(TEXT)


def test_a_set_that_contradicts_the_header_is_refused():
    with pytest.raises(kat.KatFileError, match="belongs to SDitH-L1-gf256, not to SDitH-L1-gf251"):
        read(TEXT, SDITH_L1_GF251)


@pytest.mark.parametrize("scheme", ["", "--scheme sdith", "--scheme sdith --core compact"])
@pytest.mark.parametrize(
    ("line", "size"),
    [("sign --secret-key key msg -o out", 432), ("verify --public-key key msg msg", 132)],
)
def test_a_key_needs_its_set(meds_hw, line, size, scheme):
    Path("key").write_bytes(bytes(size))
    run = meds_hw(f"{line} {scheme}")
    assert run.status == 2 and not Path("out").exists()
    assert "several sets (SDitH-L1-gf256, SDitH-L1-gf251)" in run.err and "--set" in run.err
