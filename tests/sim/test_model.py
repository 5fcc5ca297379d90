import re
from pathlib import Path

import pytest

from meds_hw.sim import Design, Model
from meds_hw.tools import ToolError

CELLS = """
module flop #(parameter INIT = 0) (input C, D, output reg Q = INIT);
  always @(posedge C) Q <= D;
endmodule
"""

# `chain` depends on itself as a word, though no bit of it does.
NETLIST = """
module netlist(input clk, input [99:0] wide,
               output [99:0] inverse, output [3:0] chain, output late);
  assign inverse = ~wide;
  assign chain = {chain[2:0], late} ^ wide[3:0];
  flop #(.INIT(1)) delay(.C(clk), .D(chain[3]), .Q(late));
endmodule
"""


def verilog(text, top="netlist"):
    return Design({"cells.v": CELLS, "netlist.v": text}, "read_verilog cells.v netlist.v", top)


def test_a_netlist_runs_on_its_cell_models(backend):
    model = Model(verilog(NETLIST), backend=backend)
    model["wide"] = 1 << 99 | 0b0100
    model.tick()
    assert (model["inverse"], model["late"], model["chain"]) == ((1 << 99) - 5, 1, 0b0011)
    model.tick()
    assert (model["late"], model["chain"], model.cycles) == (0, 0b1100, 2)
    with pytest.raises(ValueError, match="does not fit"):
        model["wide"] = 1 << 100


def test_the_example_in_the_manual_runs():
    page = (Path(__file__).parents[2] / "docs" / "simulation.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example, {})


def test_a_second_clock_is_refused():
    text = "module netlist(input clk, other, d, output q); flop f(other, d, q); endmodule"
    with pytest.raises(ToolError, match="one clock"):
        Model(verilog(text), backend="cxxrtl")


def test_a_design_error_shows_what_yosys_said():
    with pytest.raises(ToolError, match="absent"):
        Model(verilog(NETLIST, top="absent"), backend="cxxrtl")


def test_the_environment_picks_the_backend(monkeypatch):
    monkeypatch.setenv("MEDS_HW_SIMULATOR", "CXXRTL")
    assert Model(verilog(NETLIST)).backend == "cxxrtl"
    monkeypatch.setenv("MEDS_HW_SIMULATOR", "spice")
    with pytest.raises(ValueError, match="cxxrtl or verilator"):
        Model(verilog(NETLIST))
    monkeypatch.setenv("MEDS_HW_SIMULATOR", "verilator")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ToolError, match="not on the path"):
        Model(verilog(NETLIST))
