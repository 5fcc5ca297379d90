"""A synthesised netlist as a design for the simulator.

Yosys is known to miscompile some DSP patterns, so its output has to be run, and not only its
input. The cells behave as Yosys's models say, except block RAM, of which it has none.
"""

from dataclasses import replace
from typing import Any

from amaranth import Cat, ClockDomain, ClockSignal, Module, Mux, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.boards.netlist import LUTS, RAM, Bit, Cell, Netlist
from meds_hw.rtlil import to_rtlil
from meds_hw.sim import Design

# For each port: address, enable, reset, write enables, data and parity in, data and parity out.
_PORTS = (
    ("ADDRARDADDR", "ENARDEN", "RSTRAMARSTRAM", "WEA", "DIADI", "DIPADIP", "DOADO", "DOPADOP"),
    ("ADDRBWRADDR", "ENBWREN", "RSTRAMB", "WEBWE", "DIBDI", "DIPBDIP", "DOBDO", "DOPBDOP"),
)
_DATA_BITS = 1 << 14


class BlockRam(wiring.Component):
    """A RAMB18E1 as UG473 describes it, in the modes that `memories.txt` allows."""

    clock: Signal

    def __init__(self, cell: Cell) -> None:
        self._reads = [cell.number(f"READ_WIDTH_{port}") for port in "AB"]
        self._writes = [cell.number(f"WRITE_WIDTH_{port}") for port in "AB"]
        widths = {*self._reads, *self._writes} - {0}
        modes = {cell.parameters[f"WRITE_MODE_{port}"] for port in "AB"}
        extras = [f"{name}_{port}" for name in ("INIT", "SRVAL") for port in "AB"]
        unusual = any(map(cell.number, [*extras, "DOA_REG", "DOB_REG"]))
        if len(widths) != 1 or max(widths) > 18 or modes != {"READ_FIRST"} or unusual:
            raise ValueError(f"{cell.name} is a block RAM in a mode that has no model here")
        self._parity = max(widths) // 9
        self._data = max(widths) - self._parity
        self._contents = [
            sum(cell.number(f"{name}_{row:02X}") << 256 * row for row in range(rows))
            for name, rows in (("INIT", 64), ("INITP", 8))
        ]
        flows = (In(14), In(1), In(1), In(4), In(16), In(2), Out(16), Out(2))
        pins = {pin: flow for port in _PORTS for pin, flow in zip(port, flows, strict=True)}
        super().__init__({"clock": In(1), **pins})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = ClockDomain(reset_less=True)
        m.d.comb += ClockSignal().eq(self.clock)
        depth, bytes_ = _DATA_BITS // self._data, max(self._parity, 1)
        for plane, width in enumerate(w for w in (self._data, self._parity) if w):
            bits = self._contents[plane]
            init = [bits >> width * k & (1 << width) - 1 for k in range(depth)] if bits else []
            m.submodules[f"plane{plane}"] = store = memory.Memory(
                shape=width, depth=depth, init=init
            )
            for port, reads, writes in zip(_PORTS, self._reads, self._writes, strict=True):
                address, enable, reset, strobes, *data = (getattr(self, pin) for pin in port)
                word = address[self._data.bit_length() - 1 :]
                if writes:
                    write = store.write_port(granularity=width // bytes_)
                    m.d.comb += [
                        write.addr.eq(word),
                        write.data.eq(data[plane]),
                        write.en.eq(Cat(enable & strobe for strobe in strobes[:bytes_])),
                    ]
                if reads:
                    read, cleared = store.read_port(), Signal()
                    with m.If(enable):
                        m.d.sync += cleared.eq(reset)
                    m.d.comb += [
                        read.addr.eq(word),
                        read.en.eq(enable),
                        data[2 + plane].eq(Mux(cleared, 0, read.data)),
                    ]
        return m


def _as_shift(lut: Cell) -> Cell:
    """The table shifted down by the inputs, which is quicker to simulate than multiplexers."""
    index = [lut.inputs[pin][0] for pin in sorted(lut.inputs)]
    table: list[Bit] = [str(lut.number("INIT") >> row & 1) for row in range(1 << len(index))]
    numbers = {
        "A_SIGNED": 0,
        "B_SIGNED": 0,
        "A_WIDTH": len(table),
        "B_WIDTH": len(index),
        "Y_WIDTH": 1,
    }
    parameters = {name: f"{number:032b}" for name, number in numbers.items()}
    return Cell(lut.name, "$shr", parameters, {"A": table, "B": index}, {"Y": lut.outputs["O"]}, "")


def as_design(netlist: Netlist) -> Design:
    """It has the ports of the design that was synthesised."""
    models: dict[str, str] = {}
    files: dict[str, str] = {}

    def modelled(cell: Cell) -> Cell:
        if cell.type in LUTS - {"INV"}:
            return _as_shift(cell)
        if cell.type != RAM:
            return cell
        key = repr(cell.parameters)
        if key not in models:
            name = models[key] = f"block_ram{len(models)}"
            files[f"{name}.il"] = to_rtlil(BlockRam(cell), name=name)
        clocks = [cell.inputs[pin] for pin in ("CLKARDCLK", "CLKBWRCLK")]
        inputs = {pin: cell.inputs[pin] for port in _PORTS for pin in port[:6]}
        inputs["WEA"] = [*inputs["WEA"], "0", "0"][:4]
        inputs["clock"] = next(clock for clock in clocks if isinstance(clock[0], int))
        return replace(cell, type=models[key], parameters={}, inputs=inputs)

    top = Netlist(netlist.ports, [modelled(cell) for cell in netlist.cells])
    read = ["read_verilog -defer -nowb +/xilinx/cells_sim.v", "read_json top.json"]
    read += [f"read_rtlil {name}" for name in files]
    return Design({**files, "top.json": top.to_json()}, "\n".join(read))
