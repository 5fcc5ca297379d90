"""The compiled, cycle-accurate simulator."""

from meds_hw.sim.design import Design
from meds_hw.sim.model import Model
from meds_hw.sim.simulator import Hang, Simulator, Trace
from meds_hw.sim.waveform import Waveform

__all__ = ["Design", "Hang", "Model", "Simulator", "Trace", "Waveform"]
