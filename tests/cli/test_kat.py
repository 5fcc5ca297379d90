"""`meds-hw kat` on the simulated core: that it passes, and that it can fail."""

import gzip
import io
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pytest

from meds_hw.figures import Figures
from meds_hw.host import Device, kat
from tests.cli.samples import KEM_SET, SIG_SET, answered, flipped
from tests.tiny import kem, reference, signature

REQUESTS = kat.nist_records(SIG_SET)


def results(run):
    return {row["operation"]: row["result"] for row in run.json["results"]}


def unseeded(monkeypatch, operation):
    """Make a method of `Device` ignore the seed that it is given."""
    right = getattr(Device, operation)
    monkeypatch.setattr(
        Device, operation, lambda *args, insecure_seed, **rest: right(*args, **rest)
    )


def test_the_table(meds_hw, monkeypatch):
    figures = Figures(published_source="a paper", published_cycles={"sign": {SIG_SET: 591_000}})
    monkeypatch.setitem(vars(SIG_SET.scheme), "figures", figures)
    run = meds_hw("kat --set TINYSIGLONG")
    assert run.status == 0
    header, _, *rows = (line.split() for line in run.out.decode().splitlines()[:5])
    assert header == ["set", "operation", "result", "cycles", "published", "speed-up"]
    assert [row[:3] for row in rows] == [
        ["TinySig-Long", operation, "pass"] for operation in ("keygen", "sign", "verify")
    ]
    assert rows[1][4:] == ["591,000", f"{591_000 / int(rows[1][3].replace(',', '')):.2f}x"]
    assert run.out.endswith(b"Published: a paper.\n")


def test_the_table_of_a_scheme_without_figures(meds_hw):
    run = meds_hw("kat --scheme TinyKem --core Compact")
    header, _, *rows, _, verdict = run.out.decode().splitlines()
    assert (run.status, header.split()) == (0, ["set", "operation", "result", "cycles"])
    assert [row.split()[:3] for row in rows] == [
        [name, operation, "pass"]
        for name in ("TinyKem-A", "TinyKem-B")
        for operation in ("keygen", "encapsulate", "decapsulate")
    ]
    assert verdict.startswith("Passed: 2 records on the compact")


def test_all_schemes_make_one_report_that_any_can_fail(meds_hw, monkeypatch):
    schemes = (kem.SCHEME, signature.SCHEME)
    monkeypatch.setattr("meds_hw.cli.core.all_schemes", lambda: schemes)
    facts = meds_hw("kat --scheme ALL --count 2 --json").json
    assert (facts["passed"], facts["records"], facts["against_model"]) == (True, 12, 0)
    assert [(row["scheme"], row["set"]) for row in facts["results"][::3]] == [
        (scheme.name, params.name) for scheme in schemes for params in scheme.sets
    ]
    unseeded(monkeypatch, "encapsulate")
    run = meds_hw("kat --scheme all")
    assert run.status == 1 and run.out.endswith(b"FAILED in all: 6 records of 2 schemes.\n")
    assert b"TinyKem-A count = 0: the ciphertext or the shared secret differs" in run.out


def test_a_custom_set_is_checked_against_the_model_and_its_file_is_read_back(meds_hw):
    facts = meds_hw("kat --core mine.toml --count 2 -o rsp --json").json
    assert (facts["passed"], facts["records"], facts["against_model"]) == (True, 2, 2)
    facts = meds_hw("kat rsp --core mine.toml --json").json
    assert (facts["passed"], facts["records"], facts["against_model"]) == (True, 2, 0)


@pytest.mark.parametrize(
    ("params", "header"),
    [(kem.TINY_KEM_B, True), (signature.TINY_SIG_B, True), (KEM_SET, False), (SIG_SET, False)],
)
def test_a_files_header_or_lengths_give_its_set_and_scheme(meds_hw, params, header):
    text = reference.rsp_file(params)
    run = meds_hw("kat - --count 2 --json", (text if header else text.partition("\n")[2]).encode())
    assert (run.status, {row["set"] for row in run.json["results"]}) == (0, {params.name})


