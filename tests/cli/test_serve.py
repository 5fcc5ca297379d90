"""`--port` against a whole simulated board: a core, through its UART pins."""

from pathlib import Path

import pytest

from meds_hw.protocol import VERSION
from tests.cli.running import served


@pytest.fixture(scope="module")
def port():
    with served("--scheme tinysig --core compact") as path:
        yield path


def test_info(meds_hw, port):
    facts = meds_hw(f"info --port {port} --json").json
    assert facts["version"] == VERSION and facts["clock_hz"] == 100_000_000
    assert (facts["scheme"], facts["sets"]) == ("tinysig", ["TinySig-A", "TinySig-B"])
    assert "a simulated board whose line is faster than a real one" in facts["device"]


def test_kat_runs_the_sets_that_the_board_has(meds_hw, port):
    run = meds_hw(f"kat --port {port} --json")
    assert (run.status, run.json["passed"], run.json["records"]) == (0, True, 2)
    assert "has a TinySig core, not TinyKem" in meds_hw(f"kat --port {port} --scheme tinykem").err


def test_what_the_bitstream_lacks(meds_hw, port):
    run = meds_hw(f"keygen --port {port} --set TinySig-Long --public-key a --secret-key b")
    assert run.status == 2 and "use one of its sets (TinySig-A, TinySig-B)" in run.err
    run = meds_hw(
        f"encapsulate --port {port} --public-key kem.pub --ciphertext a --shared-secret b"
    )
    assert run.status == 2 and "it holds TinySig" in run.err


def test_a_missing_port(meds_hw):
    run = meds_hw("info --port ttyUSB9")
    assert run.status == 2 and "there is no port ttyUSB9" in run.err


def test_keygen_sign_verify_and_bench(meds_hw, port):
    board = f"--port {port} --set TinySig-B"
    assert meds_hw(f"keygen {board} --public-key new.pub --secret-key new.key").status == 0
    signed = meds_hw(f"sign {board} --secret-key new.key msg -o new.sig --json")
    assert signed.status == 0 and signed.json["cycles"] > 0
    assert meds_hw(f"verify {board} --public-key new.pub msg new.sig").status == 0
    run = meds_hw(f"verify {board} --public-key new.pub pk new.sig --json")
    assert run.status == 1 and run.json["cycles"] > 0
    assert meds_hw(f"bench {board} --seeds 1").status == 0


def test_a_kems_board_whose_custom_set_the_core_file_makes_known(meds_hw):
    with served("--core mine.toml --sets mine,TinyKem-A") as port:
        run = meds_hw(f"kat --port {port} --json")
        assert (run.status, run.json["records"], run.json["against_model"]) == (0, 1, 0)
        assert b"TinyKem-A, a custom set" in meds_hw(f"info --port {port}").out

        board = f"--port {port} --core mine.toml"
        assert meds_hw(f"info {board} --json").json["sets"] == ["TinyKem-A", "mine"]
        for line in [
            "kat --set mine",
            "keygen --public-key a --secret-key b",
            "encapsulate --public-key a --ciphertext c --shared-secret sent",
            "load --secret-key b",
            "decapsulate --resident mine --ciphertext c --shared-secret received",
        ]:
            assert meds_hw(f"{line} {board}").status == 0
    assert Path("sent").read_bytes() == Path("received").read_bytes()
