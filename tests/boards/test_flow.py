"""The real tools. These tests skip where openXC7 is not installed."""

import json

import pytest
from amaranth import Cat, ClockDomain, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from meds_hw.boards.bels import from_openxc7
from meds_hw.boards.board import default_clock_hz
from meds_hw.boards.clocking import Clocking
from meds_hw.boards.flow import build, implement
from meds_hw.boards.nextpnr import Nextpnr
from meds_hw.boards.synthesis import synthesise
from meds_hw.boards.timing.signoff import TimingFailure
from meds_hw.boards.top import Target
from meds_hw.boards.trial import trial_netlist
from meds_hw.config import presets
from meds_hw.framing import DEFAULT_BAUD
from meds_hw.outputs import OutputFolder
from meds_hw.schemes import all_schemes
from meds_hw.sim import Design
from tests.boards.openxc7 import by_site, sites_of
from tests.boards.sampler import Sampler

pytestmark = pytest.mark.slow
SYNC_WORD = bytes.fromhex("AA995566")


class SmallTop(wiring.Component):
    """The sampler on a board's pins, behind `adders` additions in series."""

    def __init__(self, clock_hz, adders):
        self._clock_hz, self._adders = clock_hz, adders
        outputs = dict.fromkeys(["tx", "led0", "led1", "led2", "led3"], Out(1))
        super().__init__({"oscillator": In(1), "button": In(1), "rx": In(1), **outputs})

    def elaborate(self, platform):
        m = Module()
        m.domains.sync = ClockDomain()
        m.submodules.clocking = clocking = Clocking(100_000_000, self._clock_hz)
        m.submodules.sampler = sampler = Sampler()
        m.d.comb += [clocking.oscillator.eq(self.oscillator), clocking.button.eq(self.button)]
        value = state = Signal(48)
        for _ in range(self._adders):
            value, previous = Signal(48), value
            m.d.comb += value.eq(previous[::-1] + state)
        m.d.sync += [state.eq(Cat(self.rx, value)), self.tx.eq(sampler.o.xor())]
        m.d.comb += [sampler.i.eq(state), Cat(self.led0, self.led1, self.led2, self.led3).eq(state)]
        return m


def small_build(tools, directory, clock_hz, adders=1):
    netlist = synthesise(Design.from_component(SmallTop(clock_hz, adders)), pads=True)
    return implement(netlist, clock_hz, tools, OutputFolder(directory), [1])


def test_a_slow_design_fails_and_then_builds_with_a_slower_clock(openxc7, tmp_path):
    OutputFolder(tmp_path).write({"top.bit": "from an earlier build"})
    with pytest.raises(TimingFailure, match=r"setup timing fails.*--clock-mhz"):
        small_build(openxc7, tmp_path, 100_000_000, adders=5)
    assert not (tmp_path / "top.bit").exists()
    routed = small_build(openxc7, tmp_path, 25_000_000, adders=5)
    assert 25 <= routed.timing.mhz < 100
    assert "MMCME2_ADV.IN_USE" in (tmp_path / "top.fasm").read_text()
    assert SYNC_WORD in routed.bitstream.read_bytes()


def test_the_trial_uses_both_halves_of_a_ram_tile_and_openxc7_s_names_translate(openxc7, tmp_path):
    netlist = trial_netlist(openxc7.board, 100_000_000)
    routed = implement(netlist, 100_000_000, openxc7, OutputFolder(tmp_path), [1])
    assert SYNC_WORD in routed.bitstream.read_bytes() and routed.area.dsp == 1
    assert all(f"/RAMB18_X0Y{half}." in (tmp_path / "top.sites").read_text() for half in (0, 1))

    original, renamed = (json.loads((tmp_path / "routed.json").read_text()) for _ in range(2))
    by_site(renamed["modules"]["top"], sites_of(openxc7.tilegrid))
    text = json.dumps(renamed, indent=2)
    assert "SITEWIRE/SLICE_X" in text and '"NEXTPNR_BEL": "IOB_X' in text
    assert json.loads(from_openxc7(text, openxc7.tilegrid)) == original


def test_a_build_that_cannot_pin_packed_cells_places_the_rest_itself(
    openxc7, tmp_path, monkeypatch
):
    monkeypatch.setattr(Nextpnr, "pins_packed_cells", False)
    routed = small_build(openxc7, tmp_path, 100_000_000)
    assert SYNC_WORD in routed.bitstream.read_bytes()
    assert "CARRY4" not in (tmp_path / "top.sites").read_text()


@pytest.mark.parametrize("scheme", all_schemes(), ids=lambda scheme: scheme.name)
def test_fast_meets_the_arty_s_clock(openxc7, tmp_path, scheme):
    config = presets(scheme)["fast"]
    clock_hz = default_clock_hz("arty-a7-100", config)
    target = Target(openxc7.board, config, clock_hz, DEFAULT_BAUD)
    routed = build(target, openxc7, OutputFolder(tmp_path), range(1, 5))
    assert routed.timing.mhz >= clock_hz / 1e6 and routed.timing.hold_slack_ns >= 0
    assert SYNC_WORD in routed.bitstream.read_bytes()
