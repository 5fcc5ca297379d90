"""Driving a simulated core cycle by cycle, and looking at all that is in it."""

from functools import cache

import pytest

from meds_hw.config import presets
from meds_hw.host import Device
from meds_hw.host.packets import parse_word
from meds_hw.protocol import STATUS_WORD, WORD_BYTES, Resident, Status
from meds_hw.sim import Simulator

LONGEST_CLEARING = 8192
"""The most cycles that a wipe may take."""

FOREVER = 1 << 26
"""More cycles than any command takes."""

NOTHING = Resident.NONE, None
"""What a core with no key `holds`."""


def open_core(config, design=None):
    """A core that is fresh from reset. CXXRTL runs it, because that shows its whole state."""
    return Simulator(config, backend="cxxrtl", design=design)


@cache
def preset_device(scheme, preset):
    """One for all tests, so it may hold a key."""
    return Device(Simulator(presets(scheme)[preset]))


def status_of(response):
    return Status(parse_word(STATUS_WORD, response[-WORD_BYTES:])["status"])


def refusal(core, command):
    """The status, which must be all of the response."""
    response = core.exchange([command])
    assert len(response) == WORD_BYTES
    return status_of(response)


def holds(device):
    info = device.info()
    return info.resident, info.resident_set


def about(cycles):
    """An instruction takes two cycles, so a count depends on the cycle of the header by one."""
    return pytest.approx(cycles, abs=1)


def start(core, example, opcode):
    example.prepare(core, opcode)
    core.wait_idle()
    core.send(example.command(opcode))


def duration(core, example, opcode):
    """Run a command to its end, and give the cycles up to its status."""
    start(core, example, opcode)
    before = core.cycles
    assert status_of(core.run(FOREVER)) is Status.OK
    return core.cycles - before


def run_part(core, example, opcode, share):
    """Wipe the core, and leave it in mid-command, after this share of the command's cycles."""
    cycles = duration(core, example, opcode)
    core.pulse("wipe")
    start(core, example, opcode)
    assert core.run(int(share * (cycles - 1))) is None


def trace(core, command):
    """The handshakes and each stage's work in every cycle of a command and of its clearing."""
    core.wait_idle()
    with core.recording() as cycles:
        core.exchange([command])
        core.wait_idle()
    return bytes(cycles)


def trace_after_a_wipe(core, example, opcode):
    """What ran before can shift a command by a cycle, and moves the seed counter."""
    core.pulse("wipe")
    example.prepare(core, opcode)
    return trace(core, example.command(opcode))


def count_traces(core, examples, opcode):
    return len({trace_after_a_wipe(core, example, opcode) for example in examples})


def settled_state(core):
    assert core.wait_idle() <= LONGEST_CLEARING
    core.run(16)
    return core.state()


def differences(first, second):
    assert first.keys() == second.keys()
    return [name for name in first if first[name] != second[name]]
