"""A stand-in for nextpnr, which refuses and reports what each build's source says that it does.

It places and routes nothing. A profile, which is a JSON file beside the script that starts it,
says which build it plays and how each seed goes. Paths below are in github.com/openXC7/nextpnr,
under himbaechel/uarch/xilinx.
"""

import argparse
import itertools
import json
import os
import re
import sys
import time
from pathlib import Path
from types import SimpleNamespace

_FORK = ["fasm", "xdc", "placement", "delay-matrix", "hold-fix", "hold-detour-max"]
BUILDS = {  # xilinx.cc, getUArchOptions
    "yosyshq": {"options": ["fasm", "xdc"], "python": True},
    "1.0.0": {"options": _FORK, "fork": True},
    "later": {"options": [*_FORK, "preplaced", "replicate"], "fork": True, "by_site": True},
    "oss-cad-suite": {"options": [], "python": True, "uarches": "gatemate, gowin"},
    "0.9": {"old": True},
}


def fail(message, status=125):
    print(f"ERROR: {message}")
    sys.exit(status)


def sites_of(tilegrid):
    """The tile and the vendor's site for each name like `X33Y103/SLICE_X1Y0`."""
    sites = {}
    for name, tile in json.loads(Path(tilegrid).read_text()).items():
        for kind in {site.rpartition("_")[0] for site in tile["sites"]}:
            places = {
                site: tuple(map(int, match.groups()))
                for site in tile["sites"]
                if (match := re.fullmatch(rf"{kind}_X(\d+)Y(\d+)", site))
            }
            left, bottom = map(min, zip(*places.values(), strict=True))
            for site, (x, y) in places.items():
                place = f"X{tile['grid_x']}Y{tile['grid_y']}/{kind}_X{x - left}Y{y - bottom}"
                sites[place] = SimpleNamespace(tile=name, name=site, type=tile["sites"][site])
    return sites


def by_site(module, sites):
    """Rename a routed module's bels and site wires, as xilinx.cc's postRouteArchInfo does."""

    def renamed(name, prefix=""):
        place, _, rest = name.partition(".")
        return f"{prefix}{sites[place].name}/{rest.partition('~')[0]}" if place in sites else name

    for cell in module["cells"].values():
        cell["attributes"]["NEXTPNR_BEL"] = renamed(cell["attributes"]["NEXTPNR_BEL"])
    for net in module["netnames"].values():
        if routing := net.get("attributes", {}).get("ROUTING"):
            parts = routing.split(";")
            parts[::3] = [renamed(wire, "SITEWIRE/") for wire in parts[::3]]
            net["attributes"]["ROUTING"] = ";".join(parts)


def parse(profile):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in "chipdb json sdf report write placer router".split():
        parser.add_argument(f"--{name}")
    parser.add_argument("--version", action="version", version="(Version stand-in)")
    if not profile.get("old"):
        parser.add_argument("--device")
        parser.add_argument("--list-uarch", action="store_true")
    if profile.get("python"):
        parser.add_argument("--pre-place")
    parser.add_argument("--seed")
    parser.add_argument("--timing-allow-fail", action="store_true")
    parser.add_argument("--pack-only", action="store_true")
    parser.add_argument("-o", dest="vopts", action="append", default=[])
    return parser.parse_args()


def pack(cells):
    """A carry chain is made anew, without its attributes, and gets a LUT: pack_carry.cc."""
    for name in [name for name, cell in cells.items() if cell["type"] == "CARRY4"]:
        ((select,), outputs) = (cells[name]["connections"][pin] for pin in ("S", "O"))
        made = {
            f"{name}$LUT1": ("LUT1", {"A1": [select]}, {"O6": [99]}),
            f"{name}$PACKED_CARRY4$": ("CARRY4", {"S0": [99]}, {"O0": outputs}),
        }
        del cells[name]
        for new, (kind, inputs, outputs) in made.items():
            ways = dict.fromkeys(inputs, "input") | dict.fromkeys(outputs, "output")
            body = {"parameters": {}, "attributes": {}, "port_directions": ways}
            cells[new] = {"type": kind, "connections": inputs | outputs, **body}


