"""An abort or a wipe ends any command, in a time that is known."""

from functools import partial

from amaranth import Mux, Signal

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bit_induction, prove, refute
from formal.shell.engines import DEFAULT, FreeEngine, every_scheme, whole
from meds_hw.gateware.shell.clearing import PAGE
from meds_hw.gateware.shell.core import Shell
from meds_hw.gateware.shell.packets import PacketControl, Sequel
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB_DEPTH
from meds_hw.protocol import Resident

METHOD = bit_induction(6)
SETTLED = 5
"""The cycles after which the scrub's length no longer depends on what came before the abort."""


def abort_bench(config):
    """The engine has a memory as deep as any can be, and every register starts at any value."""
    b, engine = Bench(), FreeEngine(config, [Ram(1, SCRUB_DEPTH, block=True)])
    core = Shell(engine)
    dut = b.add(core, any_state=True)
    b.remove(dut.engine.memories[0])
    packets, scrubber, held = dut.packets, dut.scrubber, dut.keys.held
    timer, length = scrubber.timer, scrubber.pages * PAGE
    longest = scrubber.plan.whole * PAGE + 3

    # The scrub may leap to its end, and the clock on it is put forward as much. So a run in which
    # it ends is short enough to find.
    elapsed = Signal(range(longest + 2))
    leaps = b.any(1) & (elapsed == SETTLED) & ~core.idle & (length > timer)
    b.force(timer, length, when=leaps)
    b.m.d.sync += elapsed.eq(Mux(leaps, length + 1, elapsed + (elapsed <= longest)))

    wipes = b.any(1)
    b.m.d.comb += [core.abort.eq((elapsed == 0) & ~wipes), core.wipe.eq((elapsed == 0) & wipes)]
    b.assume("an abort finds the shell in a state that has a name", core.wipe | packets.fsm.legal)
    recovered = b.since(core.idle & (elapsed != 0))
    with b.m.If((elapsed != 0) & ~recovered):
        b.check("idle when the longest scrub is over", core.idle | (elapsed < longest))
        b.check("no response", ~core.response.valid)
        b.check("no precomputation", ~held.precomputed)
        b.check("no transient key", held.resident != Resident.TRANSIENT)
        done, waiting = scrubber.clearing.done, packets.fsm.ongoing("clear")
        b.invariants(
            [
                (1, (core.idle != waiting) & (scrubber.clearing.busy == waiting)),
                (waiting, (packets.sequel == Sequel.IDLE) & (timer == elapsed - 1)),
                (waiting & (elapsed >= SETTLED), scrubber.pages <= scrubber.plan.whole),
                (waiting & (elapsed >= SETTLED) & ~done, timer <= length + (length == 0) * SETTLED),
            ]
        )
    b.cover("idle after a running command", core.idle & b.since(packets.fsm.ongoing("run")))
    return b


@every_scheme
def test_abort_reaches_idle_from_every_state(scheme):
    prove(abort_bench(whole(scheme)), METHOD)


def test_an_abort_that_leaves_a_status_owed_fails():
    bug = Bug(PacketControl, "_sequel.eq(sequel)", "_sequel.eq(sequel.value or self._sequel)")
    refute(partial(abort_bench, DEFAULT), bug, "idle_when|no_response", METHOD)
