"""From the leaves' seeds to the parties' shares."""

from meds_hw.gateware.sdith.shares.shares import Shares

__all__ = ["Shares"]
