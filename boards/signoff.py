"""Whether a routed design holds its clock."""

import json
from pathlib import Path

from meds_hw.boards.netlist import Netlist
from meds_hw.boards.timing import TimedPath, Timing

_REPORTED_PATHS = 100


class TimingFailure(RuntimeError):
    """The design was routed, but would not work at its clock."""


def sign_off(netlist: Netlist, clock_hz: int, directory: Path) -> tuple[float, float]:
    """The lower of nextpnr's frequency and that with the DSPs, and the worst hold slack."""
    clocks = json.loads((directory / "report.json").read_text())["fmax"].values()
    if [round(clock["constraint"] * 1e6 / clock_hz, 2) for clock in clocks] != [1]:
        raise RuntimeError(f"nextpnr did not time one clock of {clock_hz / 1e6:g} MHz")
    timing = Timing.read(directory / "top.sdf", directory / "routed.json", netlist)
    setup, hold = timing.dsp_setup_paths(), timing.hold_paths()
    report = directory / "timing.txt"
    report.write_text(_listing("Period at a DSP", setup) + _listing("Hold slack", hold))

    mhz = min([clock["achieved"] for clock in clocks] + [1e6 / path.time for path in setup[:1]])
    if mhz * 1e6 < clock_hz:
        raise TimingFailure(
            f"setup timing fails: the design runs at {mhz:.1f} MHz, not {clock_hz / 1e6:g}."
            f" The slowest paths are in {directory / 'nextpnr.log'} and {report}."
            f" Try another --seed, or --clock-mhz {mhz * 0.95 // 5 * 5:g}."
        )
    if hold[0].time < 0:
        raise TimingFailure(
            f"hold timing fails by {-hold[0].time / 1000:.3f} ns {hold[0]}; see {report}."
            " No clock cures that: try another --seed."
        )
    return mhz, hold[0].time / 1000


def _listing(title: str, paths: list[TimedPath]) -> str:
    return "".join(
        f"{title}: {path.time / 1000:.3f} ns\n"
        + "".join(f"    {cell}/{pin}\n" for cell, pin in path.pins)
        for path in paths[:_REPORTED_PATHS]
    )
