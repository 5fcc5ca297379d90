"""`SerialTransport` on pseudo-terminals: a simulated board, and every way a port can fail."""

import errno
import os
import signal
import subprocess
import sys

import pytest
import serial
from serial.tools.list_ports_common import ListPortInfo

from meds_hw.host.errors import TransportError
from meds_hw.host.serial import SerialTransport
from tests.parrot import CLOCK_HZ, answer, command, parrot_board, serving, words

PATIENT = 600
"""A time-out that no load on the machine can reach."""


@pytest.fixture
def port():
    with parrot_board() as board, serving(board) as path:
        yield path


@pytest.fixture
def silent_port():
    tty = pytest.importorskip("tty")
    far, near = os.openpty()
    tty.setraw(near)
    yield os.ttyname(near)
    os.close(near)
    os.close(far)


def test_one_host_after_another(port):
    for runs in (1, 2):
        with SerialTransport(port, timeout=PATIENT) as transport:
            assert (transport.clock_hz, transport.description) == (CLOCK_HZ, f"the core on {port}")
            body = words(1500, runs)
            assert transport.exchange([command(body, think=100_000)]) == answer(body, runs)


def test_a_host_killed_in_mid_command_frees_the_port_and_runs_nothing(port):
    program = f"""
import os, signal, sys
from meds_hw.host.serial import SerialTransport

def chunks():
    yield bytes(20_000)
    os.kill(os.getpid(), signal.SIGKILL)

SerialTransport(sys.argv[1], timeout={PATIENT}).exchange(chunks())
"""
    assert subprocess.run([sys.executable, "-c", program, port]).returncode == -signal.SIGKILL
    with SerialTransport(port, timeout=PATIENT) as transport:
        assert transport.exchange([command(words(3))]) == answer(words(3), 1)


def test_a_busy_port_is_left_undisturbed(port):
    with SerialTransport(port, timeout=PATIENT) as transport:
        with pytest.raises(TransportError, match="is busy; close the terminal"):
            SerialTransport(port)
        assert transport.exchange([command(words(3))]) == answer(words(3), 1)


def test_a_missing_port(tmp_path):
    with pytest.raises(TransportError, match=r"there is no port .*ttyUSB9.*plug in the board"):
        SerialTransport(str(tmp_path / "ttyUSB9"))


def test_a_forbidden_port(silent_port, monkeypatch):
    """The refusal is staged, because file modes do not stop a test that runs as root."""

    def refuse(path, flags):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)

    with monkeypatch.context() as patch, pytest.raises(TransportError, match=r"may not.*dialout"):
        patch.setattr(os, "open", refuse)
        SerialTransport(silent_port)


def test_a_pseudo_terminal_opens_where_it_refuses_high_rates(port, monkeypatch):
    """Staged as on macOS, which has no constant for 2 Mbaud and whose call for it fails."""

    def refuse(self, baud):
        raise OSError(errno.ENOTTY, os.strerror(errno.ENOTTY))

    monkeypatch.delattr("termios.B2000000", raising=False)
    monkeypatch.setattr(serial.Serial, "BAUDRATE_CONSTANTS", {})
    monkeypatch.setattr(serial.Serial, "_set_special_baudrate", refuse)
    with pytest.raises(OSError, match="Inappropriate ioctl"):
        serial.Serial(port, 2_000_000)
    with SerialTransport(port, timeout=PATIENT) as transport:
        assert transport.exchange([command(words(3))]) == answer(words(3), 1)


@pytest.mark.parametrize(
    ("cause", "message"),
    [
        ("FileNotFoundError(2, 'Nicht gefunden', None, 2)", r"no port COM7 \(.*: COM3, COM10\)"),
        ("PermissionError(13, 'Access is denied.', None, 5)", "COM7 is busy"),
        ("OSError(22, 'The parameter is incorrect.', None, 87)", "cannot run at 2000000 baud"),
    ],
)
def test_errors_on_windows_get_advice_for_windows(monkeypatch, cause, message):
    """Staged as pyserial's serialwin32.py words them, with no `errno`."""

    def refuse(port, *_, **__):
        raise serial.SerialException(f"could not open port {port!r}: {cause}")

    ports = [ListPortInfo(name) for name in ("COM10", "COM3")]
    monkeypatch.setattr("meds_hw.host.serial.comports", lambda: ports)
    monkeypatch.setattr(serial, "Serial", refuse)
    with monkeypatch.context() as patch, pytest.raises(TransportError, match=message) as failure:
        patch.setattr(sys, "platform", "win32")
        SerialTransport("COM7")
    assert not any(word in str(failure.value) for word in ("/dev", "sudo", "serve"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows words these errors otherwise")
def test_a_file_or_a_directory_is_no_port_and_is_not_written_to(tmp_path):
    (file := tmp_path / "key").write_bytes(b"precious")
    for path in (file, tmp_path):
        with pytest.raises(TransportError, match="is not a usable serial port"):
            SerialTransport(str(path))
    assert file.read_bytes() == b"precious"


def test_a_silent_port_says_what_to_check_and_is_released(silent_port):
    with pytest.raises(TransportError, match=r"no answer on .* for 0.1 s.*--program.*--baud"):
        SerialTransport(silent_port, timeout=0.1)
    serial.Serial(silent_port, exclusive=True).close()


@pytest.mark.parametrize(("baud", "message"), [(300, "at least 9600"), (10**12, "cannot run at")])
def test_an_impossible_baud_rate(silent_port, baud, message):
    with pytest.raises(TransportError, match=message):
        SerialTransport(silent_port, baud)


def test_an_unplugged_board():
    with parrot_board() as board, serving(board) as path:
        transport = SerialTransport(path, timeout=PATIENT)
    with transport, pytest.raises(TransportError, match="the board was unplugged"):
        transport.exchange([command()])
