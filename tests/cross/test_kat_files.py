"""Every KAT file has the title `# CROSS`, and three corners share the lengths of their keys."""

import io
from dataclasses import replace

import pytest

from meds_hw.host import kat
from meds_hw.host.keys import SeveralSetsError, set_of_key
from meds_hw.protocol import PacketField
from meds_hw.schemes.cross import CROSS_RSDPG_128_FAST, CROSS_RSDPG_128_SMALL, SCHEME
from tests.cross.cores import BRIEF
from tests.cross.vectors import KAT_FILE
from tests.schemes.subjects import name_of

TEXT = KAT_FILE.read_text(encoding="utf-8")


def read(text, params=None, **options):
    return list(kat.read_records(io.StringIO(text), params, **options))


def test_the_references_own_file_is_read_and_answered():
    (record,) = read(TEXT)
    assert record.params == CROSS_RSDPG_128_SMALL
    assert record.answer == kat.model_answer(record)


@pytest.mark.parametrize("params", [*SCHEME.sets, BRIEF], ids=name_of)
def test_the_signatures_length_tells_the_set(params):
    request = kat.nist_records(params)[0]
    sizes = params.public_key_bytes, params.secret_key_bytes, params.signature_bytes + 33
    record = replace(request, answer=kat.Answer(*map(bytes, sizes)))
    for header in (kat.format_header(params), ""):
        assert read(header + record.format(), sets=[BRIEF]) == [record]


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        (
            "smlen = 8993",
            "smlen = 8992",
            "line 9: smlen leaves 8959 bytes for the signature, which takes 11980 in .*-fast,"
            " 9120 in .*-balanced, 8960 in CROSS-RSDPG-128-small",
        ),
        ("sk = ", "sk = 00", "line 8: sk has 33 bytes, but in CROSS-RSDPG-128-small it takes 32"),
        ("sm = ", "sm = 00", "line 10: sm has 8994 bytes, but smlen says 8993"),
    ],
)
def test_a_damaged_record_blames_no_corner_that_it_is_not_of(old, new, error):
    with pytest.raises(kat.KatFileError, match=error):
        read(TEXT.replace(old, new))


def test_the_wrong_corner_is_refused():
    with pytest.raises(kat.KatFileError, match=r"belongs to .*-128-small, not to .*-128-fast"):
        read(TEXT, CROSS_RSDPG_128_FAST)


def test_a_request_needs_its_set_and_the_error_lists_them():
    request = kat.nist_records(CROSS_RSDPG_128_FAST)[0]
    text = kat.format_header(request.params) + request.format()
    assert read(text, request.params) == read(text, sets=[request.params]) == [request]
    choices = ", ".join(params.name for params in SCHEME.sets)
    with pytest.raises(kat.KatFileError, match=rf"\(--set\): its header fits {choices}$"):
        read(text)


def test_a_public_key_alone_fits_three_corners():
    with pytest.raises(SeveralSetsError) as error:
        set_of_key(bytes(77), PacketField.PUBLIC_KEY)
    assert error.value.sets == SCHEME.sets[:3]
