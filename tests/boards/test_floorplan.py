import random
from itertools import pairwise

import pytest

from meds_hw.boards.fasm import complete
from meds_hw.boards.floorplan import Site, floorplan
from meds_hw.boards.netlist import DSP, RAM
from tests.boards.cells import dsp, flop, netlist, ram

SITES = [
    Site(kind, f"{tile}_X{x}Y{y}", x, y, index)
    for kind, tile, x in [(RAM, "BRAM_L", 0), (DSP, "DSP_R", 10), (DSP, "DSP_L", 90)]
    for y in range(0, 60, 5)
    for index in range(2)
]


def pipeline(length):
    """A RAM, then DSPs in a row with registers between them, listed in no order."""
    blocks = [ram("ram", [], [100, 101])]
    blocks += [
        dsp(f"d{k}", [10 * k + 102, 10 * k + 103], [10 * k + 110, 10 * k + 111])
        for k in range(length)
    ]
    flops = [flop(f"f{net}", net, net + 2) for block in blocks for net in block.driven()]
    return blocks, netlist(*random.Random(1).sample(blocks + flops, len(blocks + flops)))


def test_neighbours_in_the_netlist_become_neighbours_on_the_die():
    blocks, design = pipeline(16)
    sites = floorplan(design, SITES, seed=1)
    assert sites == floorplan(design, SITES, seed=1)
    assert len(set(sites.values())) == len(blocks)
    assert all(site.type == block.type for block, site in sites.items())
    steps = list(pairwise(sites[block] for block in blocks))
    assert sum(abs(a.x - b.x) > 10 for a, b in steps) <= 1
    assert max(abs(a.y - b.y) for a, b in steps) <= 10


def test_too_many_dsps_are_refused():
    with pytest.raises(ValueError, match="needs 2 more DSP48E1"):
        floorplan(pipeline(50)[1], SITES, seed=1)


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
        complete(FASM, PLACED | {ram("r", [], []): SITES[0]})
