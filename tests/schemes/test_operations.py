"""Every command against the model: alone, in a random mix under stalls, and on other cores."""

import random
from dataclasses import replace

import pytest

from meds_hw.config import CoreConfig
from meds_hw.host import Device
from meds_hw.host.errors import BadKeyError, UnsupportedError
from meds_hw.protocol import Feature, Key, Opcode, Resident, Status
from meds_hw.schemes import all_schemes
from meds_hw.sim import Simulator
from tests.schemes.examples import Example, flipped, opcode_for, signs
from tests.schemes.runs import FOREVER, NOTHING, holds, refusal, status_of
from tests.schemes.subjects import case, every_operation_on_every_set, every_scheme, is_tiny

STALLS = 0, 0.3, 0.95


@every_operation_on_every_set()
def test_a_command_gives_what_the_model_does(scheme, core, opcode, params):
    example = Example(params, 0)
    example.prepare(core, opcode)
    assert example.expected(opcode)[0] is Status.OK
    assert example.agrees(core, opcode)
    if scheme.commands[opcode].accepts_raw_seed:
        assert example.agrees(core, opcode, raw_seed=True)
        assert example.expected(opcode, raw_seed=True) != example.expected(opcode)


@every_scheme(sample=True)
def test_info(subject, device):
    info, config = device.info(), subject.core
    assert (info.sets, info.features) == (config.sets, config.features)
    assert info.parallelism == config.parallelism
    assert holds(device) == NOTHING


@every_scheme()
def test_the_cycle_count_runs_from_header_to_status(scheme, core, example):
    core.wait_idle()
    before = core.cycles
    cycles = example.run(core, opcode_for(scheme, Key.DISPLACES, Resident.PUBLIC)).cycles
    assert cycles == core.cycles - before


@every_scheme()
def test_commands_may_be_queued_back_to_back(scheme, subject, core):
    example = Example(subject.stressed[0], 3)
    resident, stateless = (
        opcode_for(scheme, key, Resident.PUBLIC) for key in (Key.NEEDS, Key.DISPLACES)
    )
    opcodes = [Opcode.LOAD_PUBLIC_KEY, resident, Opcode.INFO, stateless]
    for opcode in opcodes:
        core.send(example.command(opcode))
    assert [status_of(core.run(FOREVER)) for _ in opcodes] == [Status.OK] * len(opcodes)


def stress(core, sets, seed, count):
    """Switch set, command and stalls each time. Half the signatures and ciphertexts are altered."""
    rng, commands, counter = random.Random(seed), core.config.commands, 0
    opcodes = [opcode for opcode, command in commands.items() if command.features]
    for _ in range(count):
        core.stall(rng.random(), rng.choice(STALLS), rng.choice(STALLS))
        opcode, example = rng.choice(opcodes), Example(rng.choice(sets), rng.getrandbits(32))
        command = commands[opcode]
        if rng.random() < 0.5:
            name = "signature" if signs(example.scheme) else "ciphertext"
            value = getattr(example, name)
            setattr(example, name, flipped(value, rng.randrange(8 * len(value))))
        raw_seed = command.accepts_raw_seed and rng.random() < 0.5
        counter += (command.derives_seed and not raw_seed) or command.uses_precomputation

        example.prepare(core, opcode)
        assert example.agrees(core, opcode, raw_seed=raw_seed, counter=counter), opcode.name
        if command.key_kind is Resident.SEALED:
            counter = 0
            example.run(core, Opcode.WIPE)
        elif rng.random() < 0.2:
            core.abort()


@every_scheme(sample=True)
def test_mixed_operations(subject, core):
    stress(core, subject.stressed, seed=0, count=40)


@pytest.mark.parametrize(
    ("scheme", "parallelism"),
    [case(scheme, each, quick=False) for scheme in all_schemes() for each in scheme.parallelisms],
)
def test_many_mixed_operations(subject, parallelism):
    core = Simulator(replace(subject.core, parallelism=parallelism))
    stress(core, subject.stressed, seed=1, count=1000)


@pytest.mark.parametrize(
    ("scheme", "operation"),
    [
        case(scheme, each, quick=is_tiny(scheme) and each in Feature.SIGN | Feature.ENCAPSULATE)
        for scheme in all_schemes()
        for each in scheme.kind.operations
    ],
)
def test_a_core_for_one_operation(scheme, subject, operation):
    turn = list(scheme.kind.operations).index(operation)
    example = Example(subject.stressed[turn % len(subject.stressed)], 0)
    config = CoreConfig([example.params], operation, min(scheme.parallelisms))
    core = Simulator(config)
    for opcode in scheme.commands.keys() - config.commands.keys():
        assert refusal(core, example.command(opcode)) is Status.UNSUPPORTED_OPERATION
    stress(core, config.sets, seed=2, count=20)

    if operation is Feature.SIGN and scheme.checks_keys:
        device = Device(core)
        with pytest.raises(UnsupportedError):
            device.keygen(example.params)
        with pytest.raises(BadKeyError):
            device.load_secret_key(flipped(example.secret_key, -1))
        assert holds(device) == NOTHING
        signed = device.sign(example.secret_key, example.message, insecure_seed=example.seed)
        assert signed.signature == example.signature
