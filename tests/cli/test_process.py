"""The command line as a process of its own: start-up, signals, limits and installation."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from meds_hw.cli import COMMANDS, build_parser
from meds_hw.schemes import SCHEMES_VARIABLE
from tests.cli.running import MEDS_HW

ROOT = Path(__file__).parents[2]
SIGN = [*MEDS_HW, "sign", "--secret-key", "sk", "-", "-o", "sig"]
ATTACH = "sign --secret-key sk - --attached -o msg"
OPEN = "open --public-key pk - -o msg"


@pytest.mark.parametrize("word", ["--help", "--version", "list"])
def test_a_command_that_needs_no_core_imports_nothing_slow(word):
    command = [sys.executable, "-X", "importtime", "-m", "meds_hw", word]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in run.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"amaranth", "numpy", "cryptography", "tqdm", "serial", "filelock"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_commands_help_has_an_example(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        build_parser().parse_args([command, "--help"])
    assert f"\n  meds-hw {command}" in capsys.readouterr().out


def start(command, **options):
    def hear_everything():  # A background job, such as this test run may be, starts deaf.
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, **pipes, preexec_fn=hear_everything, **options)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
@pytest.mark.parametrize("line", [ATTACH, OPEN])
def test_a_signal_in_mid_message_loses_nothing_and_leaves_nothing(contents, name, line):
    before, number = contents(), signal.Signals[name]
    with start([*MEDS_HW, *line.split()]) as process:
        # More than a pipe holds, so the command is reading.
        process.stdin.write(bytes(200_000))
        process.stdin.flush()
        assert contents() == before
        process.send_signal(number)
        _, err = process.communicate()
    if number != signal.SIGKILL:
        assert process.returncode == 130
        assert err.endswith(f"meds-hw {line.split()[0]}: interrupted\n".encode())
    assert contents() == before


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_hail_of_signals_ends_parallel_simulators_in_order(meds_hw):
    assert meds_hw("info --scheme tinysig").status == 0
    line = "kat --scheme tinysig --count 100 --jobs 2"
    with start(
        [*MEDS_HW, *line.split()], env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    ) as process:
        while len(os.listdir(f"/proc/{process.pid}/task")) < 4:  # With the bar's own thread.
            assert process.poll() is None
            time.sleep(0.01)
        for _ in range(50):
            process.send_signal(signal.SIGINT)
            time.sleep(0.002)
        _, err = process.communicate()
    assert (process.returncode, err) == (130, b"meds-hw kat: interrupted\n")


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
@pytest.mark.parametrize(("body", "status"), [("0", 0), ("1", 1), ("ctypes.CDLL(None).exit(1)", 2)])
def test_a_library_that_gives_up_for_lack_of_memory_is_no_verdict(body, status):
    resource = pytest.importorskip("resource")
    program = f"import ctypes, meds_hw.cli as cli; cli.main = lambda: {body}; exit(cli.script())"
    run = subprocess.run(
        [sys.executable, "-c", program],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )
    assert run.returncode == status


def test_a_file_that_cannot_grow_keeps_its_old_contents(meds_hw, contents):
    resource = pytest.importorskip("resource")
    assert (
        meds_hw("info --scheme tinysig").status == 0
    )  # The limit would also stop the simulator's build.
    before = contents()
    run = subprocess.run(
        SIGN,
        input=b"",
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert run.returncode == 2
    assert run.stderr == b"meds-hw sign: error: cannot write the signature to sig: File too large\n"
    assert contents() == before


def peak_kilobytes(line, source):
    """Of a command that reads the file `source` through a pipe."""
    with subprocess.Popen([*MEDS_HW, *line.split()], stdin=subprocess.PIPE) as process:
        with open(source, "rb") as file, process.stdin as pipe:
            shutil.copyfileobj(file, pipe)
        status, peak = Path(f"/proc/{process.pid}/status"), 0
        while found := re.search(r"VmHWM:\s*(\d+)", status.read_text()):  # Until it has ended.
            peak = int(found[1])
            time.sleep(0.005)
    assert process.returncode == 0 and peak
    return peak


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("megabytes", [14, pytest.param(100, marks=pytest.mark.slow)])
def test_a_long_message_streams_in_constant_memory(meds_hw, megabytes):
    def peaks(megabytes):
        Path("long").write_bytes(message := bytes(megabytes * 1_000_000))
        signing = peak_kilobytes("sign --secret-key sk - --attached -o signed", "long")
        opening = peak_kilobytes(OPEN, "signed")
        assert Path("msg").read_bytes() == message
        return signing, opening

    assert meds_hw("info --scheme tinysig").status == 0  # A build's peak would hide the difference.
    for short, long in zip(peaks(3), peaks(megabytes), strict=True):
        assert long < short + 5000


@pytest.mark.slow
@pytest.mark.skipif(
    not (shutil.which("uv") and (ROOT / ".git").exists()), reason="needs uv and a git checkout"
)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(tmp_path, monkeypatch, source):
    for variable in (SCHEMES_VARIABLE, "PYTHONPATH"):  # They lead to the checkout.
        monkeypatch.delenv(variable)

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout

    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run("git", "clone", "--quiet", ROOT, "clone")
        run("uv", "build", "clone", "--out-dir", "dist")
        shutil.rmtree(tmp_path / "clone")
        (package,) = tmp_path.glob("dist/*.whl")
    run("uv", "venv", "--python", sys.executable, "env")
    run("uv", "pip", "install", "--python", "env/bin/python", package)
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    tracked = run(
        "git", "-C", ROOT, "ls-tree", "-r", "--name-only", "HEAD", "meds_hw", "sim", "boards"
    )
    for name in tracked.decode().splitlines():
        assert (site / "meds_hw" / name.removeprefix("meds_hw/")).is_file()
    report = json.loads(run("env/bin/meds-hw", "kat", "--set", "MEDS-13220", "--json"))
    assert [row["result"] for row in report["results"]] == ["pass"] * 3
