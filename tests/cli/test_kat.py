"""`meds-hw kat` on the simulated core: that it passes, and that it can fail."""

import gzip
import io
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pytest

from meds_hw.host import Device, kat
from meds_hw.params import MEDS_13220
from tests.meds.vectors import answered

REQUESTS = kat.nist_records(MEDS_13220)


def results(run):
    return {row["operation"]: row["result"] for row in run.json["results"]}


def flipped(data):
    return data[:-1] + bytes([data[-1] ^ 1])


def test_the_table(meds_hw):
    run = meds_hw("kat --set MEDS13220")
    assert run.status == 0
    header, _, *rows = (line.split() for line in run.out.decode().splitlines()[:5])
    assert header == ["set", "operation", "result", "cycles", "published", "speed-up"]
    assert [row[:3] for row in rows] == [
        ["MEDS-13220", operation, "pass"] for operation in ("keygen", "sign", "verify")
    ]
    assert rows[1][4:] == ["591,000", f"{591_000 / int(rows[1][3].replace(',', '')):.2f}x"]


def test_requests_give_the_response_file(meds_hw):
    requests = [REQUESTS[0], replace(REQUESTS[1], message=b"not one of NIST's")]
    Path("req").write_text("".join(request.format() for request in requests))
    run = meds_hw("kat req --set 13220 -o rsp --jobs 2 --json")
    assert run.status == 0
    assert (set(results(run).values()), run.json["against_model"]) == ({"pass"}, 1)
    expected = "# MEDS13220\n\n" + "".join(answered(request).format() for request in requests)
    assert Path("rsp").read_bytes() == expected.encode()


@pytest.mark.parametrize(
    ("operation", "failing"), [("keygen", ["keygen", "sign"]), ("sign", ["sign"])]
)
def test_a_wrong_answer_to_any_request_fails(meds_hw, monkeypatch, operation, failing):
    right = getattr(Device, operation)
    monkeypatch.setattr(Device, operation, lambda *args, insecure_seed: right(*args))
    Path("req").write_text(replace(REQUESTS[0], message=b"not one of NIST's").format())
    run = meds_hw("kat req --set 13220 -o rsp")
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
    run = meds_hw("kat req.gz --set 13220")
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


def test_a_core_that_signs_with_another_delta_fails(meds_hw, monkeypatch):
    sign = Device.sign
    monkeypatch.setattr(Device, "sign", lambda *args, insecure_seed: sign(*args))
    run = meds_hw("kat --set 13220 --json")
    assert run.status == 1
    assert results(run) == {"keygen": "pass", "sign": "fail", "verify": "pass"}


@pytest.mark.slow
def test_nists_whole_request_file_gives_the_references_file(meds_hw):
    requests = "".join(request.format() for request in REQUESTS)
    run = meds_hw("kat - --set MEDS-13220 --core fast", requests.encode())
    assert run.status == 0
    assert sha256(run.out).hexdigest() == kat.file_digest(MEDS_13220)
