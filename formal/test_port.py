"""The core's ports and its controller, around an engine that may do almost anything."""

import pytest
from amaranth import Cat, Mux, Signal
from amaranth.lib import data

from formal.bench import Bench
from formal.meds.instances import CONFIG
from formal.memories import buffered, queued
from formal.planted import planted
from formal.runner import bit_induction, prove, refute
from formal.streams import check_streams, fires, stream_rules
from meds_hw.gateware.meds.controller import SETTLE_CYCLES, Controller
from meds_hw.gateware.meds.core import Core
from meds_hw.gateware.meds.decoder import Decoder, is_command
from meds_hw.gateware.meds.engine import Engine
from meds_hw.gateware.meds.gate import Gate
from meds_hw.gateware.meds.outlet import Outlet
from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.storage.scrub import SCRUB_CYCLES
from meds_hw.protocol import HEADER, STATUS_WORD, Feature, Key, Opcode, Resident, Status


def port_bench():
    b, core = Bench(), Core(CONFIG)
    dut, m = b.add(core, hollow=[Engine, Outlet]), b.m
    inside = dut.part("controller")
    control, fields, results = inside.block.control, inside.block.fields, inside.block.results
    command, response, cancel = core.command, core.response, core.abort | core.wipe
    check_streams(b, core, unless=cancel, unused=["entropy"])
    compared = fires(results) & (control.opcode == Opcode.LOAD_SECRET_KEY)
    stream_rules(b, "fields", fields, unless=~control.run | compared)

    # The long waits may also be cut short. That only adds behaviour, and makes covers cheap.
    hurry = b.any(1)
    b.hint(hurry & (response.ready == b.past(response.valid)) & ~core.wipe)
    for state, cycles in (("clear", SCRUB_CYCLES), ("settle", SETTLE_CYCLES)):
        skips = hurry & inside.ongoing(state) & (inside["timer"] == 1) & ~cancel
        inside.force("timer", cycles - 2, when=skips)

    answering = b.since(results.valid & control.run, ~control.run) | results.valid
    finished = b.since(control.finished & control.run, ~control.run)
    with m.If(control.run):
        b.assume(
            "the engine reads before it answers", ~answering | ~fields.ready & ~control.malformed
        )
        b.assume("and finishes last", ~(finished | control.finished) | ~results.valid)

    ends = fires(response) & response.payload.last
    pending = b.since(fires(command), ends | cancel)
    begins = fires(command) & ~pending
    incomplete = b.since(fires(command), fires(command) & command.payload.last | cancel)
    header = b.latest(data.StructLayout(HEADER)(command.payload.data), begins)
    opcode, checks = header.opcode, header.opcode == Opcode.LOAD_SECRET_KEY
    b.check("one command at a time", ~fires(command) | Mux(pending, incomplete, core.idle))
    b.check("a response follows a whole command", ~response.valid | pending & ~incomplete)
    b.check("idle only with no answer owed", ~(core.idle & pending))

    inbox, outbox = (inside.part(f"gate.{name}").block.i for name in ("inbox", "outbox"))
    with m.If(control.run):
        arrives = b.past(fires(command) & pending)
        b.check("each word is queued once", (inbox.valid == arrives) & (inbox.ready | ~arrives))
        b.check("as it came", ~arrives | (inbox.payload.as_value() == b.past(command.payload)))
        b.check("the engine runs the command", pending | finished)
    with m.If(control.run & fires(results) & inside.part("gate").block.ended & ~checks):
        b.check(
            "each result is queued", fires(outbox) & (outbox.payload.as_value() == results.payload)
        )

    status = data.StructLayout(STATUS_WORD)(response.payload.data).status
    succeeds = response.valid & response.payload.last & (status == Status.OK)
    verifies = opcode.matches(Opcode.VERIFY, Opcode.VERIFY_RESIDENT)
    verified = b.since(
        control.run & control.finished & control.valid & (control.opcode == opcode), begins
    )
    b.check("valid only if the engine says so", ~(succeeds & verifies) | verified)
    b.cover("a valid signature", succeeds & verifies)
    b.cover("an invalid one", ends & (status == Status.INVALID))
    b.cover(
        "a command of the wrong length", ends & (status == Status.BAD_LENGTH) & b.since(control.run)
    )

    starts = control.run & ~b.past(control.run)
    answers = control.opcode == Opcode.SIGN_PRECOMPUTED
    unused = b.since(ends & succeeds & (opcode == Opcode.PRECOMPUTE), starts | cancel)
    scrubbed = (
        control.scrub.active
        & ~control.keep_precomputation
        & inside.ongoing("idle", "settle", "drain")
    )
    remains = b.since(control.run, scrubbed)
    with m.If(starts):
        b.check("a precomputation is used at most once", unused | ~answers)
        b.check("and is erased before any other command", remains == answers)
        b.check(
            "a raw seed comes only with its key",
            ~control.raw_seed | (control.opcode == Opcode.SIGN),
        )
        b.cover("a precomputation is used", answers)

    unmatched = ~fields.valid | (fields.payload.data != results.payload)
    damaged = b.since(control.run & fires(results) & unmatched, begins)
    with m.If(response.valid & checks):
        b.check("a key's check gives only a status", response.payload.last)
        b.check("which is OK only if every word matched", ~(succeeds & damaged))
        with m.If(status == Status.BAD_KEY):
            b.check("a refused key has been erased", ~control.keep_key & ~remains)
            b.cover("a damaged key is refused", damaged)

    installs = opcode.matches(Opcode.LOAD_SECRET_KEY, Opcode.KEYGEN_SEALED)
    needs_key = is_command(opcode, lambda c: c.key is Key.NEEDS)
    needs_secret = needs_key & is_command(opcode, lambda c: Feature.SIGN in c.features)
    accepted = ends & succeeds & installs
    transient = b.latest(header.transient, accepted)
    dropped = core.abort & Mux(accepted, header.transient, transient)
    usable = b.since(accepted, core.wipe | dropped | starts & ~needs_key)
    with m.If(starts & needs_secret):
        b.check("signs only with an accepted key, and a transient one until an abort", usable)
        b.cover("a transient key signs", transient)

    at, gate = inside.ongoing, inside.part("gate").block
    starting, owing, precomputed = inside["starting"], inside["owing"], inside["precomputed"]
    answer, timer = inside["answer"].status, inside["timer"]
    words, replies = (queued(b, inside.part(f"gate.{name}")) for name in ("inbox", "outbox"))
    words += buffered(b, inside.part("gate.buffer"))
    any_word, any_reply = (Cat(used for used, _ in queue).any() for queue in (words, replies))
    closing, committed = at("status", "commit"), at("commit") & ~any_reply
    preparing, refusing = at("settle") | at("clear") & starting, at("drain") | at("clear") & owing
    running, reporting = at("run") | closing & ~owing, closing | refusing
    between = at("idle", "decode", "begin", "info", "drain") | closing & owing
    resident = inside["resident"]
    secret = resident.matches(Resident.SECRET, Resident.TRANSIENT, Resident.SEALED)
    invariants = [
        (1, core.idle == at("idle")),
        (inside["expired"], at("clear", "settle", "decode")),
        (at("decode"), inside["expired"] == (timer == Decoder.LATENCY - 1)),
        (1, at(*inside.states()) & (inside["clearing"] == at("clear")) & ~(starting & owing)),
        (1, control.run == running),
        (1, pending == ~(at("idle") | at("clear") & ~starting & ~owing | committed)),
        (~at("clear", "settle", "decode", "info"), timer == 0),
        (at("decode"), timer < Decoder.LATENCY),
        (at("idle", "decode", "begin"), ~starting & ~owing),
        (at("settle", "run"), ~owing),
        (at("info", "drain"), owing),
        (pending | closing, (header == inside["header"]) & (incomplete == gate.open)),
        (~pending, ~incomplete),
        (closing | at("info") | pending & gate.ended, ~gate.open),
        (closing & ~owing, finished & ((answer == Status.OK) | verifies)),
        (at("run"), ~finished),
        (at("info"), opcode == Opcode.INFO),
        (~running & ~at("clear"), ~any_word & ~inbox.valid),
        (at("idle", "decode", "begin", "settle", "drain"), ~any_reply),
        (at("run") & any_reply, gate.ended & answering & ~checks),
        *((running & used & BEAT(word).last, ~gate.open) for used, word in words),
        *((used & ~at("clear"), BEAT(word).last == at("commit")) for used, word in replies),
        *((used & at("commit"), word[:8] == answer) for used, word in replies),
        (at("commit"), sum(used for used, _ in replies) <= 1),
        (reporting & verifies & (answer == Status.OK), verified),
        (precomputed | committed & ~owing & (opcode == Opcode.PRECOMPUTE), unused),
        (preparing | refusing | running, ~precomputed),
        (preparing, ~control.raw_seed | (opcode == Opcode.SIGN)),
        (preparing & answers, at("settle") & unused),
        (at("settle"), (remains & ~scrubbed) == answers),
        (between, (remains & ~scrubbed) == precomputed),
        (at("clear") & precomputed, remains),
        (preparing | at("decode", "begin"), ~damaged),
        (gate.differs & ~at("clear"), running & checks),
        (at("run") & checks & damaged, gate.differs | gate.misfit),
        (reporting & installs & (answer == Status.OK), ~owing & ~(checks & damaged)),
        (reporting & (answer == Status.BAD_KEY), owing & (resident == Resident.NONE) | ~checks),
        ((preparing | running) & ~needs_key, resident == Resident.NONE),
        (preparing | running, checks | ~header.transient),
        (preparing & needs_secret, secret),
        (secret, usable & (transient == (resident == Resident.TRANSIENT))),
        (committed & ~owing & installs, usable & (transient == header.transient)),
    ]
    b.invariants(invariants)
    return b


