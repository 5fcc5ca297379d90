"""The sign-off, on the files of a design that is small enough to time by hand."""

import json
from pathlib import Path

import pytest

from meds_hw.boards.die import Die
from meds_hw.boards.packed import read_module
from meds_hw.boards.timing.annotate import annotate
from meds_hw.boards.timing.signoff import TimingFailure, sign_off
from tests.boards.cells import dsp, netlist

DIE = Die([], [], {"X1Y0": (0, 0)})
CLOCK = {"a$1": 1000, "b": 1500, "d": 1100, "m": 1000}
LUT = {"X_ORIG_TYPE": "LUT1", "X_ORIG_PORT_A1": "I0"}
CELLS = {
    "g": ("BUFGCTRL", "BUFG", {}),
    "a$1": ("SLICE_FFX", "AFF", {}),
    "b": ("SLICE_FFX", "BFF", {}),
    "l": ("SLICE_LUTX", "A6LUT", LUT),
    "d": ("DSP48E1_DSP48E1", "DSP48E1", {"X_ORIG_TYPE": "DSP48E1"}),
    "m": ("SLICE_LUTX", "D6LUT", {"X_ORIG_TYPE": "RAMD32"}),
    "c": ("CARRY4", "CARRY4", {}),
}
SDF_CELLS = r"""
  (CELL (CELLTYPE "SLICE_FFX") (INSTANCE a\$1) (DELAY (ABSOLUTE
        (IOPATH CK Q (300:325:350) (300:325:350)))))
  (CELL (CELLTYPE "SLICE_FFX") (INSTANCE b) (TIMINGCHECK
      (SETUPHOLD (posedge D) (posedge CK) (100:100:100) (200:200:200))
      (SETUPHOLD (negedge D) (posedge CK) (100:100:100) (200:200:200))
      (SETUPHOLD (posedge SR) (posedge CK) (100:100:100) (0:0:0))
      (SETUPHOLD (posedge CE) (posedge CK) (90:95:100) (0:0:0))))
"""
SDF_LUT = """
  (CELL (CELLTYPE "SLICE_LUTX") (INSTANCE l) (DELAY (ABSOLUTE
        (IOPATH A2 O6 (100:112:125) (100:112:125))
        (IOPATH A1 O6 (100:112:125) (100:112:125)))))
"""
# a -> l -> d (a DSP) -> b. The LUT ignores A2, which its own output feeds.
THROUGH_DSP = [
    ("a$1/Q", "l/A1", 600),
    ("l/O6", "l/A2", 100),
    ("l/O6", "d/A3", 2000),
    ("d/P7", "b/D", 3000),
]


def route_to_reset(hexes):
    """From a's output over so many wires to b's reset."""
    switches = ["X0Y0/OUT/a$1.Q", *["X1Y0/NN6BEG0/NN6END0"] * hexes, "X0Y0/b.SRUSEDMUX_OUT/IN"]
    switches[1] = "X1Y0/NN6BEG0/OUT"
    return ";".join([*(f"X9Y9/w;{switch};1" for switch in switches), "X0Y0/a$1.Q;;1"])


@pytest.fixture
def write(tmp_path):
    def write(nets, routing="", achieved=500, constraint=100):
        pins = {name: "CK" if "FF" in CELLS[name][1] else "CLK" for name in CLOCK}
        nets = [*nets, *(("g/O", f"{name}/{pins[name]}", time) for name, time in CLOCK.items())]
        lines = [f"(INTERCONNECT {a} {b} ({t}:{t}:{t}) ({t}:{t}:{t}))" for a, b, t in nets]
        sdf = "(INSTANCE )" + "\n".join(lines).replace("$", r"\$") + SDF_CELLS
        sdf += SDF_LUT if any(sink == "l/A1" for _, sink, _ in nets) else ""
        cells = {
            name: {
                "type": kind,
                "attributes": {"NEXTPNR_BEL": f"X0Y0/{name}.{part}", **attributes},
                "connections": {},
            }
            for name, (kind, part, attributes) in CELLS.items()
        }
        for source, sink, _ in nets:
            for cell, pin in (end.split("/") for end in (source, sink)):
                cells[cell]["connections"][pin] = [source]
        names = {"net": {"bits": ["a$1/Q"], "attributes": {"ROUTING": routing}}}
        files = {
            "top.sdf": sdf,
            "routed.json": json.dumps({"modules": {"top": {"cells": cells, "netnames": names}}}),
            "report.json": json.dumps(
                {"fmax": {"clock": {"achieved": achieved, "constraint": constraint}}}
            ),
        }
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        return tmp_path

    return write


