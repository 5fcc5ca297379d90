"""The back end of a round: the three products that turn a code into a commitment."""

from meds_hw.gateware.meds.transform.jobs import CodePart
from meds_hw.gateware.meds.transform.transform import Transform

__all__ = ["CodePart", "Transform"]
