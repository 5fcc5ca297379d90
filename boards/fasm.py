"""The DSP settings that some builds of nextpnr leave out of their FASM.

Eight mode pins of a DSP have no wire to the fabric, only a tie to 0 or 1 in its tile. Without the
tie the DSP multiplies by zero, and no simulation shows it. So the flow states these settings from
the netlist, as Vivado writes them. One that is there already is kept, and one that contradicts
nextpnr's stops the build.
"""

from collections.abc import Iterator, Mapping

from meds_hw.boards.die import Site
from meds_hw.boards.netlist import DSP, RAM, Cell

TIED_PINS = (*(("INMODE", bit) for bit in range(5)), ("ALUMODE", 2), ("ALUMODE", 3), ("OPMODE", 6))


def complete(fasm: str, sites: Mapping[Cell, Site]) -> str:
    """Add what is missing, having checked that each DSP and RAM is configured on its site."""
    present = set(fasm.split())
    for cell, site in sites.items():
        used = {
            RAM: f"{site.tile}.RAMB18_Y{site.half}.IN_USE",
            DSP: f"{site.tile}.DSP48.DSP_{site.half}.ZIS_CLK_INVERTED",
        }
        if used[cell.type] not in present:
            raise RuntimeError(f"nextpnr did not configure {cell.name} on its site in {site.tile}")
    wanted = [line for item in sites.items() if item[0].type == DSP for line in _settings(*item)]
    for line in wanted:
        if "_GND_" in line or "_VCC_" in line:
            rails = ("_GND_", "_VCC_") if "_GND_" in line else ("_VCC_", "_GND_")
            if line.replace(*rails) in present:
                raise RuntimeError(f"nextpnr tied a DSP's pin to the wrong level: expected {line}")
    return "\n".join([fasm, *(line for line in wanted if line not in present), ""])


def _settings(dsp: Cell, site: Site) -> Iterator[str]:
    side, name = site.tile[4], f"DSP_{site.half}"
    for bus, bit in TIED_PINS:
        rail = "VCC" if dsp.inputs[bus][bit] == "1" else "GND"
        yield f"{site.tile}.{name}_{bus}{bit}.DSP_{rail}_{side}"
        yield f"{site.tile}.DSP48.{name}.ZIS_{bus}_INVERTED[{bit}]"
    for bus in "AB":
        if (dsp.number(f"{bus}REG"), dsp.number(f"{bus}CASCREG")) != (2, 1):
            yield f"{site.tile}.DSP48.{name}.Z{bus}REG_2_{bus}CASCREG_1"
