"""Whole-state comparisons: what two runs with different secrets leave behind must be the same."""

import random

from meds_hw.gateware.storage.scrub import Lifetime
from meds_hw.protocol import Key, Opcode, Resident
from tests.schemes.examples import Example, opcode_for
from tests.schemes.lasting import without
from tests.schemes.runs import (
    FOREVER,
    LONGEST_CLEARING,
    differences,
    duration,
    open_core,
    settled_state,
    start,
)

ABORT_SHARES = 0.6, 0.97
"""How far each of two runs gets. By the second, nearly all that a command writes is written."""

PROGRESS = {"gate.control__open", "gate.control__ended"}
"""After an abort these two bits still tell whether all of the packet had come."""


def leftovers(config, opcode, params, design=None):
    """The names of all that differs between two runs, for each way in which a command can end.

    Both have the same resident key, if they need one. What a `finished` command is meant to leave
    is not compared until it has been `dropped`.
    """
    command = config.commands[opcode]
    states = {"finished": [], "dropped": [], "aborted": []}
    for number, share in enumerate(ABORT_SHARES, 1):
        example = Example(params, number, key_number=0 if command.key is Key.NEEDS else None)
        with open_core(config, design) as core:
            cycles = duration(core, example, opcode)
            states["finished"].append(settled_state(core))
            _drop_what_stays(core, command, params)
            states["dropped"].append(settled_state(core))
        with open_core(config, design) as core:
            start(core, example, opcode)
            assert core.run(int(share * (cycles - 1))) is None
            core.abort()
            states["aborted"].append(settled_state(core))

    if command.key is Key.INSTALLS or command.precomputes:
        assert differences(*states["finished"]), "the comparison is blind to what is meant to stay"
        stays = Lifetime.PRECOMPUTATION if command.precomputes else Lifetime.KEY
        states["finished"] = [without(stays, state, config) for state in states["finished"]]
    found = {ending: differences(*pair) for ending, pair in states.items()}
    found["aborted"] = [name for name in found["aborted"] if name not in PROGRESS]
    return {ending: names for ending, names in found.items() if names}


def _drop_what_stays(core, command, params):
    """In the way that scrubs the least."""
    if command.precomputes:
        core.abort()
    elif command.key_kind is Resident.SEALED:
        core.pulse("wipe")
    elif command.key is Key.INSTALLS:
        Example(params, 0).run(core, Opcode.LOAD_PUBLIC_KEY)


def use_every_block(core, example):
    """Run each operation, and stop in the middle of one with a secret key resident."""
    scheme = example.scheme
    last = opcode_for(scheme, Key.NEEDS, Resident.SECRET)
    cycles = duration(core, example, last)
    core.pulse("wipe")  # so that it derives the same seed again, and takes as long
    for opcode, command in scheme.commands.items():
        if command.features and command.key is Key.DISPLACES:
            assert example.agrees(core, opcode, raw_seed=command.accepts_raw_seed)
    start(core, example, last)
    assert core.run(int(cycles * random.Random(example.number).uniform(0.3, 0.9))) is None


def around_a_wipe(config, examples, how):
    """The names of all that differs between two well-used cores, before a wipe and after it."""
    used, wiped = [], []
    for example in examples:
        with open_core(config) as core:
            use_every_block(core, example)
            used.append(core.state())
            if how == "command":
                assert core.run(FOREVER)
                assert example.run(core, Opcode.WIPE).cycles <= LONGEST_CLEARING
            else:
                core.pulse(how)
            wiped.append(settled_state(core))
    return differences(*used), differences(*wiped)
