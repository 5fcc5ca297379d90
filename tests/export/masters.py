"""Run by cocotb: other people's bus masters play the commands in job.json, and log the answers."""

import json
import logging
import random
from itertools import count
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout
from cocotb.utils import get_sim_time
from cocotbext import axi
from cocotbext.wishbone.driver import WBOp, WishboneMaster

from meds_hw.registers import STATUS_BITS, Register, mask

PERIOD = 10


def pauses(seed, probability):
    rng = random.Random(seed)
    return (rng.random() < probability for _ in count())


class Stream:
    def __init__(self, dut):
        self.dut = dut
        self.source = axi.AxiStreamSource(axi.AxiStreamBus.from_prefix(dut, "s_axis"), dut.aclk)
        self.sink = axi.AxiStreamSink(axi.AxiStreamBus.from_prefix(dut, "m_axis"), dut.aclk)
        dut.abort.value = dut.wipe.value = 0

    def stall(self, probability):
        for seed, end in enumerate((self.source, self.sink)):
            end.set_pause_generator(pauses(seed, probability))

    async def wait_idle(self):
        while not self.dut.idle.value:
            await RisingEdge(self.dut.idle)

    async def exchange(self, command):
        await self.source.send(command)
        return bytes((await self.sink.recv()).tdata)

    async def abort(self, command, after):
        """Abort soon after the signal `after` goes high, and give what response there is."""
        await self.source.send(command)
        await RisingEdge(getattr(self.dut, after))
        for level, cycles in ((0, 200), (1, 1), (0, 2)):
            self.dut.abort.value = level
            await ClockCycles(self.dut.aclk, cycles)
        await self.wait_idle()
        assert self.source.idle()
        return b"" if self.sink.empty() else bytes(self.sink.recv_nowait().tdata)


class Registers:
    """Sleeps on the interrupt whenever a look at STATUS says to wait."""

    async def wait(self, name):
        flag = mask(STATUS_BITS, name)
        while not (status := await self.read(Register.STATUS)) & flag:
            await self.write(Register.INTERRUPT_ENABLE, flag)
            await ClockCycles(self.clock, 2)
            if not self.dut.irq.value:
                await RisingEdge(self.dut.irq)
        return status

    async def wait_idle(self):
        await self.wait("idle")

    async def exchange(self, command):
        for at in range(0, len(command), 8):
            high, low = divmod(int.from_bytes(command[at : at + 8], "little"), 2**32)
            await self.wait("command_ready")
            await self.write(Register.COMMAND_LOW, low)
            last = at + 8 == len(command)
            await self.write(Register.COMMAND_LAST if last else Register.COMMAND_HIGH, high)
        response, status = b"", 0
        while not status & mask(STATUS_BITS, "response_last"):
            status = await self.wait("response_valid")
            for half in (Register.RESPONSE_LOW, Register.RESPONSE_HIGH):
                response += (await self.read(half)).to_bytes(4, "little")
        return response


class Lite(Registers):
    def __init__(self, dut):
        self.dut, self.clock = dut, dut.aclk
        self.master = axi.AxiLiteMaster(axi.AxiLiteBus.from_prefix(dut, "s_axi"), dut.aclk)

    def stall(self, probability):
        write, read = self.master.write_if, self.master.read_if
        channels = (
            write.aw_channel,
            write.w_channel,
            write.b_channel,
            read.ar_channel,
            read.r_channel,
        )
        for seed, channel in enumerate(channels):
            channel.set_pause_generator(pauses(seed, probability))

    async def read(self, register):
        return await self.master.read_dword(register.offset)

    async def write(self, register, value):
        await self.master.write_dword(register.offset, value)


class Wishbone(Registers):
    def __init__(self, dut):
        self.dut, self.clock = dut, dut.wb_clk_i
        names = {name: f"{name}_i" for name in ("cyc", "stb", "we", "adr", "sel")}
        names |= {"datwr": "dat_i", "datrd": "dat_o", "ack": "ack_o"}
        self.master = WishboneMaster(dut, "wb", self.clock, signals_dict=names)

    def stall(self, probability):
        self.pauses = pauses(0, probability)

    async def access(self, register, value=None):
        idle = next(cycles for cycles in count() if not next(self.pauses))
        (result,) = await self.master.send_cycle([WBOp(register.offset // 4, value, idle)])
        return int(result.datrd)

    read = write = access


@cocotb.test()
async def play(dut):
    job = json.loads(Path("job.json").read_text())
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
    wishbone = job["bus"] == "wishbone"
    clock, reset = (dut.wb_clk_i, dut.wb_rst_i) if wishbone else (dut.aclk, dut.aresetn)
    dut.s_axis_entropy_tvalid.value = dut.s_axis_entropy_tdata.value = 0
    reset.value = wishbone
    Clock(clock, PERIOD).start(start_high=False)
    await ClockCycles(clock, 2)
    master = {"axi-stream": Stream, "axi-lite": Lite, "wishbone": Wishbone}[job["bus"]](dut)
    await ClockCycles(clock, 2)
    reset.value = not wishbone

    answers = []
    for command, stall, *abort in job["commands"]:
        master.stall(stall)
        await with_timeout(master.wait_idle(), 10_000 * PERIOD)
        start = get_sim_time()
        action = master.abort if abort else master.exchange
        response = await with_timeout(action(bytes.fromhex(command), *abort), 100_000 * PERIOD)
        answers.append([response.hex(), (get_sim_time() - start) // PERIOD])
    Path("answers.json").write_text(json.dumps(answers))
