"""From the XOF's words to the positions of key vectors and noise vectors."""

from meds_hw.gateware.hqc.sampler.sampler import PositionSampler

__all__ = ["PositionSampler"]
