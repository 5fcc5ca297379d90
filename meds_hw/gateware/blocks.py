"""Adding a block to an engine."""

from typing import Any

from amaranth import Module, Value

from meds_hw.gateware.storage.scrub import share_scrub


def add_block(m: Module, index: Value, scrub: Any, name: str, block: Any) -> Any:
    """Add `block` to `m`. It gets the set's `index` and the `scrub`, if it has ports for them."""
    m.submodules[name] = block
    if "select" in block.signature.members:
        m.d.comb += block.select.eq(index)
    if "scrub" in block.signature.members:
        share_scrub(m, scrub, block)
    return block
