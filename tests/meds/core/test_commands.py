"""Malformed commands get an error status, and leave the core usable."""

import random

import pytest

from meds_hw import model, protocol
from meds_hw.host.packets import parse_word
from meds_hw.layout import command_parts
from meds_hw.protocol import HEADER, STATUS_WORD, Opcode, PacketField, Status
from tests.meds.cores import COMMANDS, LEAST, SMALL_SETS, TINY, Example

EXAMPLE = Example(LEAST, 0)


def header(**fields):
    return protocol.to_word(HEADER, **fields).to_bytes(8, "little")


def status_of(response):
    return Status(parse_word(STATUS_WORD, response[-8:])["status"])


def refusal(core, command):
    """The status, which must be all of the response."""
    response = core.exchange([command])
    assert len(response) == 8
    return status_of(response)


def test_info(device):
    assert device.info().sets == SMALL_SETS


def test_the_cycle_count_runs_from_header_to_status(device, core):
    core.wait_idle()
    before = core.cycles
    cycles = device.verify(EXAMPLE.public_key, EXAMPLE.message, EXAMPLE.signature).cycles
    assert cycles == core.cycles - before


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (bytes(8), Status.BAD_COMMAND),
        (b"\xff" * 800, Status.BAD_COMMAND),
        (header(opcode=Opcode.INFO, reserved=1 << 21), Status.BAD_COMMAND),
        (EXAMPLE.command(Opcode.KEYGEN, raw_seed=True), Status.BAD_COMMAND),
        (EXAMPLE.command(Opcode.LOAD_PUBLIC_KEY, transient=True), Status.BAD_COMMAND),
        (header(opcode=Opcode.KEYGEN, set=13220) + bytes(32), Status.UNSUPPORTED_SET),
        (EXAMPLE.command(Opcode.SIGN)[:-1] + b"\x08", Status.BAD_LENGTH),
        (EXAMPLE.command(Opcode.VERIFY)[:-1] + b"\x80", Status.BAD_LENGTH),
    ],
    ids=["zeros", "ones", "reserved", "raw-seed", "transient", "set", "tail-8", "tail-128"],
)
def test_refusal(device, core, command, status):
    assert refusal(core, command) is status
    assert EXAMPLE.signs_correctly(device)


@pytest.mark.parametrize("opcode", COMMANDS, ids=lambda opcode: opcode.name)
def test_wrong_length(device, core, opcode):
    example = Example(LEAST, 1)
    example.message = b""
    command = example.command(opcode)
    cuts = {8, 16, len(command) // 16 * 8, len(command) - 8} if len(command) > 8 else set()
    wrong = [command[:cut] for cut in sorted(cuts) if 0 < cut < len(command)]
    if PacketField.MESSAGE not in COMMANDS[opcode].takes:
        wrong += [command + bytes(8), command + bytes(800)]
    for attempt in wrong:
        example.prepare(device, opcode)
        assert refusal(core, attempt) is Status.BAD_LENGTH, len(attempt)
    assert EXAMPLE.signs_correctly(device)


def test_unused_bytes_of_the_tail_are_ignored(core):
    example = Example(LEAST, 2)
    example.message = b"abc"
    command = example.command(Opcode.VERIFY)
    assert status_of(core.exchange([command[:-5] + b"junk\x03"])) is Status.OK


def test_commands_may_be_queued_back_to_back(core):
    example = Example(TINY, 3)
    opcodes = [Opcode.LOAD_PUBLIC_KEY, Opcode.VERIFY_RESIDENT, Opcode.INFO, Opcode.VERIFY]
    for opcode in opcodes:
        core.send(example.command(opcode))
    assert [status_of(core.run(100_000)) for _ in opcodes] == [Status.OK] * len(opcodes)


def test_an_all_zero_signature_is_invalid(device):
    zeros = bytes(TINY.signature_bytes)
    assert not device.verify(bytes(TINY.public_key_bytes), b"", zeros).valid


@pytest.mark.parametrize("count", [40, pytest.param(600, marks=pytest.mark.slow)])
def test_fuzz(device, core, count):
    """Whatever is sent gets a status, and a verification succeeds only where the model's does."""
    rng = random.Random(count)
    for _ in range(count):
        opcode = rng.choice([Opcode.VERIFY, rng.choice(list(COMMANDS))])
        command = bytearray(Example(LEAST, rng.randrange(4)).command(opcode))
        for _ in range(rng.randrange(3)):
            reach = rng.choice([8, len(command), len(command)])
            command[rng.randrange(reach)] ^= 1 << rng.randrange(8)
        if rng.random() < 0.3:
            command = command[: 8 * rng.randrange(1, len(command) // 8 + 1)]
        command += rng.randbytes(8 * rng.choice([0, 0, 0, 1, 9]))
        core.feed_entropy(rng.randbytes(32))
        status = status_of(core.exchange([bytes(command)]))
        if command[0] == Opcode.VERIFY and status in (Status.OK, Status.INVALID):
            assert (status is Status.OK) == model_verdict(bytes(command))
        if status is Status.KEY_SEALED:
            device.wipe()
    device.wipe()
    assert EXAMPLE.signs_correctly(device)


def model_verdict(command):
    parts, rest = {}, command[8:]
    for part in command_parts(Opcode.VERIFY, LEAST):
        parts[part.name], rest = rest[: part.size], rest[8 * protocol.words(part.size) :]
    signature = b"".join(parts[name] for name in LEAST.parts(PacketField.SIGNATURE))
    message = rest[: len(rest) - 8 + rest[-1]]
    return model.verify(LEAST, parts["public key"], message, signature)
