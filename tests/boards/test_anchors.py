from itertools import product

import pytest

from meds_hw.boards.anchors import anchors
from meds_hw.boards.floorplan import Site
from meds_hw.boards.netlist import DSP
from tests.boards.cells import dsp, flop, lut, netlist

HASH, XOF = "core.outlet.permutation", "core.xof.permutation"


def keccak(block, first_net):
    """Three lanes of each bit slice, each from its addend through χ and the state to θ."""
    for index, (lane, z) in enumerate(product(range(3), range(64))):
        a, b, c, d, e, f = range(first_net + 6 * index, first_net + 6 * index + 6)
        yield flop(f"{block}.addend{lane}_{z}.1", a, b)
        yield lut(f"{block}.chi{lane}_{z}.1", b, c)
        yield flop(f"{block}.state{lane}_{z}.1", c, d)
        yield lut(f"{block}.theta{lane}_{z}.1", d, e)
        yield lut(f"squeezer.pick{index}.1", d, f)


def place(tiles, feeder_row=0):
    cells = [*keccak(XOF, 10), *keccak(HASH, 5000)]
    for cell in cells:
        cell.block = cell.name.rsplit(".", 2)[0]
    feeder = {dsp("core.pass_b.unit", [], []): Site(DSP, "DSP_R", 0, feeder_row, 0)}
    return {cell.name: site for cell, site in anchors(netlist(*cells), set(tiles), feeder).items()}


@pytest.mark.parametrize("feeder_row", [10, 190])
def test_each_bit_slice_gets_a_patch_of_open_fabric(feeder_row):
    # Only the columns from 100 on have no gaps between them.
    tiles = set(product([*range(0, 100, 5), *range(100, 132, 2)], range(200)))
    sites = place(tiles, feeder_row)
    assert len(set(sites.values())) == 2 * 3 * 64 and all(".theta" in name for name in sites)
    assert all(site[:2] in tiles and site.x >= 100 for site in sites.values())
    for name, site in sites.items():
        assert ((site.y < 100) == (feeder_row < 100)) == name.startswith(HASH)
    for z in range(63):
        here, lane, following = (
            sites[f"{HASH}.theta{place}.1"] for place in (f"0_{z}", f"2_{z}", f"0_{z + 1}")
        )
        assert (lane.x, lane.y) == (here.x, here.y + 2)
        assert (abs(following.x - here.x), following.y - here.y) in [(4, 0), (0, 7)]


def test_patches_shrink_on_a_small_die_until_there_is_no_room():
    sites = place(product(range(16), range(80)))
    assert len(set(sites.values())) == 2 * 3 * 64
    with pytest.raises(ValueError, match="no room for 2 Keccak cores"):
        place(product(range(15), range(200)))


def test_a_design_without_keccak_has_no_anchors():
    assert anchors(netlist(flop("f", 3, 4)), set(), {}) == {}
