"""All of SDitH's products: shares times H, the parties' broadcasts, and a key's polynomials."""

from meds_hw.gateware.sdith.algebra.algebra import Algebra
from meds_hw.gateware.sdith.algebra.tasks import Task

__all__ = ["Algebra", "Task"]
