import pytest

from meds_hw.boards.die import Site
from meds_hw.boards.fasm import complete
from meds_hw.boards.netlist import DSP, RAM
from tests.boards.cells import dsp, ram

PLACED = {dsp("d", [], [], AREG=2, ACASCREG=1): Site(DSP, "DSP_R_X9Y5", 0, 0, 1)}
FASM = "DSP_R_X9Y5.DSP48.DSP_1.ZIS_CLK_INVERTED\n"


def test_the_fasm_gains_each_missing_tie_once():
    done = complete(FASM, PLACED)
    lines = done.split()
    assert "DSP_R_X9Y5.DSP_1_INMODE2.DSP_VCC_R" in lines
    assert "DSP_R_X9Y5.DSP48.DSP_1.ZIS_OPMODE_INVERTED[6]" in lines
    assert sum(line.endswith("DSP_GND_R") for line in lines) == 7
    assert [line[-18:] for line in lines if "CASCREG" in line] == ["ZBREG_2_BCASCREG_1"]
    assert complete(done, PLACED).split() == lines


def test_a_wrong_tie_or_a_missing_block_stops_the_build():
    with pytest.raises(RuntimeError, match="wrong level"):
        complete(FASM + "DSP_R_X9Y5.DSP_1_INMODE1.DSP_VCC_R\n", PLACED)
    with pytest.raises(RuntimeError, match="did not configure r on its site"):
        complete(FASM, PLACED | {ram("r", [], []): Site(RAM, "BRAM_L_X6Y5", 0, 0, 0)})