def pin(cells, args, options, profile, sites):
    """The bel of each pinned cell."""
    bels = {n: c["attributes"]["BEL"] for n, c in cells.items() if "BEL" in c["attributes"]}
    if bels and not profile.get("fork"):  # YosysHQ's pack_io.cc
        fail(f"Unexpected IOBUF BEL {next(iter(bels.values()))}")
    if "preplaced" in options:  # xilinx.cc, apply_preplaced and isBelLocationValid
        lines = Path(options["preplaced"]).read_bytes().decode().split("\n")
        bels |= dict(line.split("\t") for line in lines if line.partition("\t")[0] in cells)
        if cells.keys() - bels.keys():
            fail("Pre-placed: tiles closed to other cells, so the unpinned ones have no room")
    for name in profile.get("dropped", []):
        del cells[name]
    if getattr(args, "pre_place", None):
        handles = {
            name: SimpleNamespace(setAttr=lambda key, bel, name=name: bels.update({name: bel}))
            for name in cells
        }
        exec(Path(args.pre_place).read_text(), {"ctx": SimpleNamespace(cells=handles)})
    for name, bel in bels.items():
        place, _, inner = bel.partition(".")
        # gen/xilinx_gen.py marks each variant of a site but its first.
        variant = profile.get("fork") and sites[place].type == "FIFO18E1"
        if inner.endswith("~RAMB18E1") != bool(variant):
            fail(f"Assertion failure: no bel {bel} for {name}", 134)
    return bels


def play(behaviour):
    """Print a log, and never end it unless the behaviour is good."""
    print("Info: Running Static placer...")
    for step in itertools.count() if behaviour == "placer spins" else range(3):
        print(f"Info: iter={step} steplen=0.5 a=1.0 penalty=[0.1]")
    if behaviour == "crashes":
        fail("Unable to find legal placement for all cells")
    while behaviour == "placer hangs":
        time.sleep(60)
    print("Info: Running router2...")
    for index, overused in enumerate(
        itertools.cycle([7, 9]) if behaviour == "router spins" else [0]
    ):
        print(f"Info:     iter={index} wires=9 overused={overused} overuse={overused} archfail=NA")
        print("Info:           search: 3 arcs, 90 wires explored per arc, 0 unbounded retries")
        time.sleep(0.0001)


def main(home):
    profile = json.loads(home.read_text())
    args = parse(profile)
    uarches = profile.get("uarches", "xilinx")
    if args.list_uarch:
        return print(f"Info: Supported uarches: {uarches}")
    if "xilinx" not in uarches:
        fail(f"unable to load uarch for device '{args.device}'")
    options = dict(option.partition("=")[::2] for option in args.vopts)
    if "help" in options:
        return print(*(f"  --vopt {name}=<arg>  ..." for name in profile["options"]), sep="\n")
    if unknown := options.keys() - profile["options"]:  # With status 0, as in himbaechel/arch.cc.
        return print(f"Error: unrecognized --vopt option: {unknown.pop()}")
    if not (Path(args.chipdb).is_file() if args.chipdb else profile.get("has_chipdb", True)):
        fail("Unable to read chipdb")
    if not args.json:
        return None

    sites, module = sites_of(profile["tilegrid"]), json.loads(Path(args.json).read_text())
    cells = (module := module["modules"]["top"])["cells"]
    for cell in cells.values():
        cell.setdefault("attributes", {})
    pack(cells)
    if args.pack_only:
        Path(args.write).write_text(json.dumps({"modules": {"top": module}}))
        return None

    with home.with_suffix(".runs").open("a") as runs:
        print(json.dumps({"seed": int(args.seed), "pid": os.getpid(), **options}), file=runs)
    bels = pin(cells, args, options, profile, sites) | profile.get("moved", {})
    behaviour = profile.get("seeds", {}).get(args.seed)
    play(behaviour)
    if behaviour == "writes nothing":
        return None

    features = []
    for name, cell in cells.items():
        bel = cell["attributes"]["NEXTPNR_BEL"] = bels.get(name, "X0Y0/PSEUDO")
        if match := re.match(r"(.*/(RAMB18|DSP48)_X0Y(.))\.", bel):
            used = "RAMB18_Y{}.IN_USE" if match[2] == "RAMB18" else "DSP48.DSP_{}.ZIS_CLK_INVERTED"
            features.append(f"{sites[match[1]].tile}.{used.format(match[3])}")
    if profile.get("by_site"):
        by_site(module, sites)
    Path(args.write).write_text(json.dumps({"modules": {"top": module}}, indent=2))
    Path(options["fasm"]).write_text("\n".join(features))
    Path(args.sdf).touch()
    Path(args.report).write_text(json.dumps({"behaviour": behaviour}))
    return None


if __name__ == "__main__":
    main(Path(sys.argv.pop(1)))
