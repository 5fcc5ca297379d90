# amaranth: UnusedElaboratable=no
"""The shell's clearing, on engines whose use of their memories is known."""

import gc

import pytest
from amaranth import Fragment
from amaranth.lib import memory

from meds_hw.config import CoreConfig
from meds_hw.gateware.shell.clearing import PAGE
from meds_hw.gateware.shell.core import Shell
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import Lifetime, share_scrub
from meds_hw.protocol import Opcode
from tests.schemes.examples import Example
from tests.schemes.leftovers import leftovers
from tests.schemes.runs import duration, open_core
from tests.tiny.kem import TINY_KEM_A, TINY_KEM_LONG
from tests.tiny.kem.cores import SMALL
from tests.tiny.kem.engine import TinyKemEngine
from tests.tiny.planted import WrongAboutAll, WrongAboutOneCommand, planted
from tests.tiny.signature import TINY_SIG_LONG

SHELL_CYCLES = 6
"""The most that the shell adds to a scrub, from the status to `idle`."""

EXTRA_WORDS = 256
"""The depth of an added memory, which is more than the engine's own have."""


def test_the_shared_test_finds_a_promise_that_is_too_small_for_one_command():
    config = CoreConfig([TINY_KEM_A, TINY_KEM_LONG])
    design = planted(WrongAboutOneCommand, config)
    found = {
        (opcode, params): left
        for opcode, command in config.commands.items()
        for params in config.sets
        if command.features and (left := leftovers(config, opcode, params, design))
    }
    everywhere = {end: ["engine.mover.command.bank0"] for end in ("finished", "dropped", "aborted")}
    assert found == {(Opcode.DECAPSULATE_RESIDENT, TINY_KEM_LONG): everywhere}


@pytest.mark.parametrize(
    ("opcode", "ending", "lifetime"),
    [
        (Opcode.KEYGEN, "finished", Lifetime.KEY),
        (Opcode.LOAD_SECRET_KEY, "dropped", Lifetime.KEY),
        (Opcode.LOAD_SECRET_KEY, "aborted", Lifetime.KEY),
        (Opcode.PRECOMPUTE, "dropped", Lifetime.PRECOMPUTATION),
        (Opcode.SIGN_PRECOMPUTED, "finished", Lifetime.PRECOMPUTATION),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_it_finds_one_about_what_outlives_a_command(opcode, ending, lifetime):
    config = CoreConfig([TINY_SIG_LONG])
    found = leftovers(config, opcode, TINY_SIG_LONG, planted(WrongAboutAll, config))
    assert f"engine.mover.{lifetime.name.lower()}.bank0" in found[ending]


@pytest.mark.parametrize(
    ("opcode", "params", "words"),
    [
        # The fresh bytes, both seeds, the text, the ciphertext and the shared secret.
        (Opcode.DECAPSULATE_RESIDENT, TINY_KEM_A, 4 + 5 + 3 + 2 + (2 + 2) + 3),
        (Opcode.DECAPSULATE_RESIDENT, TINY_KEM_LONG, 4 + 5 + 3 + 33 + (33 + 2) + 3),
        # Both keys, which go with this command.
        (Opcode.DECAPSULATE, TINY_KEM_LONG, (38 + 1) + (38 + 33)),
        # The whole of the deepest memory, whatever was used.
        (Opcode.WIPE, TINY_KEM_A, 128),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_clearing_takes_as_long_as_what_was_used(opcode, params, words):
    with open_core(SMALL) as core:
        cycles = duration(core, Example(params, 0), opcode)
        clearing = cycles if opcode is Opcode.WIPE else core.wait_idle()
    needed = words + TinyKemEngine.flush_cycles
    assert needed <= clearing < needed + PAGE + SHELL_CYCLES


def a_bare_memory(m, scrub):
    m.submodules.extra = extra = memory.Memory(shape=8, depth=EXTRA_WORDS, init=[])
    extra.write_port()


def a_ram_without_the_scrub(m, scrub):
    m.submodules.extra = Ram(8, EXTRA_WORDS, block=False)


def a_ram_with_the_scrub(m, scrub):
    m.submodules.extra = extra = Ram(8, EXTRA_WORDS, block=False)
    share_scrub(m, scrub, extra)


def a_table_that_is_only_read(m, scrub):
    m.submodules.extra = extra = memory.Memory(shape=8, depth=EXTRA_WORDS, init=[1, 2, 3, 4])
    extra.read_port()


def elaborate_with(addition):
    """Gives the length of a wipe's scrub."""

    class Extended(TinyKemEngine):
        def elaborate(self, platform):
            m = super().elaborate(platform)
            addition(m, self.scrub)
            return m

    Fragment.get(core := Shell(Extended(CoreConfig([TINY_KEM_A]))), None)
    return core.probes.scrubber.plan.whole * PAGE


@pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
@pytest.mark.parametrize("addition", [a_bare_memory, a_ram_without_the_scrub])
def test_the_shell_refuses_an_engine_with(addition):
    with pytest.raises(ValueError, match=r"no scrub would erase the memory engine\.extra"):
        elaborate_with(addition)
    gc.collect()  # The parts that were never reached warn as they go.


def test_the_shell_accepts_a_memory_that_is_scrubbed_or_never_written():
    assert elaborate_with(a_table_that_is_only_read) < EXTRA_WORDS
    assert elaborate_with(a_ram_with_the_scrub) > EXTRA_WORDS
