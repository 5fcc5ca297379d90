"""The registers behind the AXI4-Lite and Wishbone wrappers."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.link.bridge import CORE_PORT
from meds_hw.gateware.probes import expose
from meds_hw.protocol import STATUS_WORD
from meds_hw.registers import (
    ADDRESS_BITS,
    CONTROL_BITS,
    IDENTITY,
    REGISTER_BYTES,
    STATUS_BITS,
    Register,
)

INDEX_BITS = ADDRESS_BITS - 2
CONTROL = data.StructLayout(dict.fromkeys(CONTROL_BITS, 1))
STATUS = data.StructLayout(dict.fromkeys(STATUS_BITS, 1))


def _index(register: Register) -> int:
    return register.offset // REGISTER_BYTES


class RegisterFile(wiring.Component):
    """The registers of `meds_hw.registers`. No access waits, so a busy core never blocks a bus.

    A read gives `read.data` in the same cycle, and zero where there is nothing to read. A write is
    refused unless it has all four `lanes`, a writable register, and for a command word room. A
    refusal raises `fault` and aborts the core, so a command with a word missing is never run.

    The one buffer holds a command word until the core takes it, or until an abort or a wipe.
    """

    read: Any
    write: Any
    irq: Signal
    core: Any

    def __init__(self) -> None:
        access = {"en": Out(1), "index": Out(INDEX_BITS)}
        super().__init__(
            {
                "read": In(wiring.Signature(access | {"data": In(32)})),
                "write": In(wiring.Signature(access | {"data": Out(32), "lanes": Out(4)})),
                "irq": Out(1),
                "core": Out(CORE_PORT),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        core, command, response = self.core, self.core.command, self.core.response
        stop = core.abort | core.wipe

        fault, running = Signal(), Signal()
        status = Signal(STATUS)
        enabled = Signal(STATUS.size)
        m.d.comb += [
            status.command_ready.eq(~command.valid & ~fault & ~stop),
            status.response_valid.eq(response.valid & ~stop),
            status.response_last.eq(status.response_valid & response.payload.last),
            status.idle.eq(core.idle & ~command.valid & ~running & ~stop),
            status.fault.eq(fault),
        ]
        m.d.sync += self.irq.eq((status.as_value() & enabled).any())

        cycles = Signal(STATUS_WORD["cycles"])
        with m.If(stop | response.valid & response.payload.last):
            m.d.sync += running.eq(0)
        with m.Elif(running):
            m.d.sync += cycles.eq(cycles + 1)
        with m.Elif(command.valid & command.ready):
            m.d.sync += [running.eq(1), cycles.eq(1)]
        with m.If(core.wipe):
            m.d.sync += cycles.eq(0)

        self._write(m, status, fault, enabled)
        with m.If(stop | command.valid & command.ready):
            m.d.sync += [command.valid.eq(0), command.payload.eq(0)]

        word = Mux(status.response_valid, response.payload.data, 0)
        readable = {
            Register.IDENTITY: IDENTITY,
            Register.STATUS: status,
            Register.INTERRUPT_ENABLE: enabled,
            Register.RESPONSE_LOW: word[:32],
            Register.RESPONSE_HIGH: word[32:],
            Register.CYCLES_LOW: cycles[:32],
            Register.CYCLES_HIGH: cycles[32:],
        }
        with m.Switch(self.read.index):
            for register, value in readable.items():
                with m.Case(_index(register)):
                    m.d.comb += self.read.data.eq(value)
        moves_on = self.read.index == _index(Register.RESPONSE_HIGH)
        m.d.comb += response.ready.eq(self.read.en & moves_on & ~stop)
        expose(self, fault=fault)
        return m

    def _write(self, m: Module, status: Any, fault: Signal, enabled: Signal) -> None:
        core, write, word = self.core, self.write, self.core.command.payload

        def to(*registers: Register) -> Any:
            return write.lanes.all() & write.index.matches(*map(_index, registers))

        m.d.sync += [core.abort.eq(0), core.wipe.eq(0)]
        with m.If(write.en):
            with m.If(to(Register.CONTROL)):
                control = CONTROL(write.data[: CONTROL.size])
                m.d.sync += [core.abort.eq(control.abort), core.wipe.eq(control.wipe)]
                m.d.sync += fault.eq(fault & ~control.abort & ~control.wipe)
            with m.Elif(to(Register.INTERRUPT_ENABLE)):
                m.d.sync += enabled.eq(write.data)
            with m.Elif(to(Register.COMMAND_LOW) & status.command_ready):
                m.d.sync += word.data[:32].eq(write.data)
            with m.Elif(to(Register.COMMAND_HIGH, Register.COMMAND_LAST) & status.command_ready):
                m.d.sync += [word.data[32:].eq(write.data), word.last.eq(to(Register.COMMAND_LAST))]
                m.d.sync += core.command.valid.eq(1)
            with m.Else():
                m.d.sync += [fault.eq(1), core.abort.eq(1)]


class RegisterBridge(wiring.Component):
    """A bus's `ports` in front of a `RegisterFile`. A subclass says how the bus reaches it."""

    irq: Signal
    core: Any

    def __init__(self, ports: dict[str, Any]) -> None:
        super().__init__(ports | {"irq": Out(1), "core": Out(CORE_PORT)})

    def serve(self, m: Module, read: Any, write: Any) -> None:
        raise NotImplementedError

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.registers = registers = RegisterFile()
        wiring.connect(m, registers.core, wiring.flipped(self.core))
        m.d.comb += self.irq.eq(registers.irq)
        self.serve(m, registers.read, registers.write)
        expose(self, registers=registers)
        return m
