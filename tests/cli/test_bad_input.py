"""Mistakes end before any simulation, with the cause, and with every file as it was."""

import os
import sys
from pathlib import Path

import pytest

from meds_hw.cli.files import Files
from meds_hw.host import kat
from meds_hw.params import MEDS_13220

SEED = "00" * 32
KEYGEN = "keygen --set MEDS-13220"


@pytest.fixture(autouse=True)
def more_files_and_no_core(folder, monkeypatch):
    monkeypatch.setattr(
        "meds_hw.sim.Simulator.__init__", lambda *_, **__: pytest.fail("a core was opened")
    )
    for name in ("pk", "sk", "sig"):
        Path(f"{name}.hex").write_text(Path(name).read_bytes().hex("\n", 30) + "\r\n")
    Path("short").write_bytes(Path("sk").read_bytes()[:-1])
    Path("signed").write_bytes(Path("sig").read_bytes() + b"message")
    Path("empty").touch()
    Path("level5").write_bytes(bytes(9968))
    Path("link").symlink_to("sk")
    Path("cap.vcd").hardlink_to("msg")
    Path("key.vcd").write_bytes(Path("sk").read_bytes())
    Path("link.vcd").symlink_to("short")
    Path("dir").mkdir()
    requests = "".join(record.format() for record in kat.nist_records(MEDS_13220)[:3])
    Path("req").write_text(requests)
    Path("cut").write_text(requests[:-100])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sign --secret-key pk msg -o out", "are the length of a MEDS-13220 public key"),
        ("verify --public-key sk msg sig", "are the length of a MEDS-13220 secret key"),
        ("verify --public-key sig msg pk", "are the length of a MEDS-13220 signature"),
        ("sign --secret-key sk.hex msg -o out", "sk.hex is not a secret key: it is hex text"),
        ("verify --public-key pk.hex msg sig", "pk.hex is not a public key: it is hex text"),
        ("sign --secret-key short msg -o out", "2415 bytes (the nearest is MEDS-13220, with 2416)"),
        ("sign --secret-key empty msg -o out", "it is empty"),
        ("sign --secret-key /dev/zero msg -o out", "far too long"),
        ("sign --secret-key level5 msg -o out", "does not have MEDS-134180; use --core fast or"),
        ("sign --secret-key dir msg -o out", "cannot read the secret key from dir: Is a directory"),
        ("sign --secret-key sk dir -o out", "cannot read the message from dir: Is a directory"),
        ("sign --secret-key sk msg -o dir", "cannot write the signature to dir: Is a directory"),
        ("sign --secret-key sk msg -o new/", "cannot write the signature to new/"),
        ("sign --secret-key sk msg -o no/out", "cannot write the signature to no/out: No such"),
        ("sign --secret-key sk absent -o out", "cannot read the message from absent: No such"),
        ("verify --public-key pk msg absent", "cannot read the signature from absent"),
        ("sign --secret-key sk msg -o msg", "would overwrite the message"),
        ("sign --secret-key sk msg -o link --force", "would overwrite the secret key"),
        ("sign --secret-key sk msg -o pk", "length of a MEDS-13220 key; add --force"),
        ("sign --secret-key sk msg -o out --vcd short", "overwrite only a file named *.vcd"),
        ("sign --secret-key sk cap.vcd -o out --vcd cap.vcd", "would overwrite the message"),
        ("sign --secret-key sk msg -o out --vcd cap.vcd", "would overwrite the message"),
        ("sign --secret-key sk msg -o w.vcd --vcd ./w.vcd", "signature and the waveforms cannot"),
        ("kat req --set 13220 --vcd -", "and the waveforms cannot both go to standard output"),
        ("wipe --vcd key.vcd", "key.vcd has the length of a MEDS-13220 key"),
        ("info --vcd link.vcd", "overwrite only a file named *.vcd"),
        ("info --vcd /dev/stderr", "that is standard error"),
        ("info --vcd-cycles 5:9", "need --vcd"),
        ("info --vcd w.vcd --vcd-cycles 5", "not a window such as"),
        ("info --vcd w.vcd --vcd-cycles 5:0", "no cycle to record from 5 up to 0"),
        ("sign --secret-key sk msg -o cap.vcd", "would overwrite the message"),
        ("sign --secret-key sk msg -o /dev/fd/999", "/dev/fd/999 is not open"),
        ("sign --secret-key - /dev/stdin -o out", "cannot be both the secret key and the message"),
        ("verify --public-key pk /dev/fd/0 -", "cannot be both the message and the signature"),
        (f"{KEYGEN} --public-key - --secret-key /dev/fd/1", "cannot both go to standard output"),
        ("open --public-key pk signed -o sk", "length of a MEDS-13220 key; add --force"),
        ("sign --secret-key - - -o out", "cannot be both the secret key and the message"),
        ("sign --secret-key sk msg -o out --insecure-seed 00", "exactly 64 hex digits"),
        (f"sign --secret-key sk msg -o out --precompute --insecure-seed {SEED}", "never lets"),
        ("sign --resident 13220 msg -o out", "--resident needs --port"),
        ("load --secret-key sk", "needs --port"),
        (f"{KEYGEN} --public-key new --secret-key sk", "sk exists; add --force"),
        (f"{KEYGEN} --public-key empty --secret-key new", "empty exists; add --force"),
        (f"{KEYGEN} --public-key new --secret-key dir/../new", "cannot both go to new"),
        (f"{KEYGEN} --public-key - --secret-key -", "cannot both go to standard output"),
        (f"{KEYGEN} --public-key new --sealed", "--sealed needs --port"),
        ("keygen --set MEDS-1 --public-key a --secret-key b", "choose from MEDS-9923"),
        ("kat --set meds-69497", "does not have MEDS-55604"),
        ("kat --count 101", "100 records"),
        ("kat --count 0", "above zero"),
        ("kat -o out", "needs --set"),
        ("kat empty", "empty: there is no record"),
        ("kat pk", "pk: line "),
        ("kat /dev/zero", "line 1: this is binary data"),
        ("kat req", "req: line 5: pk is empty, so this is a request"),
        ("kat req --set 13220 -o req --force", "would overwrite the KAT file"),
        ("kat req --set 13220 -o cut", "cut exists"),
        ("kat cut --set 13220 -o out", "cut: line 22: the record from line 19 ends without"),
        ("bench --profile --port absent", "cannot go with --port"),
        ("info --port absent --vcd out", "cannot go with --port"),
        ("info --port absent --core fast", "not allowed with"),
        ("info --baud 9600", "needs --port"),
        ("info --port absent", "absent"),
    ],
)
def test_an_error(meds_hw, contents, line, cause):
    before = contents()
    run = meds_hw(line, stdin=before["sk"])
    assert (run.status, run.out) == (2, b"")
    assert cause in run.err
    assert contents() == before


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("verify --public-key pk msg empty", "has 0 bytes, and a MEDS-13220 signature has 12976"),
        ("verify --public-key pk msg /dev/zero", "far too long"),
        ("verify --public-key pk msg sig.hex", "hex text"),
        ("verify --public-key pk sig msg", "swapped"),
        ("verify --public-key pk msg signed", "use `meds-hw open`"),
        ("open --public-key pk short -o out", "has 2415 bytes"),
    ],
)
def test_what_cannot_be_a_signature_is_invalid(meds_hw, contents, line, cause):
    before = contents()
    run = meds_hw(f"{line} --json")
    assert (run.status, run.json["valid"], run.json["cycles"]) == (1, False, 0)
    assert cause in run.json["reason"]
    assert contents() == before


def test_raw_bytes_do_not_go_to_a_terminal(meds_hw):
    ends = pytest.importorskip("pty").openpty()
    run = meds_hw(f"sign --secret-key sk msg -o {os.ttyname(ends[1])}")
    for end in ends:
        os.close(end)
    assert run.status == 2
    assert "not a terminal" in run.err


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_closed_standard_input(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", None)
    with Files() as files, pytest.raises(OSError, match="standard input: it is closed"):
        files.open(name, "message")


def test_a_pipe_is_one_input_under_any_name(meds_hw):
    os.mkfifo("pipe")
    Path("alias").symlink_to("pipe")
    end = os.open("pipe", os.O_RDWR)
    run = meds_hw("verify --public-key pk pipe alias")
    os.close(end)
    assert run.status == 2
    assert "pipe cannot be both the message and the signature" in run.err


def test_a_key_file_that_appears_meanwhile_is_kept(contents):
    before = contents()
    with Files() as files:
        files.create("first", "public key", new=True).write(b"ours")
        files.create("second", "secret key", new=True).write(b"ours")
        Path("second").write_bytes(b"theirs")
        with pytest.raises(OSError, match="cannot write the secret key to second: File exists"):
            files.commit()
    assert contents() == before | {"second": b"theirs"}
