"""Packets, and what `Device` does with answers that no working core gives."""

import io
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meds_hw.host import Device, errors
from meds_hw.host.packets import encode_command
from meds_hw.params import TOY
from meds_hw.protocol import INFO_WORD, Feature, Opcode, PacketField, Status, to_word

PUBLIC_KEY, SECRET_KEY = bytes(TOY.public_key_bytes), bytes(TOY.secret_key_bytes)
SIGNATURE = bytes(TOY.signature_bytes)


def status_word(status, cycles=5):
    return bytes([status, 0]) + cycles.to_bytes(6, "little")


class Scripted:
    """A transport that gives the responses it was made with."""

    def __init__(self, *responses):
        self.responses, self.commands, self.aborts = list(responses), [], 0

    def exchange(self, command):
        self.commands.append(b"".join(command))
        return self.responses.pop(0)

    def abort(self):
        self.aborts += 1


def signer(*responses):
    """A device that has checked `SECRET_KEY`, with a transport that goes on to give `responses`."""
    about = to_word(INFO_WORD, version=1, features=Feature.SIGN, sets=1, checks_keys=1)
    info = about.to_bytes(8, "little") + bytes(8) + status_word(Status.OK)
    device = Device(Scripted(info, status_word(Status.OK)))
    device.load_secret_key(SECRET_KEY)
    device.transport = Scripted(*responses)
    return device


class Trickle:
    """A file that gives a few bytes at a time, and then `end`, which may be an exception."""

    def __init__(self, data, step, end=b""):
        self.file, self.step, self.end = io.BytesIO(data), step, end

    def read(self, size):
        if data := self.file.read(min(size, self.step)):
            return data
        if isinstance(self.end, BaseException):
            raise self.end
        return self.end


def test_a_command_byte_by_byte():
    fields = {PacketField.SECRET_KEY: b"k" * 1042, PacketField.SEED: b"s" * 32}
    packet = b"".join(encode_command(Opcode.SIGN, TOY, fields, b"ten bytes!", raw_seed=True))
    header = b"\x20\x01\0\0" + (3593).to_bytes(4, "little")
    assert packet == header + b"k" * 1042 + bytes(6) + b"s" * 32 + b"ten bytes!\0\0\0\0\0\x02"


@given(st.binary(max_size=40), st.integers(1, 20))
def test_a_message_is_the_same_from_any_source(message, step):
    whole, left = divmod(len(message), 8)
    expected = message[: 8 * whole] + message[8 * whole :].ljust(7, b"\0") + bytes([left])
    for source in (message, bytearray(message), memoryview(message), Trickle(message, step)):
        assert b"".join(encode_command(Opcode.SIGN_PRECOMPUTED, TOY, {}, source))[8:] == expected


def test_a_message_beyond_four_gigabytes_streams():
    class Zeros:
        left = 2**32 + 3

        def read(self, size):
            size = min(size, self.left)
            self.left -= size
            return bytes(size)

    tracemalloc.start()
    size = sum(map(len, encode_command(Opcode.SIGN_PRECOMPUTED, TOY, {}, Zeros())))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size == 8 + 2**32 + 8
    assert peak < 1_000_000


@pytest.mark.parametrize(
    ("end", "error"),
    [
        (OSError("gone"), OSError),
        (KeyboardInterrupt(), KeyboardInterrupt),
        (None, BlockingIOError),
        ("", TypeError),
    ],
)
def test_a_failing_source_aborts_the_command(end, error):
    device = signer()
    with pytest.raises(error):
        device.sign(SECRET_KEY, Trickle(bytes(100), 8, end))
    assert (device.transport.commands, device.transport.aborts) == ([], 1)


def test_bad_arguments_never_reach_the_core():
    transport = Scripted()
    with pytest.raises(TypeError, match="not str"):
        Device(transport).sign(SECRET_KEY, "text")
    with pytest.raises(ValueError, match="seed must be 32 bytes long, not 0"):
        Device(transport).sign(SECRET_KEY, b"", insecure_seed=b"")
    assert not Device(transport).verify(PUBLIC_KEY, b"", SIGNATURE + b"\0")
    assert (transport.commands, transport.aborts) == ([], 0)


def test_every_attempt_has_a_fresh_seed():
    device = signer(*[status_word(Status.BAD_LENGTH)] * 2)
    for _ in range(2):
        with pytest.raises(errors.StatusError):
            device.sign(SECRET_KEY, b"")
    first, second = device.transport.commands
    assert first[:-40] == second[:-40]
    assert first[-40:-8] != second[-40:-8]


@pytest.mark.parametrize(
    "response",
    [b"", b"\1", bytes(8), b"\xff" * 8, b"\1\1" + bytes(6), bytes(8) + status_word(Status.OK)],
)
def test_a_broken_response_is_no_verdict(response):
    with pytest.raises(errors.ProtocolError):
        Device(Scripted(response)).verify(PUBLIC_KEY, b"", SIGNATURE)


@pytest.mark.parametrize("status", [Status.OK, Status.INVALID])
def test_a_status_alone_is_no_signature(status):
    with pytest.raises(errors.ProtocolError):
        signer(status_word(status)).sign(SECRET_KEY, b"")


@given(st.lists(st.sampled_from([0, 1, 2, 0x10, 0x20, 0xFF]), max_size=24).map(bytes))
def test_only_the_status_ok_alone_means_valid(response):
    valid = False
    with suppress(errors.DeviceError):
        valid = bool(Device(Scripted(response)).verify(PUBLIC_KEY, b"", SIGNATURE))
    assert valid == (len(response) == 8 and response[:2] == b"\1\0")


@pytest.mark.parametrize("key", [{"resident": 3}, {"resident": 2, "resident_set": 1}])
def test_info_refuses_a_key_that_no_core_holds(key):
    about = to_word(INFO_WORD, version=1, sets=1, **key).to_bytes(8, "little")
    with pytest.raises(errors.ProtocolError, match="no known kind or set"):
        Device(Scripted(about + bytes(8) + status_word(Status.OK))).info()


def test_info_checks_the_version_and_keeps_custom_sets():
    sets = (3593).to_bytes(8, "little") + (77).to_bytes(8, "little") + status_word(Status.OK)
    device = Device(Scripted(b"\1\4\2\2\0\0\0\0" + sets, b"\2\4\2\2\0\0\0\0" + sets))
    assert device.info().set_names == ["toy", "a custom set with the number 77"]
    with pytest.raises(errors.ProtocolError, match="version 2"):
        device.info()
