"""keygen, sign, verify, open, load, info and wipe, on the simulated core."""

import errno
import io
import json
import stat
from pathlib import Path
from unittest.mock import Mock

import pytest

from meds_hw import model
from meds_hw.config import PRESETS
from meds_hw.host import Device
from meds_hw.params import MEDS_13220
from meds_hw.protocol import Resident
from meds_hw.sim import Simulator
from tests.meds import vectors
from tests.meds.cores import Unchecking

PLAIN = vectors.find(vectors.SIGN, "plain")


def is_valid(signature):
    return model.verify(MEDS_13220, PLAIN.public_key, PLAIN.message, signature)


def test_keygen_gives_the_references_keys(meds_hw, contents):
    case = vectors.find(vectors.KEYGEN, "B-singular")
    Path("sk").chmod(0o644)
    run = meds_hw(
        "keygen --set meds13220 --public-key pk --secret-key sk --force --json"
        f" --insecure-seed {case.seed.hex().upper()}"
    )
    assert (run.status, run.json["set"]) == (0, "MEDS-13220")
    assert run.json["cycles"] > 0
    assert case.matches(contents()["pk"], contents()["sk"])
    assert stat.S_IMODE(Path("sk").stat().st_mode) == 0o600
    assert set(contents()) == {"pk", "sk", "msg", "sig"}


def test_keygen_draws_a_new_key_each_time(meds_hw):
    runs = [meds_hw(f"keygen --set 13220 --public-key - --secret-key {name}") for name in "ab"]
    assert runs[0].out != runs[1].out
    secret_key = Path("a").read_bytes()
    assert model.keygen(MEDS_13220, secret_key[:32]) == (runs[0].out, secret_key)


def test_sign_gives_the_references_signature(meds_hw):
    Path("sig").write_bytes(b"an older signature")
    run = meds_hw(f"sign --secret-key sk msg -o sig --json --insecure-seed {PLAIN.delta.hex()}")
    assert run.status == 0
    assert 130_000 < run.json["cycles"] < 400_000
    assert 20_000 < run.json["check_cycles"] < 50_000
    assert PLAIN.matches(Path("sig").read_bytes())


def test_sign_in_a_pipe_draws_a_new_delta_each_time(meds_hw):
    first, second = (meds_hw("sign --secret-key sk - -o - --json", PLAIN.message) for _ in range(2))
    assert first.out != second.out
    assert is_valid(first.out)
    assert json.loads(first.err.splitlines()[-1])["operation"] == "sign"


def test_verify(meds_hw):
    run = meds_hw("verify --public-key pk msg sig --json")
    assert (run.status, run.json["valid"]) == (0, True)
    assert run.json["cycles"] > 130_000
    run = meds_hw("verify --public-key pk - sig", b"another message")
    assert run.status == 1
    assert run.out.startswith(b"INVALID")


def test_a_signed_message_is_written_and_opened(meds_hw):
    case = vectors.find(vectors.SIGN, "long-message")
    line = f"sign --secret-key sk - --attached -o signed --insecure-seed {case.delta.hex()}"
    assert meds_hw(line, case.message).status == 0
    signed, size = Path("signed").read_bytes(), MEDS_13220.signature_bytes
    assert case.matches(signed[:size])
    assert signed[size:] == case.message

    assert meds_hw("open --public-key pk signed -o -")[:2] == (0, case.message)
    assert meds_hw("open --public-key pk - -o -", signed[:-1])[:2] == (1, b"")


