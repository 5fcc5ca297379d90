"""What must hold of the sources that `build --sources-only` writes, for any scheme."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

_PRIMITIVES = """
module BUFG(input I, output O); assign O = I; endmodule
module MMCME2_ADV #(parameter CLKFBOUT_MULT_F = 0.0, CLKIN1_PERIOD = 0.0, CLKOUT1_DIVIDE = 0,
    COMPENSATION = "", DIVCLK_DIVIDE = 0)
  (input CLKFBIN, CLKIN1, CLKINSEL, PWRDWN, RST, output CLKFBOUT, CLKOUT1, LOCKED);
endmodule
"""


def check_sources_for_vivado(run, scheme, hints):
    line = f"build --board arty-a7-35 --scheme {scheme} --sources-only --clock-mhz 80 --json"
    status, out, _ = run(line)
    files = json.loads(out)["files"]
    verilog, xdc, script = (Path(name).read_text() for name in files)
    assert status == 0 and "MMCME2_ADV" in verilog and "synthesised_core" not in verilog
    assert verilog.count('(* ASYNC_REG = "TRUE" *)') == 3 + 2
    assert all(f"(* {hint} " in verilog for hint in hints)
    assert "PACKAGE_PIN E3" in xdc and "-part xc7a35tcsg324-1" in script
    assert xdc.count("set_false_path -from") == 2 and xdc.count("set_false_path -to") == 5

    verilator = shutil.which("verilator") or pytest.skip("verilator is not installed")
    Path("primitives.v").write_text(_PRIMITIVES)
    lint = [verilator, "--lint-only", "--top-module", "top", files[0], "primitives.v"]
    result = subprocess.run(lint, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