def design(**modes):
    return netlist(dsp("d", [], [], **modes))


def routed(directory):
    return read_module((directory / "routed.json").read_text())


def signed_off(directory):
    return sign_off(design(), routed(directory), DIE, 100_000_000, directory)


def periods(directory, *, fitted, **modes):
    read = annotate(directory / "top.sdf", routed(directory), design(**modes), DIE)
    return {"/".join(path.end): path.time for path in read.timing.setup_paths(fitted=fitted)}


def test_nextpnr_s_delays_count_skew_and_the_paths_at_a_dsp(write):
    assert periods(write(THROUGH_DSP), fitted=False, AREG=1) == {
        "d/A3": 350 + 600 + 125 + 2000 + 362 - 100,
        "b/D": 434 + 3000 + 100 - 400,
    }


def test_without_routes_the_fit_is_a_line_with_a_margin(write):
    assert periods(write(THROUGH_DSP), fitted=True, AREG=1) == {
        "d/A3": 362 + (750 + 1000) + 124 + (2500 + 1000) + 362 + 200,
        "b/D": 434 + (3750 + 1000) - 45 + 200,
    }


def test_a_dsp_without_an_input_register_needs_longer(write):
    modes = [{"AREG": 1}, {"MREG": 1}, {}, {"USE_DPORT": "TRUE"}]
    times = [periods(write(THROUGH_DSP), fitted=True, **mode)["d/A3"] for mode in modes]
    assert times == sorted(set(times))


def test_the_paths_that_nextpnr_lacks_at_lut_rams_and_carries_are_timed(write):
    nets = [("a$1/Q", "m/DI2", 500), ("m/O6", "c/DI0", 700), ("c/O3", "b/D", 0)]
    assert periods(write(nets), fitted=False) == {
        "m/DI2": 350 + 500 + 453,
        "b/D": 1190 + 700 + 659 + 100 - 500,
    }


def test_the_fit_fails_a_design_that_nextpnr_passes(write):
    directory = write([("a$1/Q", "b/SR", 5000)], route_to_reset(36))
    with pytest.raises(TimingFailure, match=r"runs at 97\.3 MHz, not 100.*--clock-mhz 90"):
        signed_off(directory)
    report = Path(directory, "timing.txt").read_text()
    assert "Period by the fitted delays: 10.276 ns" in report and "9.524  b/SR" in report
    assert report.startswith("0 of 1 connections have the linear fit")


@pytest.mark.parametrize(
    ("delay", "achieved", "mhz"),
    [(5000, 500, 1e6 / 6308), (8000, 500, 1e6 / 7950), (600, 110, 110)],
)
def test_the_strictest_figure_counts(write, delay, achieved, mhz):
    """That of the fit, that of nextpnr's delays, and that of nextpnr's report."""
    directory = write([("a$1/Q", "b/SR", delay)], route_to_reset(20), achieved)
    result = signed_off(directory)
    assert result.mhz == pytest.approx(mhz)
    assert result.fitted_mhz == pytest.approx(1e6 / (362 + 234 + 20 * 248 + 552 + 200))


def test_skew_can_break_hold(write):
    with pytest.raises(TimingFailure, match=r"hold timing fails by 0\.050 ns from a\$1/CK to b/CE"):
        signed_off(write([("a$1/Q", "b/CE", 150)]))


@pytest.mark.parametrize(
    ("net", "pin"), [(("a$1/Q", "b/X", 900), "b/X"), (("b/Q", "d/B0", 900), "b/Q")]
)
def test_a_pin_without_delays_stops_the_sign_off(write, net, pin):
    with pytest.raises(RuntimeError, match=f"no delays for 1 pins, such as {pin}"):
        signed_off(write([*THROUGH_DSP, net]))


def test_another_clock_than_was_asked_for_stops_the_sign_off(write):
    with pytest.raises(RuntimeError, match="did not time one clock of 100 MHz"):
        signed_off(write(THROUGH_DSP, constraint=12))
