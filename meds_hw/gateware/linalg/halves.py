"""The bookkeeping of a memory whose two halves are filled and read by turns."""

from typing import Any, NamedTuple

from amaranth import Cat, Module

from meds_hw.gateware.counters import Counter, Tokens, toggle
from meds_hw.gateware.storage.ram import Ram


class Halves(NamedTuple):
    """How many halves of a double buffer may be written, and how many wait to be read."""

    free: Tokens
    full: Tokens

    @classmethod
    def add(cls, m: Module, name: str) -> "Halves":
        return cls(Tokens(m, 2, name=f"{name}_free"), Tokens(m, 0, name=f"{name}_full"))


def double_buffer(
    m: Module, name: str, port: Any, store: Ram, counters: list[Counter], starts: Any, ends: Any
) -> Halves:
    """Fill the halves of `store` from `port` by turns. A reader `starts` and `ends` on each."""
    filled = counters[-1].carry
    free, full = halves = Halves.add(m, name)
    half = toggle(m, filled, name=f"{name}_half")
    m.d.comb += [
        port.ready.eq(free.any),
        store.write.en.eq(port.valid & port.ready),
        store.write.addr.eq(Cat(*(counter.value for counter in counters), half)),
        store.write.data.eq(port.payload),
        free.take.eq(filled),
        full.put.eq(filled),
        full.take.eq(starts),
        free.put.eq(ends),
    ]
    return halves
