"""Resident, transient and sealed keys."""

from meds_hw import model
from meds_hw.protocol import Feature, Key, Opcode, Resident, Status
from tests.schemes.examples import Example, opcode_for
from tests.schemes.runs import NOTHING, holds, refusal, run_part
from tests.schemes.subjects import every_command, every_scheme


def uses_secret_key(scheme):
    return opcode_for(scheme, Key.NEEDS, Resident.SECRET)


@every_command(lambda command: command.key is Key.NEEDS)
def test_the_key_must_be_there_and_of_the_right_kind_and_set(
    scheme, subject, device, core, example, opcode
):
    command, kind = example.command(opcode), scheme.commands[opcode].key_kind
    assert refusal(core, command) is Status.NO_KEY

    other_kind = Resident.PUBLIC if kind is Resident.SECRET else Resident.SECRET
    example.run(core, opcode_for(scheme, Key.INSTALLS, other_kind))
    assert holds(device) == (other_kind, example.params.name)
    assert refusal(core, command) is Status.NO_KEY

    example.run(core, opcode_for(scheme, Key.INSTALLS, kind))
    other_set = Example(subject.other_than(example.params), 0)
    assert refusal(core, other_set.command(opcode)) is Status.WRONG_SET
    if scheme.commands[opcode].uses_precomputation:
        example.run(core, Opcode.PRECOMPUTE)
    assert example.agrees(core, opcode)

    assert example.works(core)
    assert refusal(core, command) is Status.NO_KEY


@every_command(lambda command: command.key is Key.NEEDS, sample=True)
def test_a_resident_key_outlives_an_abort_and_a_refusal(scheme, core, example, opcode):
    run_part(core, example, opcode, 0.7)
    core.abort()
    assert refusal(core, example.command(opcode)[:8]) is Status.BAD_LENGTH
    later = Example(example.params, 1, key_number=0)
    if scheme.commands[opcode].uses_precomputation:
        later.run(core, Opcode.PRECOMPUTE)
    assert later.agrees(core, opcode, counter=2)


@every_scheme(sample=True)
def test_a_sealed_key_works_and_only_a_wipe_removes_it(scheme, subject, device, core):
    example = Example(subject.stressed[-1], 0)
    params, use = example.params, uses_secret_key(scheme)
    core.feed_entropy(example.entropy)
    public_key = device.keygen_sealed(params).public_key
    seed = example.entropy[: params.seed_bytes(Feature.KEYGEN, raw=False)]
    example.key_seed = model.expand_seed(params, Feature.KEYGEN, seed)
    assert public_key == example.public_key

    for opcode, command in scheme.commands.items():
        if command.features and command.key is not Key.NEEDS:
            assert refusal(core, example.command(opcode)) is Status.KEY_SEALED
    transient = example.command(Opcode.LOAD_SECRET_KEY, transient=True)
    assert refusal(core, transient) is Status.KEY_SEALED
    device.abort()
    assert holds(device) == (Resident.SEALED, params.name)
    assert example.agrees(core, use)

    device.wipe()
    assert refusal(core, example.command(use)) is Status.NO_KEY


@every_scheme()
def test_a_transient_key_lasts_until_an_abort(scheme, device, core, example):
    key, params, use = example.secret_key, example.params, uses_secret_key(scheme)
    device.load_secret_key(key, params=params, transient=True)
    assert example.agrees(core, use)
    assert holds(device) == (Resident.TRANSIENT, params.name)
    device.abort()
    assert refusal(core, example.command(use)) is Status.NO_KEY

    device.load_secret_key(key, params=params, transient=True)
    device.load_secret_key(key, params=params)
    device.abort()
    assert holds(device) == (Resident.SECRET, params.name)


@every_scheme()
def test_a_transient_key_goes_with_an_abort_in_any_cycle_around_its_status(device, core, example):
    cycles = example.run(core, Opcode.LOAD_SECRET_KEY, transient=True).cycles
    device.abort()
    for delay in range(cycles - 6, cycles + 6):
        core.wait_idle()
        core.send(example.command(Opcode.LOAD_SECRET_KEY, transient=True))
        end = core.cycles + delay
        while core.cycles < end:
            core.run(end - core.cycles)
        device.abort()
        assert holds(device) == NOTHING
