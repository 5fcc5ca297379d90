"""Verilog that linters accept: of any design, and of a `Peripheral` with its bus's port names."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from amaranth import ClockDomain, Module, Signal, Value
from amaranth.lib.wiring import Out

from meds_hw.gateware.layers import KEEP_LAYERS
from meds_hw.rtlil import to_rtlil
from meds_hw.tools import yosys

_ENTROPY = {"payload": "tdata", "valid": "tvalid", "ready": "tready"}
# Each step is there for a linter, except the last, which helps synthesis.
_SCRIPT = f"""
proc -norom
pmuxtree
clean_zerowidth
setundef -zero
opt_expr -fine
techmap -map widths.v
opt_clean -purge
splitnets -driver w:$*
opt_clean -purge
memory_collect
attrmap -remove src -remove full_case
attrmap -modattr -remove src -remove generator -remove top
{KEEP_LAYERS}
"""


class Pin(NamedTuple):
    name: str
    signal: Any
    output: bool


class Pins:
    """The top module around a peripheral. `ports` starts with the clock and the reset."""

    def __init__(self, peripheral: Any, bus: str) -> None:
        self._module = m = Module()
        domain: Any = ClockDomain("sync")
        m.domains.sync = domain
        m.submodules.ip = peripheral
        wishbone = bus == "wishbone"
        self.clock, self.reset = ("wb_clk_i", "wb_rst_i") if wishbone else ("aclk", "aresetn")
        self.reset_level = int(wishbone)
        reset = Signal(name=self.reset)
        m.d.comb += domain.rst.eq(reset if self.reset_level else ~reset)

        self.ports = [Pin(self.clock, domain.clk, False), Pin(self.reset, reset, False)]
        for path, member, value in peripheral.signature.flatten(peripheral):
            output = member.flow == Out
            self.ports.append(Pin(_port_name(path, output), Value.cast(value), output))

    def convert(self, top: str) -> str:
        return to_verilog(self._module, top, {pin.name: pin.signal for pin in self.ports})


def to_verilog(design: Any, top: str, ports: Mapping[str, Value]) -> str:
    """The modules below `top` are named by their place in it, like `top__ip__core`."""
    text = to_rtlil(design, name=top, ports={name: (port, None) for name, port in ports.items()})
    text = re.sub(
        r"^(module| *cell) (\\\S+)",
        lambda match: f"{match[1]} {re.sub(r'[.$]', '__', match[2])}",
        text,
        flags=re.MULTILINE,
    )
    if top in ports:
        raise ValueError(f"{top!r} cannot name the top module: it is one of its ports")
    return _run_yosys(text, _SCRIPT)


def _port_name(path: tuple[str, ...], output: bool) -> str:
    match path:
        case ("wb", name):
            return f"wb_{name.partition('_')[0]}_{'o' if output else 'i'}"
        case ("entropy", name):
            return f"s_axis_entropy_{_ENTROPY[name]}"
    return "_".join(path)


def _run_yosys(text: str, script: str) -> str:
    with TemporaryDirectory(prefix="meds-hw-") as scratch:
        directory = Path(scratch)
        (directory / "top.il").write_text(text, encoding="utf-8")
        shutil.copy(Path(__file__).with_name("widths.v"), directory)
        yosys(f"read_rtlil top.il\n{script}\nwrite_verilog top.v", directory)
        _banner, modules = (directory / "top.v").read_text(encoding="utf-8").split("\n\n", 1)
        return modules


def is_keyword(name: str) -> bool:
    """Whether Verilog or SystemVerilog reserves an identifier, so that Yosys has to escape it."""
    return f"\\{name} " in _run_yosys(f"module \\{name}\nend\n", "")
