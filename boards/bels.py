"""The names of a die's places for cells, which nextpnr calls bels.

The flow uses the names of YosysHQ's nextpnr, such as `X33Y103/SLICE_X1Y0.A6LUT`: a tile's position,
a site's position in that tile, and the bel. openXC7's takes nearly the same names, but reports by
the vendor's name of the site, as in `SLICE_X15Y100/A6LUT`.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from meds_hw.boards.packed import JsonModule
from meds_hw.tools import ToolError

_LOWER_RAM = "/RAMB18_X0Y0.RAMB18E1"
_VARIANT = re.compile(r'("NEXTPNR_BEL": "[^"~]*)~\w+')
_BY_SITE = re.compile(r'(?:SITEWIRE/|("NEXTPNR_BEL": "))(\w+_X\d+Y\d+)/')


def for_openxc7(bel: str) -> str:
    """A tile's lower block RAM is a second use of a FIFO's site, which openXC7 marks."""
    return f"{bel}~RAMB18E1" if bel.endswith(_LOWER_RAM) else bel


def from_openxc7(routed: str, tilegrid: Path) -> str:
    """The text of a routed design, with its bels and wires named as YosysHQ's nextpnr would."""
    sites = _sites(tilegrid)
    routed = _BY_SITE.sub(lambda match: f"{match[1] or ''}{sites[match[2]]}.", routed)
    return _VARIANT.sub(r"\1", routed)


def _sites(tilegrid: Path) -> dict[str, str]:
    """Such as `X33Y103/SLICE_X1Y0` for `SLICE_X15Y100`, from X-Ray's `tilegrid.json`."""
    names = {}
    for tile in json.loads(tilegrid.read_text(encoding="utf-8")).values():
        places = {
            site: (kind, int(x), int(y))
            for site in tile["sites"]
            for kind, x, y in re.findall(r"(\w+)_X(\d+)Y(\d+)", site)
        }
        for site, (kind, x, y) in places.items():
            _, xs, ys = zip(*(place for place in places.values() if place[0] == kind), strict=True)
            position = f"X{tile['grid_x']}Y{tile['grid_y']}"
            names[site] = f"{position}/{kind}_X{x - min(xs)}Y{y - min(ys)}"
    return names


def check_pinned(routed: JsonModule, pinned: Mapping[str, str]) -> None:
    """Raise unless the routed design has each of these cells on its bel."""
    found = {name: cell["attributes"].get("NEXTPNR_BEL") for name, cell in routed["cells"].items()}
    if strays := [cell for cell, bel in pinned.items() if found.get(cell) != bel]:
        cell = strays[0]
        where = f"on {found[cell]}" if cell in found else "gone"
        raise ToolError(
            f"nextpnr did not keep {len(strays):,} of {len(pinned):,} pinned cells on their sites:"
            f" {cell} belongs on {pinned[cell]}, but is {where}"
        )
