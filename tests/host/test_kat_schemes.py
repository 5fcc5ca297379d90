"""KAT records and files of both kinds of scheme, whose lengths need not tell their sets."""

import io
from dataclasses import replace
from functools import cache
from hashlib import sha256

import pytest

from meds_hw.config import CoreConfig
from meds_hw.host import Device, kat
from meds_hw.host.kat import nist
from meds_hw.sim import Simulator
from tests.tiny import kem, reference, signature
from tests.tiny.kem import TINY_KEM_A, TINY_KEM_B, TINY_KEM_LONG
from tests.tiny.signature import TINY_SIG_A, TINY_SIG_B


def named(*sets):
    return pytest.mark.parametrize("params", sets, ids=lambda params: params.name)


@cache
def answered(params, count=2):
    records = kat.nist_records(params)[:count]
    return [replace(record, answer=kat.model_answer(record)) for record in records]


def body(params):
    return "".join(record.format() for record in answered(params))


def read(text, params=None, **options):
    return list(kat.read_records(io.StringIO(text), params, **options))


def run(record):
    with Device(Simulator(scheme=record.params.scheme)) as device:
        return kat.run_record(device, record)


def failures(outcome):
    return [operation for operation, right in outcome.checks.items() if not right]


@named(*kem.SETS, *signature.SETS)
def test_a_record_passes_against_its_pinned_digests(params):
    outcome = run(kat.nist_records(params)[1])
    assert (outcome.passed, outcome.against_model) == (True, False)
    operations = [each.name.lower() for each in params.scheme.kind.operations]
    assert list(outcome.checks) == list(outcome.cycles) == operations
    assert outcome.record == answered(params)[1]


@named(TINY_KEM_B, TINY_SIG_B)
def test_a_whole_file_is_read_and_written_as_the_reference_has_it(params):
    text = reference.rsp_file(params)
    records = read(text)
    assert [replace(record, answer=None) for record in records] == kat.nist_records(params)
    assert kat.format_header(params) + "".join(record.format() for record in records) == text
    assert sha256(text.encode()).hexdigest() == kat.file_digest(params)


def test_the_second_seed_of_a_kem_is_that_of_every_nist_submission():
    request = kat.nist_records(TINY_KEM_A)[1].format()
    assert request.startswith("count = 1\nseed = D81C4D8D734FCBFBEADE3D3F8A039FAA2A2C9957E835AD55")
    assert request.endswith("\npk =\nsk =\nct =\nss =\n\n")


@pytest.mark.parametrize(
    ("params", "field", "blamed"),
    [
        (TINY_KEM_A, "public_key", ["keygen"]),
        (TINY_KEM_A, "secret_key", ["keygen", "decapsulate"]),
        (TINY_KEM_A, "ciphertext", ["encapsulate", "decapsulate"]),
        (TINY_KEM_A, "shared_secret", ["encapsulate", "decapsulate"]),
        (TINY_SIG_A, "secret_key", ["keygen"]),
        (TINY_SIG_A, "signed_message", ["sign", "verify"]),
    ],
)
def test_a_wrong_answer_fails_the_operations_that_make_and_use_it(params, field, blamed):
    record = answered(params)[0]
    first, *rest = getattr(record.answer, field)
    wrong = record.answer._replace(**{field: bytes([first ^ 1, *rest])})
    assert failures(run(replace(record, answer=wrong))) == blamed


def pin(monkeypatch, digests):
    monkeypatch.setattr(nist, "_digests", lambda _: {"TinyKem-A": {"records": [digests]}})


@pytest.mark.parametrize(("spoilt", "blamed"), [("pk+sk", "keygen"), ("ss", "encapsulate")])
def test_a_pinned_digest_that_differs_fails(monkeypatch, spoilt, blamed):
    answer = answered(TINY_KEM_A)[0].answer
    digests = {names: kat.digest_of(answer, names) for names in ("pk+sk", "ct", "ss")}
    pin(monkeypatch, digests | {spoilt: "0" * 64})
    pinned, beyond = map(run, kat.nist_records(TINY_KEM_A)[:2])
    assert (failures(pinned), pinned.against_model) == ([blamed], False)
    assert (failures(beyond), beyond.against_model) == ([], True)


