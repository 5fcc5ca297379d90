"""MEDS on the command line: the manual's examples, the reference's bytes, and a custom set."""

from functools import partial
from hashlib import sha256
from pathlib import Path

import pytest

from meds_hw.config import PRESETS
from meds_hw.host import kat
from meds_hw.params import MEDS_13220, known_sets
from meds_hw.protocol import PacketField
from tests.cli.running import behind_any_port, files_here, run_here, served
from tests.meds import vectors
from tests.meds.cores import Unchecking

PLAIN = vectors.find(vectors.SIGN, "plain")
COMPACT = "--core compact"

FILE_EXAMPLES = """\
keygen --set MEDS-13220 --public-key alice.pub --secret-key alice.key
sign --secret-key alice.key report.pdf -o report.sig
verify --public-key alice.pub report.pdf report.sig
sign --secret-key alice.key report.pdf --attached -o report.signed
open --public-key alice.pub report.signed -o copy.pdf
sign --secret-key alice.key report.pdf -o report.sig --precompute
kat FILE.req --set 13220 -o FILE.rsp
kat FILE.rsp --count 1
kat
info
wipe"""

BOARD_EXAMPLES = """\
load --port /dev/ttyUSB1 --secret-key alice.key
sign --port /dev/ttyUSB1 --resident MEDS-13220 report.pdf -o report.sig
wipe --port /dev/ttyUSB1
load --port /dev/ttyUSB1 --public-key alice.pub
verify --port /dev/ttyUSB1 --resident meds13220 report.pdf report.sig
open --port /dev/ttyUSB1 --resident 13220 report.signed"""

CUSTOM_CORE = """\
scheme = "meds"
parallelism = 2

[[sets]]
name = "mine"
q = 251
n = 8
s = 3
t = 40
w = 9
"""


@pytest.fixture
def meds_hw(tmp_path, capsysbinary, monkeypatch):
    """Runs a command line beside the reference's plain case: `pk`, `sk` and `report.pdf`."""
    monkeypatch.chdir(tmp_path)
    Path("pk").write_bytes(PLAIN.public_key)
    Path("sk").write_bytes(PLAIN.secret_key)
    Path("report.pdf").write_bytes(PLAIN.message)
    return partial(run_here, capsysbinary, monkeypatch)


def run_all(meds_hw, lines, options=""):
    for line in lines.splitlines():
        run = meds_hw(f"{line} {options}")
        assert run.status == 0, (line, run.err)


@pytest.mark.parametrize("core", [COMPACT, pytest.param("", marks=pytest.mark.slow, id="fast")])
def test_the_manuals_examples(meds_hw, core):
    Path("FILE.req").write_text(kat.nist_records(MEDS_13220)[0].format())
    run_all(meds_hw, FILE_EXAMPLES, core)
    with behind_any_port(PRESETS["compact" if core else "fast"]):
        run_all(meds_hw, BOARD_EXAMPLES)
    assert Path("copy.pdf").read_bytes() == PLAIN.message
    assert Path("report.signed").read_bytes()[MEDS_13220.signature_bytes :] == PLAIN.message
    assert Path("FILE.rsp").read_text().startswith("# MEDS13220\n\ncount = 0\n")


def test_the_references_keys_and_signature(meds_hw):
    case = vectors.find(vectors.KEYGEN, "B-singular")
    line = f"keygen {COMPACT} --set meds13220 --public-key - --secret-key new"
    public_key = meds_hw(f"{line} --insecure-seed {case.seed.hex()}").out
    assert case.matches(public_key, Path("new").read_bytes())

    line = f"sign {COMPACT} --secret-key sk report.pdf -o sig --json"
    facts = meds_hw(f"{line} --insecure-seed {PLAIN.delta.hex()}").json
    assert PLAIN.matches(Path("sig").read_bytes())
    assert 130_000 < facts["cycles"] < 400_000 and 20_000 < facts["check_cycles"] < 50_000
    assert meds_hw(f"{line} --precompute").json["cycles"] < facts["cycles"] / 5


def test_kat_gives_the_published_figure(meds_hw):
    report = meds_hw(f"kat {COMPACT} --set MEDS13220").out
    assert b" 591,000 " in report and b"Deshpande et al." in report


