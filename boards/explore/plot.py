"""Cycles against area."""

from collections.abc import Sequence
from io import BytesIO

from matplotlib import rc_context
from matplotlib.figure import Figure

from meds_hw.boards.explore.sweep import MEASURED, PUBLISHED, Point
from meds_hw.figures import floor_cycles
from meds_hw.params import ParameterSet

_STYLES = {
    MEASURED: {"marker": "o", "color": "tab:blue", "label": "meds-hw (Yosys)"},
    PUBLISHED: {"marker": "X", "color": "tab:red", "label": "published (Vivado)"},
}
_COLUMNS = 3


def plot(points: Sequence[Point], sets: Sequence[ParameterSet]) -> bytes:
    """An SVG image with a panel for each set. The same points give the same bytes."""
    columns, rows = min(len(sets), _COLUMNS), -(-len(sets) // _COLUMNS)
    figure = Figure(figsize=(7 * columns, 4.2 * rows), layout="constrained")
    for index, params in enumerate(sets):
        axes = figure.add_subplot(rows, columns, index + 1, title=params.name)
        shown = sorted((p for p in points if p.set == params.name), key=lambda p: p.lut)
        for source, style in _STYLES.items():
            if group := [point for point in shown if point.source == source]:
                x, y = [p.lut / 1000 for p in group], [p.sign_cycles / 1000 for p in group]
                axes.scatter(x, y, **style)  # pyright: ignore[reportArgumentType]
        for point in shown:
            name = point.design.removeprefix(f"{params.name}, ").replace(params.name, "this set")
            place = (point.lut / 1000, point.sign_cycles / 1000)
            offset = {"xytext": (3, 4), "textcoords": "offset points"}
            axes.annotate(name, place, rotation=35, fontsize=8, **offset)  # pyright: ignore
        axes.axhline(floor_cycles(params) / 1000, color="grey", ls=":", label="the hash's floor")
        axes.set(xlabel="thousand LUTs", ylabel="thousand cycles to sign")
        axes.set_xlim(0, 1.3 * shown[-1].lut / 1000)
        axes.set_ylim(0, 1.35 * max(point.sign_cycles for point in shown) / 1000)
        axes.legend(loc="upper right", fontsize=8)
    image = BytesIO()
    with rc_context({"svg.hashsalt": "meds-hw", "svg.fonttype": "none"}):
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return image.getvalue()