def test_pinned_digests_must_cover_the_whole_answer(monkeypatch):
    pin(monkeypatch, {"pk": kat.digest_of(answered(TINY_KEM_A)[0].answer, "pk")})
    with pytest.raises(ValueError, match="must cover pk, sk, ct, ss"):
        run(kat.nist_records(TINY_KEM_A)[0])


def test_a_custom_set_is_read_and_checked_against_the_model():
    mine = replace(TINY_KEM_A, name="mine", key_bytes=50)
    assert read(body(mine), mine) == read(body(mine), sets=[mine]) == answered(mine)
    device = Device(Simulator(CoreConfig([TINY_KEM_B, mine])))
    outcome = kat.run_record(device, kat.nist_records(mine)[0])
    assert (outcome.passed, outcome.against_model, kat.file_digest(mine)) == (True, True, None)


@pytest.mark.parametrize(("one", "other"), [(TINY_KEM_A, TINY_KEM_B), (TINY_SIG_B, TINY_SIG_A)])
def test_the_header_tells_sets_of_the_same_lengths_apart(one, other):
    text, records = kat.format_header(one) + body(one), answered(one)
    assert read(text) == read(f"# from a friend\n{text.lower()}") == records
    assert read(body(one), one) == read(body(one), sets=[one]) == records
    joined = text + "\ufeff" + kat.format_header(other) + body(other)
    assert read(joined) == records + answered(other)
    with pytest.raises(kat.KatFileError, match=r"may belong to .*-A or .*-B, and no header says"):
        read(body(one))
    with pytest.raises(kat.KatFileError, match=f"belongs to {one.name}, not to {other.name}"):
        read(text, other)


@pytest.mark.parametrize("params", [TINY_KEM_A, TINY_SIG_A], ids=["KEM", "signature"])
def test_other_lengths_tell_sets_with_the_same_public_key_and_title_apart(params):
    longer = replace(params, text_bytes=77)
    for each in (params, longer):
        assert read(kat.format_header(each) + body(each), sets=[longer]) == answered(each)


@named(TINY_KEM_B, TINY_SIG_B)
def test_a_request_takes_its_set_from_the_caller_or_else_the_header(params):
    requests = kat.nist_records(params)[:2]
    text = "".join(request.format() for request in requests)
    assert read(text, params) == read(kat.format_header(params) + text) == requests
    with pytest.raises(kat.KatFileError, match="name its parameter set"):
        read(text)


@pytest.mark.parametrize(
    ("line", "edit", "error"),
    [
        (3, lambda old: old + "00", "line 3: pk is not a public key: .* 307 bytes"),
        (4, lambda old: old[:-2], "line 4: sk has 564 bytes, but in TinyKem-Long it takes 565"),
        (5, lambda _: "ct =", "line 5: ct has 0 bytes, but in TinyKem-Long it takes 273"),
        (6, lambda old: old + "00", "line 6: ss has 21 bytes"),
        (6, lambda _: "", "line 8: the record from line 1 ends without ss"),
        (6, lambda _: "sm = 00", "line 6: sm has no place in the record of a KEM"),
    ],
)
def test_a_malformed_record_of_a_kem_names_its_line(line, edit, error):
    lines = body(TINY_KEM_LONG).split("\n")
    lines[line - 1] = edit(lines[line - 1])
    with pytest.raises(kat.KatFileError, match=error):
        read("\n".join(lines))


def test_a_record_of_the_other_kind_or_of_neither_says_so():
    with pytest.raises(kat.KatFileError, match=r"record of a KEM .* TinySig-A is a set of a sig"):
        read(body(TINY_KEM_A), TINY_SIG_A)
    with pytest.raises(kat.KatFileError, match=r"line 4: .* without sm, for a signature, or ct"):
        read(body(TINY_KEM_A).partition("ct =")[0])
