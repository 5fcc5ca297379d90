"""Cycles against area."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from meds_hw.boards.explore.sweep import PUBLISHED, Point
from meds_hw.config import PRESETS
from meds_hw.schemes.meds.figures import floor_cycles
from meds_hw.schemes.meds.sets import ParameterSet

_PRESET = "meds-hw presets (Yosys)"
_ONE_SET = "meds-hw, this set only"
_PAPER = "published (Vivado)"
_ABOVE = {"xytext": (3, 4), "rotation": 35}
_STYLES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    _PRESET: ({"marker": "o", "color": "tab:blue"}, _ABOVE),
    _ONE_SET: ({"marker": "+", "color": "black"}, {"xytext": (-6, -1), "ha": "right"}),
    _PAPER: ({"marker": "X", "color": "tab:red"}, _ABOVE),
}
"""A marker and a place for the name. A core for one set can land on a preset's very spot."""
_COLUMNS = 3


def _kind(point: Point) -> str:
    if point.source == PUBLISHED:
        return _PAPER
    return _PRESET if point.design in PRESETS else _ONE_SET


def plot(points: Sequence[Point], sets: Sequence[ParameterSet]) -> bytes:
    """An SVG image with a panel for each set. The same points give the same bytes."""
    columns, rows = min(len(sets), _COLUMNS), -(-len(sets) // _COLUMNS)
    figure = Figure(figsize=(7 * columns, 4.2 * rows), layout="constrained")
    for index, params in enumerate(sets):
        axes = figure.add_subplot(rows, columns, index + 1, title=params.name)
        shown = sorted((p for p in points if p.set == params.name), key=lambda p: p.lut)
        for kind, (marker, text) in _STYLES.items():
            places = {
                point.design: (point.lut / 1000, point.sign_cycles / 1000)
                for point in shown
                if _kind(point) == kind
            }
            if not places:
                continue
            x, y = zip(*places.values(), strict=True)
            axes.scatter(x, y, label=kind, **marker)
            for design, place in places.items():
                name = design.removeprefix(f"{params.name} only, ")
                axes.annotate(name, place, textcoords="offset points", fontsize=8, **text)
        axes.axhline(floor_cycles(params) / 1000, color="grey", ls=":", label="the hash's floor")
        axes.set(xlabel="thousand LUTs", ylabel="thousand cycles to sign")
        axes.set_xlim(0, 1.3 * shown[-1].lut / 1000)
        axes.set_ylim(0, 1.35 * max(point.sign_cycles for point in shown) / 1000)
        axes.legend(loc="upper right", fontsize=8)
    image = BytesIO()
    with rc_context({"svg.hashsalt": "meds-hw", "svg.fonttype": "none"}):
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return image.getvalue()
