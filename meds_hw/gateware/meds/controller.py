"""The life of a command, and what the core holds between commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.config import CoreConfig
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.meds.decoder import Decoder, is_command
from meds_hw.gateware.meds.gate import Gate
from meds_hw.gateware.meds.ports import control_signature
from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.scrub import SCRUB_CYCLES, share_scrub
from meds_hw.protocol import (
    HEADER,
    INFO_WORD,
    STATUS_WORD,
    VERSION,
    Feature,
    Key,
    Opcode,
    PacketField,
    Resident,
    Status,
    to_word,
)

SETTLE_CYCLES = 32
"""How long the engine's blocks get to take in a new set's constants."""


class Controller(wiring.Component):
    """Takes a header, runs the engine or refuses, answers with a status, and clears up.

    `command`, `response`, `abort` and `idle` are the core's. `fields` gives the engine the rest of
    the command, and `results` takes the words that it answers with.

    Whatever a command leaves behind is scrubbed before the next is taken. Only two things are
    spared: the key while one is `resident`, and the hash, salt, root and attempts while
    `precomputed`. So to clear either register is to erase its data. Reset clears both, and
    an abort clears `precomputed` and a transient key.

    A command that checks its key has the engine generate that key again, and the gate compare the
    two. If they differ, the status waits until the scrub has erased both.
    """

    command: Any
    response: Any
    abort: Signal
    idle: Signal
    fields: Any
    results: Any
    control: Any

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        super().__init__(
            {
                "command": In(stream.Signature(BEAT)),
                "response": Out(stream.Signature(BEAT)),
                "abort": In(1),
                "idle": Out(1),
                "fields": Out(stream.Signature(BEAT)),
                "results": In(stream.Signature(64)),
                "control": Out(control_signature(config)),
            }
        )

    def _info(self, m: Module, resident: Signal) -> list[Any]:
        config = self._config
        about = Signal(data.StructLayout(INFO_WORD))
        fixed = to_word(
            INFO_WORD,
            version=VERSION,
            features=config.features,
            parallelism=config.parallelism,
            sets=len(config.sets),
            checks_keys=Feature.SIGN in config.features,
        )
        m.d.comb += [
            about.eq(fixed),
            about.resident.eq(resident),
            about.resident_set.eq(Mux(resident == Resident.NONE, 0, self.control.select)),
        ]
        return [about.as_value(), *(params.public_key_bytes for params in config.sets)]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        control, signs = self.control, Feature.SIGN in self._config.features
        m.submodules.gate = gate = Gate()
        m.submodules.decoder = decoder = Decoder(self._config)
        for name in ("command", "response", "fields", "results"):
            wiring.connect(m, wiring.flipped(getattr(self, name)), getattr(gate, name))

        resident, precomputed = Signal(Resident, init=Resident.NONE), Signal()
        info = self._info(m, resident)
        clearing = Signal(init=1)
        starting, owing = Signal(), Signal()  # what follows the clearing: a run, or a status
        timer, expired = Signal(range(SCRUB_CYCLES)), Signal()
        counts, recounts = Signal(), Signal()  # the wide counter's enable and its reset
        answer = Signal(data.StructLayout(STATUS_WORD))
        header = data.StructLayout(HEADER)(gate.header.data)

        def opcode(code: Opcode) -> Any:
            return delayed(m, header.opcode == code)

        def command(test: Any) -> Any:
            return delayed(m, is_command(header.opcode, test))

        asks_info, wipes = opcode(Opcode.INFO), opcode(Opcode.WIPE)
        precomputes, answers = opcode(Opcode.PRECOMPUTE), opcode(Opcode.SIGN_PRECOMPUTED)
        keeps_key = command(lambda c: c.key is Key.NEEDS)
        derives_seed = command(lambda c: Feature.SIGN in c.features and PacketField.SEED in c.takes)
        verifies = command(lambda c: c.gives_verdict)
        checks_key = command(lambda c: signs and c.checks_key)
        installs = {
            Resident.PUBLIC: opcode(Opcode.LOAD_PUBLIC_KEY),
            Resident.SECRET: checks_key & ~header.transient,
            Resident.TRANSIENT: checks_key & header.transient & ~self.abort,
            Resident.SEALED: opcode(Opcode.KEYGEN_SEALED),
        }

        share_scrub(m, control.scrub, gate)
        m.d.comb += [
            gate.clear.eq(clearing),
            gate.run.eq(control.run),
            gate.compare.eq(checks_key),
            gate.expect_header.eq(self.idle),
            decoder.header.eq(gate.header),
            decoder.resident.eq(resident),
            decoder.key_set.eq(control.select),
            decoder.precomputed.eq(precomputed),
            control.opcode.eq(header.opcode),
            control.raw_seed.eq(header.raw_seed),
            control.clear.eq(delayed(m, clearing)),
            control.scrub.active.eq(delayed(m, clearing)),
            control.scrub.address.eq(delayed(m, timer)),
            control.keep_key.eq(delayed(m, resident != Resident.NONE)),
            control.keep_precomputation.eq(delayed(m, precomputed)),
        ]
        m.d.sync += [timer.eq(0), expired.eq(0), counts.eq(0), recounts.eq(0)]
        # The header's own cycle, this register's, and the status word's way out.
        m.d.sync += answer.cycles.eq(Mux(self.idle, 2 + Gate.LATENCY, answer.cycles + 1))
        if signs:
            with m.If(recounts):
                m.d.sync += control.counter.eq(0)
            with m.Elif(counts):
                m.d.sync += control.counter.eq(control.counter + 1)

        def go(state: str) -> None:
            m.d.sync += self.idle.eq(state == "idle")
            m.next = state

        def clear(*, then: Signal | None = None) -> None:
            m.d.sync += [clearing.eq(1), control.run.eq(0), starting.eq(0), owing.eq(0)]
            if then is not None:
                m.d.sync += then.eq(1)
            go("clear")

        def refuse(status: Status) -> None:
            m.d.sync += answer.status.eq(status)
            clear(then=owing)

        def after(cycles: int) -> Any:
            with m.If(~expired):
                m.d.sync += [timer.eq(timer + 1), expired.eq(timer == cycles - 2)]
            return m.If(expired)

        @contextmanager
        def state(name: str) -> Iterator[None]:
            """A state that an abort leaves, whatever else it does."""
            with m.State(name):
                yield
                with m.If(self.abort):
                    m.d.sync += [precomputed.eq(0), timer.eq(0), expired.eq(0)]
                    with m.If(resident == Resident.TRANSIENT):
                        m.d.sync += resident.eq(Resident.NONE)
                    clear()

        with m.FSM(init="clear"):
            with state("clear"):
                with after(SCRUB_CYCLES):
                    m.d.sync += clearing.eq(0)
                    go("idle")
                    with m.If(starting):
                        go("settle")
                    with m.If(owing):
                        go("drain")

            with state("idle"):
                with m.If(self.command.valid):
                    go("decode")

            with state("decode"):
                with after(Decoder.LATENCY):
                    go("begin")

            with state("begin"):
                m.d.sync += [answer.status.eq(decoder.status), precomputed.eq(0)]
                with m.If(decoder.status != Status.OK):
                    clear(then=owing)
                with m.Elif(asks_info):
                    m.d.sync += [precomputed.eq(precomputed), owing.eq(1)]
                    go("info")
                with m.Elif(wipes):
                    m.d.sync += [resident.eq(Resident.NONE), recounts.eq(1), control.select.eq(0)]
                    clear(then=owing)
                with m.Else():
                    m.d.sync += control.select.eq(decoder.select)
                    m.d.sync += counts.eq(derives_seed & ~header.raw_seed)
                    with m.If(~keeps_key):
                        m.d.sync += resident.eq(Resident.NONE)
                    go("settle")
                    old_key = ~keeps_key & (resident != Resident.NONE)
                    with m.If(old_key | precomputed & ~answers):
                        clear(then=starting)

            with state("settle"):
                with after(SETTLE_CYCLES):
                    m.d.sync += control.run.eq(1)
                    go("run")

            with state("run"):
                with m.If(gate.misfit | control.malformed | control.finished & ~gate.ended):
                    refuse(Status.BAD_LENGTH)
                with m.Elif(control.finished & gate.differs):
                    refuse(Status.BAD_KEY)
                with m.Elif(control.finished):
                    m.d.sync += answer.status.eq(
                        Mux(verifies & ~control.valid, Status.INVALID, Status.OK)
                    )
                    go("status")

            with state("drain"):
                m.d.comb += gate.discard.eq(1)
                with m.If(~gate.open):
                    go("status")

            with state("info"):
                m.d.comb += gate.own.valid.eq(1)
                m.d.comb += gate.own.payload.data.eq(select(timer[: len(info).bit_length()], info))
                m.d.sync += timer.eq(timer + gate.own.ready)
                with m.If(gate.own.ready & (timer == len(info) - 1)):
                    m.d.sync += timer.eq(0)
                    go("status")

            with state("status"):
                m.d.comb += gate.own.valid.eq(1)
                m.d.comb += [gate.own.payload.data.eq(answer), gate.own.payload.last.eq(1)]
                with m.If(gate.own.ready):
                    go("commit")

            with state("commit"):
                with m.If(gate.own.ready & owing):
                    m.d.sync += owing.eq(0)
                    go("idle")
                with m.Elif(gate.own.ready):
                    m.d.sync += precomputed.eq(precomputes)
                    for kind, installed in installs.items():
                        with m.If(installed):
                            m.d.sync += resident.eq(kind)
                    clear()
        return m
