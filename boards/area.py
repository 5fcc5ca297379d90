"""What a netlist takes of the FPGA."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from meds_hw.boards.netlist import DSP, FLIP_FLOPS, LUT_RAMS, LUTS, RAM, Cell, Netlist


class Resources(NamedTuple):
    lut: int
    """Inverters and memory included. Two small functions that could share a LUT count as two."""
    ff: int
    dsp: int
    bram36: float

    @staticmethod
    def of(cells: Iterable[Cell]) -> "Resources":
        types = [cell.type for cell in cells]
        return Resources(
            lut=sum((kind in LUTS) + 4 * (kind in LUT_RAMS) for kind in types),
            ff=sum(kind in FLIP_FLOPS for kind in types),
            dsp=types.count(DSP),
            bram36=types.count(RAM) / 2,
        )

    def exceeds(self, limit: "Resources") -> list[str]:
        """One phrase for each resource of which this takes more than `limit` has."""
        amounts = zip(self._fields, self, limit, strict=True)
        return [f"{used:,g} {name} of {most:,g}" for name, used, most in amounts if used > most]


def area_by_block(netlist: Netlist, depth: int = 1) -> dict[str, Resources]:
    """The blocks `depth` levels down, largest first. The top's own cells are under "(top)"."""
    blocks = defaultdict(list)
    for cell in netlist.cells:
        blocks[".".join(cell.block.split(".")[:depth]) or "(top)"].append(cell)
    areas = {name: Resources.of(cells) for name, cells in blocks.items()}
    return dict(sorted(areas.items(), key=lambda item: item[1], reverse=True))
