"""Memories that can be scrubbed.

Blocks forget their data by one rule. Their owner holds them in reset for `SCRUB_CYCLES`, with
`scrub.active` high while `scrub.address` passes through all its values and then rests. Ordinary
registers take their initial values, memories are overwritten with zeros, and `reset_less` pipeline
registers, which have no enable, flush in the cycles that remain.
"""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

SCRUB_DEPTH = 4096
SCRUB_CYCLES = SCRUB_DEPTH + 128
SCRUB = wiring.Signature({"active": Out(1), "address": Out(range(SCRUB_DEPTH))})


def share_scrub(m: Module, scrub: Any, *blocks: Any) -> None:
    """Pass a block's `scrub` input on to its parts."""
    for block in blocks:
        m.d.comb += [block.scrub.active.eq(scrub.active), block.scrub.address.eq(scrub.address)]
