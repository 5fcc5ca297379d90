"""Abort, wipe and reset, and what is left in the simulator's whole state after them."""

import random

import pytest

from meds_hw.config import presets
from meds_hw.protocol import Feature, Key, Opcode, Resident
from meds_hw.schemes import all_schemes
from tests.schemes.examples import Example
from tests.schemes.leftovers import around_a_wipe, leftovers
from tests.schemes.runs import (
    LONGEST_CLEARING,
    differences,
    duration,
    open_core,
    settled_state,
    start,
)
from tests.schemes.subjects import (
    case,
    every_command,
    every_operation_on_every_set,
    every_scheme,
    every_set,
    tiers,
)


def largest(sets):
    return max(sets, key=lambda params: params.public_key_bytes + params.secret_key_bytes)


@tiers("repeats", 1, 12)
@pytest.mark.parametrize("pin", ["abort", "wipe", "reset"])
@every_command(sample=True)
def test_an_interruption_at_any_cycle_is_followed_by_a_correct_operation(
    scheme, subject, core, opcode, pin, repeats
):
    rng, command = random.Random(f"{opcode} {pin} {repeats}"), scheme.commands[opcode]
    example = Example(rng.choice(subject.stressed), 0)
    cycles = duration(core, example, opcode)
    for _ in range(repeats):
        core.pulse("wipe")
        start(core, example, opcode)
        core.run(rng.randrange(cycles))
        core.pulse(pin)
        assert core.wait_idle() <= LONGEST_CLEARING
        if pin == "abort" and command.key is Key.NEEDS and command.key_kind is Resident.PUBLIC:
            assert example.agrees(core, opcode)
        assert Example(subject.quickest, rng.randrange(9)).works(core)


@every_operation_on_every_set()
def test_a_command_leaves_nothing_but_what_it_is_meant_to(subject, opcode, params):
    """This is what holds an engine to its promises of `using`."""
    assert leftovers(subject.core, opcode, params) == {}


@pytest.mark.slow
@every_command(lambda command: command.features and Feature.ENTROPY not in command.features)
def test_nor_does_it_on_a_standard_set(scheme, subject, opcode):
    """Here a promise is far above the slack that every scrub has."""
    assert leftovers(presets(scheme)["compact"], opcode, subject.standard) == {}


@pytest.mark.parametrize("how", ["command", "wipe", "reset"])
@every_scheme(sample=True)
def test_a_wipe_leaves_one_state_whatever_came_before(subject, how):
    first = largest(subject.core.sets)
    examples = Example(first, 1), Example(subject.other_than(first), 2)
    before, after = around_a_wipe(subject.core, examples, how)
    assert len(before) > 10
    assert after == []


@pytest.mark.parametrize(
    ("scheme", "preset"),
    [case(scheme, name, quick=False) for scheme in all_schemes() for name in ("fast", "compact")],
)
def test_a_wipe_reaches_the_end_of_a_preset_s_memories(scheme, preset):
    config = presets(scheme)[preset]
    examples = [Example(largest(config.sets), number) for number in (1, 2)]
    before, after = around_a_wipe(config, examples, "wipe")
    assert len(before) > 10
    assert after == []


def an_abort_takes_it(core, example, subject):
    example.run(core, Opcode.LOAD_SECRET_KEY, transient=True)
    if example.scheme.precomputes:
        example.run(core, Opcode.PRECOMPUTE)
    core.abort()


def a_key_of_another_set_replaces_it(core, example, subject):
    example.run(core, Opcode.LOAD_SECRET_KEY)
    Example(subject.other_than(example.params), 0).run(core, Opcode.LOAD_PUBLIC_KEY)


@pytest.mark.parametrize("event", [an_abort_takes_it, a_key_of_another_set_replaces_it])
@every_set(sample=True)
def test_nothing_is_left_of_a_secret_key_once(subject, params, event):
    states = []
    for number in (1, 2):
        with open_core(subject.core) as core:
            event(core, Example(params, number), subject)
            states.append(settled_state(core))
    assert differences(*states) == []
