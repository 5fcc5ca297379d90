"""Abort, wipe and reset, and what is left in the simulator's whole state after them."""

import random

import pytest

from meds_hw.config import PRESETS
from meds_hw.host.device import Device
from meds_hw.host.errors import BadKeyError
from meds_hw.params import MEDS_13220, MEDS_167717, TOY
from meds_hw.protocol import Key, Opcode
from meds_hw.sim import Simulator
from tests.meds.cores import COMMANDS, LEAST, ODD, SMALL, SMALL_SETS, TINY, Example, flipped

LIMIT = 8192
every_opcode = pytest.mark.parametrize("opcode", COMMANDS, ids=lambda opcode: opcode.name)


def start(device, example, opcode):
    example.prepare(device, opcode)
    device.transport.wait_idle()
    device.transport.send(example.command(opcode))


def duration(device, example, opcode):
    """Run a command to its end, and give the cycles up to its status."""
    start(device, example, opcode)
    before = device.transport.cycles
    assert device.transport.run(10_000_000)
    return device.transport.cycles - before


def settled_state(core):
    assert core.wait_idle() <= LIMIT
    core.run(16)
    return core.state()


def differences(first, second):
    assert first.keys() == second.keys()
    return [name for name in first if first[name] != second[name]]


def small_device():
    return Device(Simulator(SMALL, backend="cxxrtl"), SMALL_SETS)


@pytest.mark.parametrize("repeats", [1, pytest.param(12, marks=pytest.mark.slow)])
@pytest.mark.parametrize("pin", ["abort", "reset"])
@every_opcode
def test_an_interruption_at_any_cycle_is_followed_by_a_correct_operation(
    device, core, opcode, pin, repeats
):
    rng = random.Random(f"{opcode} {pin} {repeats}")
    example = Example(rng.choice([TINY, ODD]), 0)
    cycles = duration(device, example, opcode)
    for _ in range(repeats):
        core.pulse("wipe")
        start(device, example, opcode)
        core.run(rng.randrange(cycles))
        core.pulse(pin)
        assert core.wait_idle() <= LIMIT
        if pin == "abort" and opcode is Opcode.VERIFY_RESIDENT:
            assert device.verify_resident(example.params, example.message, example.signature).valid
        assert Example(LEAST, rng.randrange(9)).signs_correctly(device)


def leave_traces(device, example):
    """Use every block, and stop in mid-signature with a key resident."""
    device.keygen(example.params, insecure_seed=example.key_seed)
    assert device.verify(example.public_key, example.message, example.signature).valid
    cycles = duration(device, example, Opcode.SIGN_RESIDENT)
    start(device, example, Opcode.SIGN_RESIDENT)
    assert device.transport.run(int(cycles * random.Random(example.seed).uniform(0.3, 0.9))) is None


def check_wipe(make_device, examples, how):
    used, wiped = [], []
    for example in examples:
        device = make_device()
        leave_traces(device, example)
        used.append(device.transport.state())
        if how == "command":
            assert device.transport.run(10_000_000)
            assert device.wipe() <= LIMIT
        else:
            device.transport.pulse(how)
        wiped.append(settled_state(device.transport))
    assert len(differences(*used)) > 100
    assert differences(*wiped) == []


@pytest.mark.parametrize("how", ["command", "wipe", "reset"])
def test_a_wipe_leaves_one_state_whatever_came_before(how):
    check_wipe(small_device, [Example(TOY, 1), Example(ODD, 2)], how)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "params"), [("fast", MEDS_167717), ("compact", MEDS_13220)])
def test_a_wipe_reaches_the_end_of_a_preset_s_memories(name, params):
    def make_device():
        return Device(Simulator(PRESETS[name], backend="cxxrtl"))

    check_wipe(make_device, [Example(params, 1), Example(params, 2)], "wipe")


@pytest.mark.parametrize("aborted", [False, True], ids=["finished", "aborted"])
@pytest.mark.parametrize(
    "opcode",
    [Opcode.KEYGEN, Opcode.SIGN, Opcode.SIGN_RESIDENT, Opcode.SIGN_PRECOMPUTED],
    ids=lambda opcode: opcode.name,
)
def test_an_operation_leaves_nothing_but_the_resident_key(opcode, aborted):
    states = []
    for seed in (1, 2):
        device, example = small_device(), Example(TOY, seed)
        if COMMANDS[opcode].key is Key.NEEDS:
            example.secret_key = Example(TOY, 0).secret_key
        if aborted:
            start(device, example, opcode)
            assert device.transport.run(900 * seed) is None
            device.abort()
        else:
            duration(device, example, opcode)
        states.append(settled_state(device.transport))
    assert differences(*states) == []


def refuse_a_damaged_key(device, example):
    with pytest.raises(BadKeyError):
        device.load_secret_key(flipped(example.secret_key, 700 * example.seed))


def abort_a_check(device, example):
    start(device, example, Opcode.LOAD_SECRET_KEY)
    assert device.transport.run(12_000 - 900 * example.seed) is None
    device.abort()


def abort_with_a_transient_key(device, example):
    device.load_secret_key(example.secret_key, transient=True)
    device.precompute(example.params)
    device.abort()


@pytest.mark.parametrize("event", [refuse_a_damaged_key, abort_a_check, abort_with_a_transient_key])
def test_a_key_that_does_not_stay_leaves_nothing(event):
    states = []
    for seed in (1, 2):
        device = small_device()
        event(device, Example(TOY, seed))
        states.append(settled_state(device.transport))
    assert differences(*states) == []


def test_a_new_key_leaves_nothing_of_the_old():
    states = []
    for seed in (1, 2):
        device = small_device()
        device.load_secret_key(Example(TOY, seed).secret_key)
        device.load_public_key(Example(TINY, 0).public_key)
        states.append(settled_state(device.transport))
    assert differences(*states) == []
