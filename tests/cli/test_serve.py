"""`--port` against a whole simulated board: the real core, through its UART pins."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from meds_hw.protocol import VERSION


@contextmanager
def served(core):
    """Runs `meds-hw serve` as a user would, and ends it as `kill` does."""
    pytest.importorskip("tty")
    argv = [sys.executable, "-m", "meds_hw", "serve", "--core", core]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as server:
        try:
            path = server.stdout.readline().strip()
            assert path.startswith("/dev/")
            yield path
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0 and not Path(path).exists()


@pytest.fixture(scope="module")
def port():
    with served("compact") as path:
        yield path


def test_info(meds_hw, port):
    facts = meds_hw(f"info --port {port} --json").json
    assert facts["version"] == VERSION and facts["clock_hz"] == 100_000_000
    assert facts["sets"] == ["MEDS-9923", "MEDS-13220"]
    assert "a simulated board whose line is faster than a real one" in facts["device"]


def test_a_whole_kat_record_on_compact(meds_hw, port):
    run = meds_hw(f"kat --port {port} --set MEDS-13220 --json")
    assert (run.status, run.json["passed"], run.json["records"]) == (0, True, 1)


def test_a_set_that_the_bitstream_lacks(meds_hw, port):
    run = meds_hw(f"keygen --port {port} --set MEDS-41711 --public-key a --secret-key b")
    assert run.status == 2 and "use one of its sets (MEDS-9923, MEDS-13220)" in run.err


def test_a_missing_port(meds_hw):
    run = meds_hw("info --port ttyUSB9")
    assert run.status == 2 and "there is no port ttyUSB9" in run.err


@pytest.mark.slow
def test_keygen_sign_verify_and_bench(meds_hw, port):
    keys = "--public-key new.pub --secret-key new.key"
    assert meds_hw(f"keygen --port {port} --set MEDS-13220 {keys}").status == 0
    signed = meds_hw(f"sign --port {port} --secret-key new.key msg -o new.sig --json")
    assert signed.status == 0 and signed.json["cycles"] > 0
    assert meds_hw(f"verify --port {port} --public-key new.pub msg new.sig").status == 0
    assert meds_hw(f"verify --port {port} --public-key new.pub msg sig").status == 1
    assert meds_hw(f"bench --port {port} --set MEDS-13220 --seeds 1").status == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("core", "name", "count"), [("compact", "MEDS-9923", 1), ("fast", "MEDS-13220", 2)]
)
def test_more_kat_records(meds_hw, core, name, count):
    with served(core) as port:
        run = meds_hw(f"kat --port {port} --set {name} --count {count} --json")
    assert (run.status, run.json["passed"], run.json["records"]) == (0, True, count)