@pytest.mark.parametrize(
    ("error", "status", "cause"),
    [
        (OSError(errno.EIO, "I/O error"), 2, "cannot read the message from standard input: I/O"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_a_message_that_breaks_off_is_not_signed(meds_hw, contents, error, status, cause):
    class Breaking(io.BytesIO):
        def read(self, size):
            if data := super().read(size):
                return data
            raise error

    before = contents()
    run = meds_hw("sign --secret-key sk - --attached -o sig", Breaking(bytes(1000)))
    assert run.status == status
    assert cause in run.err
    assert contents() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_leaves_no_half_of_a_key_pair(meds_hw, contents):
    before = contents()
    run = meds_hw("keygen --set 13220 --public-key /dev/full --secret-key sk --force")
    assert run.status == 2
    assert "cannot write the public key to /dev/full: No space left" in run.err
    assert contents() == before


def test_info(meds_hw):
    facts = meds_hw("info --json").json
    assert facts["sets"] == ["MEDS-9923", "MEDS-13220"]
    assert facts["features"] == ["keygen", "sign", "verify"]
    assert (facts["version"], facts["parallelism"], facts["clock_hz"]) == (1, 2, None)


@pytest.fixture
def board(monkeypatch):
    """Any --port leads to one simulated core, which outlives a command as a board does."""
    with Simulator(PRESETS["compact"]) as core, monkeypatch.context() as patch:
        patch.setattr(core, "close", core.abort)
        patch.setattr("meds_hw.host.serial.SerialTransport", lambda port, baud: core)
        yield core


@pytest.fixture
def unchecking_board(board, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("meds_hw.host.serial.SerialTransport", lambda port, baud: Unchecking(board))
        yield


@pytest.mark.parametrize("kind", ["board", "unchecking_board"])
@pytest.mark.parametrize("line", ["sign msg -o out", "sign msg -o - --attached", "load"])
def test_a_damaged_key_is_refused(meds_hw, contents, request, kind, line):
    request.getfixturevalue(kind)
    Path("sk").write_bytes(PLAIN.secret_key[:512].ljust(len(PLAIN.secret_key), b"\0"))
    before = contents()
    run = meds_hw(f"{line} --port p --secret-key sk")
    assert (run.status, run.out, contents()) == (2, b"", before)
    assert "the secret key is damaged" in run.err


def test_precomputing_refuses_a_damaged_key(meds_hw):
    Path("sk").write_bytes(bytes(len(PLAIN.secret_key)))
    run = meds_hw("sign --secret-key sk msg -o - --precompute")
    assert (run.status, run.out) == (2, b"")
    assert "the secret key is damaged" in run.err


def test_a_board_that_would_keep_the_key_does_not_precompute_with_it(meds_hw, unchecking_board):
    run = meds_hw("sign --port p --secret-key sk msg -o out --precompute")
    assert run.status == 2
    assert "build the bitstream again" in run.err
    assert "no key" in meds_hw("sign --port p --resident 13220 msg -o out").err
    assert b"resident key  unknown" in meds_hw("info --port p").out


def test_a_host_that_dies_while_precomputing_leaves_no_key_to_the_next(meds_hw, board, monkeypatch):
    def die(device, params):
        # From here on nothing reaches the board, as after SIGKILL.
        monkeypatch.setattr(device, "transport", Mock())
        raise KeyboardInterrupt

    monkeypatch.setattr(Device, "precompute", die)
    assert meds_hw("sign --port p --secret-key sk msg -o out --precompute").status == 130
    assert Device(board).info().resident_set == "MEDS-13220"
    board.abort()  # The next host opens its session.
    assert "no key" in meds_hw("sign --port p --resident 13220 msg -o out").err


@pytest.mark.parametrize(
    "line",
    [
        "sign --secret-key sk msg -o out",
        "keygen --set 13220 --public-key a --secret-key b",
        "kat --set 13220",
        "bench --set 13220 --seeds 1",
    ],
)
def test_no_other_command_ever_holds_a_key_that_would_outlive_it(meds_hw, board, monkeypatch, line):
    held, observer = set(), Device(Mock(exchange=board.exchange))

    def exchange(command):
        response = observer.transport.exchange(command)
        held.add(observer.info().resident)
        return response

    monkeypatch.setattr(board, "exchange", exchange)
    assert meds_hw(f"{line} --port p").status == 0
    assert held - {Resident.TRANSIENT} == {Resident.NONE}


def test_info_names_the_resident_key(meds_hw, board):
    assert b"resident key  none" in meds_hw("info --port p").out
    assert meds_hw("load --port p --secret-key sk --json").json["check_cycles"] > 20_000
    assert b"resident key  a secret key of MEDS-13220" in meds_hw("info --port p").out
    assert meds_hw("load --port p --public-key pk").status == 0
    facts = meds_hw("info --port p --json").json
    assert (facts["resident"], facts["resident_set"]) == ("public", "MEDS-13220")


def test_a_resident_secret_key_lasts_until_the_wipe(meds_hw, board):
    assert meds_hw("load --port p --secret-key sk").status == 0
    whole = meds_hw("sign --port p --resident 13220 msg -o whole --json")
    quick = meds_hw("sign --port p --resident 13220 msg -o quick --json --precompute")
    assert is_valid(Path("whole").read_bytes())
    assert is_valid(Path("quick").read_bytes())
    assert quick.json["cycles"] < whole.json["cycles"] / 5

    assert "another parameter set" in meds_hw("sign --port p --resident 9923 msg -o out").err
    assert meds_hw("wipe --port p").status == 0
    assert "no key" in meds_hw("sign --port p --resident 13220 msg -o out").err


def test_precomputing_with_a_key_file_leaves_no_key_behind(meds_hw, board):
    assert is_valid(meds_hw("sign --port p --secret-key sk msg -o - --precompute").out)
    assert "no key" in meds_hw("sign --port p --resident 13220 msg -o out").err


def test_a_resident_public_key(meds_hw, board):
    assert meds_hw("load --port p --public-key pk").status == 0
    assert meds_hw("verify --port p --resident 13220 pk sig").status == 1
    assert meds_hw("verify --port p --resident 13220 msg sig").status == 0


def test_what_the_board_lacks(meds_hw, board, contents):
    before = contents()
    run = meds_hw("keygen --port p --set MEDS-55604 --public-key a --secret-key b")
    assert run.status == 2
    assert "use one of its sets (MEDS-9923, MEDS-13220)" in run.err
    run = meds_hw("keygen --port p --set MEDS-13220 --public-key a --sealed")
    assert run.status == 2
    assert "built without this operation" in run.err
    assert contents() == before
