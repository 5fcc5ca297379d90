"""What the engine has written is gone when its lifetime ends, and not before.

The engine here has a small memory of each lifetime, and may write anything to them within the
promise that it gave. The claims are about one freely chosen word of each, as `Ram`'s own proof
shows it to be. A scrub's pages are 4 cycles long here, and not 32, which keeps the runs short.
"""

from functools import partial
from unittest.mock import patch

import pytest
from amaranth import Cat
from amaranth.lib import data

from formal.bench import Bench
from formal.memories import ram_contract
from formal.planted import Bug
from formal.runner import pdr, prove, refute
from formal.shell.engines import DEFAULT, FreeEngine, every_scheme, is_command, whole
from meds_hw.gateware.shell import clearing
from meds_hw.gateware.shell.clearing import Scrubber, ScrubPlan
from meds_hw.gateware.shell.core import Shell
from meds_hw.gateware.shell.keys import KeyState
from meds_hw.gateware.shell.packets import PacketControl
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import Lifetime, using
from meds_hw.protocol import HEADER, Key, Resident

METHOD = pdr()
PAGE_BITS, DEPTH, FEW, FLUSH_CYCLES = 2, 16, 4, 4


def promise(config, lifetime, params, command):
    """Only some commands on the last set write more than a page, so that scrubs differ."""
    writes_much = {
        Lifetime.COMMAND: command.gives_verdict,
        Lifetime.PRECOMPUTATION: command.precomputes,
        Lifetime.KEY: command.key is Key.INSTALLS,
    }
    return DEPTH if writes_much[lifetime] and params is config.sets[-1] else FEW


def within_promise(config, lifetime, control, address):
    much = partial(promise, config, lifetime, config.sets[-1])
    writes_much = is_command(config, control.opcode, lambda command: much(command) == DEPTH)
    return (address < FEW) | writes_much & (control.select == len(config.sets) - 1)


def erasure_bench(config):
    rams = {
        lifetime: using(
            Ram(1, DEPTH, block=False, lifetime=lifetime), partial(promise, config, lifetime)
        )
        for lifetime in Lifetime
    }
    b, engine = Bench(), FreeEngine(config, rams.values(), FLUSH_CYCLES)
    core, control = Shell(engine), engine.control
    with patch.multiple(clearing, PAGE_BITS=PAGE_BITS, PAGE=1 << PAGE_BITS):
        dut = b.add(core)
    engine.set_free(b)
    gate, held = dut.gate.control, dut.keys.held
    for report in (gate.misfit, gate.differs, gate.ended, gate.open, gate.own.ready):
        b.cut(report)  # Any command may then go wrong, or take its time, at any point.
    smooth = (
        gate.own.ready & gate.ended & control.finished & ~(gate.open | gate.misfit | gate.differs)
    )
    last_set = data.StructLayout(HEADER)(core.command.payload.data).set == config.sets[-1].code
    b.hint(smooth & core.command.valid & last_set & ~core.wipe)
    b.hint(~core.abort | core.idle & b.since(control.run))

    address, word = b.constant(range(DEPTH), "address"), {}
    b.hint(address == DEPTH - 1)
    awake = Cat(b.history(control.run, 3)).any()  # Its reset comes so long after `run` falls.
    for lifetime, ram in rams.items():
        word[lifetime], _ = ram_contract(b, ram, address)
        kept = within_promise(config, lifetime, control, ram.write.addr)
        b.assume(
            "the engine writes only as it runs, within its promise", ~ram.write.en | awake & kept
        )
    scratch, precomputation, key = (word[lifetime] for lifetime in Lifetime)

    def command(test):
        return is_command(config, control.opcode, test)

    has_key = held.resident != Resident.NONE
    # A refusal's status, a wipe's and that of a damaged key come after the scrub.
    with b.m.If(core.idle | dut.packets.fsm.ongoing("drain")):
        b.check("a command's data is erased", ~scratch)
        b.check(
            "a precomputation is erased once it is not held", ~precomputation | held.precomputed
        )
        b.check("a key is erased once it is not resident", ~key | has_key)
        b.cover("a key stays", key & (address == DEPTH - 1))
    with b.m.If(control.run & ~b.past(control.run)):
        b.check("a command finds no other's data", ~scratch)
        answers = command(lambda c: c.uses_precomputation)
        b.check("nor a precomputation that it does not use", ~precomputation | answers)
        b.check("nor a key that it does not need", ~key | command(lambda c: c.key is Key.NEEDS))
    b.check("a resident key is spared", ~(has_key & engine.scrub.ends_key))
    b.check("so is a precomputation", ~(held.precomputed & engine.scrub.ends_precomputation))
    return b


@every_scheme
def test_erasure(scheme):
    prove(erasure_bench(whole(scheme)), METHOD)


BUGS = {
    "a command gets no time": (Bug(Scrubber, "m.Elif(ran)", "m.Elif(0)"), "is_erased"),
    "a precomputation's words are forgotten": (
        Bug(ScrubPlan, "if command.uses_precomputation:", "if False:"),
        "is_erased",
    ),
    "a dropped key gets no more time": (
        Bug(Scrubber, "m.Elif(dropped)", "m.Elif(0)"),
        "is_erased|nor_a",
    ),
    "an old key stays": (Bug(PacketControl, "m.Elif(self.in_the_way)", "m.Elif(0)"), "nor_a"),
    "an abort's drop goes unnoticed": (
        Bug(KeyState, "self.abort & (held.precomputed | transient)", "0"),
        "is_erased",
    ),
}


@pytest.mark.parametrize(
    "name",
    [next(iter(BUGS)), *(pytest.param(name, marks=pytest.mark.slow) for name in [*BUGS][1:])],
)
def test_a_faulty_scrub_fails(name):
    refute(partial(erasure_bench, DEFAULT), *BUGS[name], METHOD)