def test_no_other_scheme_makes_a_key_ambiguous(meds_hw, monkeypatch):
    twin = known_sets()[-1]
    assert twin.scheme is not MEDS_13220.scheme
    sizes = {PacketField.PUBLIC_KEY: MEDS_13220.public_key_bytes}
    monkeypatch.setattr(type(twin), "size", lambda _, value: sizes.get(value, 1))
    with behind_any_port(PRESETS["compact"]):
        assert meds_hw("load --port p --public-key pk --json").json["set"] == "MEDS-13220"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"kat {COMPACT} --set meds-69497", "not have MEDS-55604; use --core fast or --core bal"),
        ("kat --set toy", "the fast core does not have toy; use --sets toy"),
        ("sign --secret-key sk pk -o sig --insecure-seed 00", "exactly 64 hex digits"),
    ],
)
def test_an_error(meds_hw, line, cause):
    run = meds_hw(line)
    assert run.status == 2 and cause in run.err


@pytest.fixture
def unchecking_board():
    """As bitstreams were before cores checked keys."""
    with behind_any_port(PRESETS["compact"]) as core, pytest.MonkeyPatch.context() as patch:
        patch.setattr("meds_hw.host.serial.SerialTransport", lambda port, baud: Unchecking(core))
        yield


@pytest.mark.parametrize("line", ["sign pk -o out", "sign pk -o - --attached", "load"])
def test_the_host_refuses_a_damaged_key_if_the_board_cannot(meds_hw, unchecking_board, line):
    Path("sk").write_bytes(PLAIN.secret_key[:512].ljust(len(PLAIN.secret_key), b"\0"))
    before = files_here()
    run = meds_hw(f"{line} --port p --secret-key sk")
    assert (run.status, run.out, files_here()) == (2, b"", before)
    assert "the secret key is damaged" in run.err


def test_a_board_that_would_keep_the_key_does_not_precompute_with_it(meds_hw, unchecking_board):
    run = meds_hw("sign --port p --secret-key sk pk -o out --precompute")
    assert run.status == 2
    assert "build the bitstream again" in run.err
    assert "no key" in meds_hw("sign --port p --resident 13220 pk -o out").err
    assert b"resident key  unknown" in meds_hw("info --port p").out


CUSTOM_LINES = """\
keygen --set mine --public-key my.pub --secret-key my.key
sign --secret-key my.key report.pdf -o my.sig
verify --public-key my.pub report.pdf my.sig
kat"""


def test_a_custom_set(meds_hw):
    Path("mine.toml").write_text(CUSTOM_CORE)
    run_all(meds_hw, CUSTOM_LINES, "--core mine.toml")
    run = meds_hw("verify --core mine.toml --public-key my.pub pk my.sig --json")
    assert (run.status, run.json["set"]) == (1, "mine") and run.json["cycles"] > 0


@pytest.mark.slow
def test_a_custom_set_on_a_served_board(meds_hw):
    Path("mine.toml").write_text(CUSTOM_CORE)
    with served("--core mine.toml") as port:
        assert "give its core file with --core" in meds_hw(f"kat --port {port}").err
        run_all(meds_hw, CUSTOM_LINES, f"--core mine.toml --port {port}")


@pytest.mark.parametrize(
    ("core", "name", "count"),
    [
        ("compact", "MEDS-13220", 1),
        pytest.param("compact", "MEDS-9923", 1, marks=pytest.mark.slow),
        pytest.param("fast", "MEDS-13220", 2, marks=pytest.mark.slow),
    ],
)
def test_kat_records_on_a_served_board(meds_hw, core, name, count):
    with served(f"--core {core}") as port:
        run = meds_hw(f"kat --port {port} --set {name} --count {count} --json")
    assert (run.status, run.json["passed"], run.json["records"]) == (0, True, count)


@pytest.mark.slow
def test_nists_whole_request_file_gives_the_references_file(meds_hw):
    requests = "".join(request.format() for request in kat.nist_records(MEDS_13220))
    run = meds_hw("kat - --set MEDS-13220 --core fast", requests.encode())
    assert run.status == 0
    assert sha256(run.out).hexdigest() == kat.file_digest(MEDS_13220)