def test_port():
    prove(port_bench(), bit_induction(5))


def test_a_controller_that_keeps_a_precomputation_over_an_abort_fails():
    with planted(Controller, "[precomputed.eq(0), timer", "[timer"):
        refute(port_bench(), "at_most_once")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("block", "old", "new", "claim"),
    [
        (Gate, "Signal(8)", "Signal(7)", "every_word_matched"),
        (Gate, "self.ended & self.run & ~self.compare", "self.run", "only_a_status"),
        (Controller, " & ~self.abort", "", "until_an_abort"),
    ],
    ids=["a byte is not compared", "results leave", "an abort is missed"],
)
def test_a_fault_in_the_handling_of_keys_fails(block, old, new, claim):
    with planted(block, old, new):
        refute(port_bench(), claim)


def abort_bench():
    b, core = Bench(), Core(CONFIG)
    inside = b.add(core, hollow=[Engine, Outlet], any_state=True).part("controller")
    elapsed = Signal(range(SCRUB_CYCLES + 3))
    # Again the scrub may be cut short, and the clock on it is put forward as much.
    skips = b.any(1) & (elapsed == 2)
    inside.force("timer", SCRUB_CYCLES - 2, when=skips)
    b.m.d.sync += elapsed.eq(Mux(skips, SCRUB_CYCLES - 1, elapsed + (elapsed <= SCRUB_CYCLES + 1)))
    wipes = b.any(1)
    b.m.d.comb += [core.abort.eq((elapsed == 0) & ~wipes), core.wipe.eq((elapsed == 0) & wipes)]
    b.assume("from any state that has a name", core.wipe | inside.ongoing(*inside.states()))
    with b.m.If((elapsed != 0) & (elapsed <= SCRUB_CYCLES + 1)):
        b.check("idle when the scrub is over", core.idle == (elapsed == SCRUB_CYCLES + 1))
        b.check("no response", ~core.response.valid)
        b.check("no precomputation", ~inside["precomputed"])
        b.check("no transient key", inside["resident"] != Resident.TRANSIENT)
        with b.m.If(elapsed <= SCRUB_CYCLES):
            b.check("invariant: timer", inside.ongoing("clear") & (inside["timer"] == elapsed - 1))
            b.check("invariant: end", inside["expired"] == (elapsed == SCRUB_CYCLES))
            b.check("invariant: plans", inside["clearing"] & ~inside["starting"] & ~inside["owing"])
    b.cover("idle after a running command", core.idle & b.since(inside.ongoing("run")))
    return b


def test_abort_reaches_idle_from_every_state():
    prove(abort_bench(), bit_induction(3))


def test_an_abort_that_leaves_a_status_owed_fails():
    with planted(Controller, ", owing.eq(0)]", "]"):
        refute(abort_bench(), "idle_when")