def test_requests_give_the_response_file(meds_hw):
    requests = [REQUESTS[0], replace(REQUESTS[1], message=b"not one of NIST's")]
    Path("req").write_text("".join(request.format() for request in requests))
    run = meds_hw("kat req --set tinysig-long -o rsp --jobs 2 --json")
    assert run.status == 0
    assert (set(results(run).values()), run.json["against_model"]) == ({"pass"}, 1)
    expected = "# TinySig-Long\n\n" + "".join(answered(request).format() for request in requests)
    assert Path("rsp").read_bytes() == expected.encode()


@pytest.mark.parametrize(
    ("operation", "failing"), [("keygen", ["keygen", "sign"]), ("sign", ["sign"])]
)
def test_a_wrong_answer_to_any_request_fails(meds_hw, monkeypatch, operation, failing):
    unseeded(monkeypatch, operation)
    Path("req").write_text(replace(REQUESTS[0], message=b"not one of NIST's").format())
    run = meds_hw("kat req --set tinysig-long -o rsp")
    report = run.out.decode()
    assert run.status == 1
    assert [line.split()[1] for line in report.splitlines() if " FAIL " in line] == failing
    assert "the signed message differs from the model's answer" in report
    assert "Checked against the model, for want of a known answer: 1 record." in report
    assert not Path("rsp").exists()


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("stream", [io.BytesIO, Pipe])
def test_a_file_with_fewer_records_than_asked_for_does_not_pass(meds_hw, stream):
    text = answered(REQUESTS[0]).format()
    run = meds_hw("kat - --count 100 --jobs 2 -o out", stream(text.encode()))
    assert (run.status, run.out) == (2, b"")
    assert "has only 1 record, but --count asks for 100" in run.err
    assert not Path("out").exists()


def test_a_gzipped_file_is_called_binary(meds_hw):
    Path("req.gz").write_bytes(gzip.compress(REQUESTS[0].format().encode()))
    run = meds_hw("kat req.gz --set tinysig-long")
    assert run.status == 2
    assert "binary data, not text; unpack the file if it is compressed" in run.err


def test_a_response_file_saved_by_powershell(meds_hw):
    text = "\ufeff" + (answered(REQUESTS[0]).format() * 2).lower().replace("\n", "\r\n")
    run = meds_hw("kat - --count 1 --json", text.encode("utf-16-le"))
    assert (run.status, run.json["records"], run.json["against_model"]) == (0, 1, 0)
    assert set(results(run).values()) == {"pass"}


@pytest.mark.parametrize(
    ("part", "failing"),
    [("secret_key", ["keygen"]), ("signed_message", ["sign", "verify"])],
)
def test_a_wrong_answer_in_a_file_fails(meds_hw, part, failing):
    record = answered(REQUESTS[0])
    wrong = record.answer._replace(**{part: flipped(getattr(record.answer, part))})
    Path("rsp").write_text("\n" + replace(record, answer=wrong).format())
    run = meds_hw("kat rsp -o out --json")
    assert (run.status, run.json["passed"]) == (1, False)
    assert [name for name, result in results(run).items() if result == "fail"] == failing
    assert "count = 0 (line 2)" in run.json["failures"][0]
    assert not Path("out").exists()


def test_a_core_that_signs_with_another_seed_fails(meds_hw, monkeypatch):
    unseeded(monkeypatch, "sign")
    run = meds_hw("kat --set tinysig-long --json")
    assert run.status == 1
    assert results(run) == {"keygen": "pass", "sign": "fail", "verify": "pass"}


@pytest.mark.parametrize(
    ("part", "failing"),
    [("ciphertext", ["encapsulate", "decapsulate"]), ("public_key", ["keygen"])],
)
def test_a_wrong_answer_in_a_kems_file_fails(meds_hw, part, failing):
    record = answered(kat.nist_records(KEM_SET)[0])
    wrong = record.answer._replace(**{part: flipped(getattr(record.answer, part))})
    run = meds_hw("kat - --json", replace(record, answer=wrong).format().encode())
    assert run.status == 1
    assert [name for name, result in results(run).items() if result == "fail"] == failing


@pytest.mark.parametrize("params", [kem.TINY_KEM_A, signature.TINY_SIG_A])
def test_nists_whole_request_file_gives_the_references_file(meds_hw, params):
    requests = "".join(request.format() for request in kat.nist_records(params))
    run = meds_hw(f"kat - --set {params.name}", requests.encode())
    assert run.status == 0
    assert sha256(run.out).hexdigest() == kat.file_digest(params)
