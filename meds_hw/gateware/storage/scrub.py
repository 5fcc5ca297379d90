"""How blocks forget.

Their owner holds them in reset, with `scrub.active` high, while `scrub.address` counts up from 0
past every word in use, and on for a while. Ordinary registers take their initial values, memories
are overwritten with zeros, and `reset_less` pipeline registers, which have no enable, flush.

A memory whose data outlives a command says so with a `Lifetime`, and only the scrub that ends that
lifetime overwrites it.
"""

from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, TypeVar

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from meds_hw.gateware.delay import delayed

SCRUB_DEPTH = 4096
"""The addresses that a scrub can reach. A deeper memory has banks, which are scrubbed together."""

Block = TypeVar("Block")


class Lifetime(Enum):
    """How long data lives. The value names the wire of the scrub that ends it."""

    COMMAND = "active"
    PRECOMPUTATION = "ends_precomputation"
    """From PRECOMPUTE until it is used or discarded. For any other command, as `COMMAND`."""
    KEY = "ends_key"
    """For as long as a key is resident. A key that is not installed goes with its command."""

    def ends(self, scrub: Any) -> Any:
        """Whether `scrub` is erasing such data."""
        return getattr(scrub, self.value)


SCRUB = wiring.Signature(
    {"address": Out(range(SCRUB_DEPTH))} | {lifetime.value: Out(1) for lifetime in Lifetime}
)


def share_scrub(m: Module, scrub: Any, *blocks: Any, delay: int = 0) -> None:
    """Pass a block's `scrub` input on to its parts."""
    for name in SCRUB.members:
        wire = delayed(m, getattr(scrub, name), delay)
        m.d.comb += [getattr(block.scrub, name).eq(wire) for block in blocks]


def erases(scrub: Any, address: Any, lasting: Mapping[Lifetime, range]) -> Any:
    """Whether `scrub` ends the data at `address`, where `lasting[lifetime]` has that lifetime."""
    active = scrub.active
    for lifetime, span in lasting.items():
        active &= lifetime.ends(scrub) | (address < span.start) | (address >= span.stop)
    return active


def share_sparing_scrub(
    m: Module, scrub: Any, lasting: Mapping[Lifetime, range], *rams: Any
) -> None:
    """Pass `scrub` on to `Ram`s of one depth, a cycle later.

    It spares the addresses in `lasting[lifetime]`, unless it ends that lifetime.
    """
    target = scrub.address[: len(rams[0].read.addr)]
    active, target = delayed(m, erases(scrub, target, lasting)), delayed(m, target)
    for ram in rams:
        m.d.comb += [ram.scrub.active.eq(active), ram.scrub.address.eq(target)]


def using(block: Block, words: Callable[[Any, Any], int]) -> Block:
    """Promise that a command writes only the first `words(params, command)` of `block`'s memories.

    That shortens the scrub after it. Without the promise, a scrub passes over the whole of each.
    """
    vars(block)["words_used"] = words
    return block
