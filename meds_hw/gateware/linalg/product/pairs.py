"""A product's beats as a stream of pairs."""

from typing import Any

from amaranth import Module, Signal, Value

from meds_hw.gateware.select import select


def as_pairs(m: Module, valid: Any, beat: Any, o: Any) -> Value:
    """Offer the pairs of `beat` on the stream `o`, and give the `ready` of its own stream."""
    second = Signal()
    final = second | ~beat.both
    pairs = [Value.cast(pair) for pair in beat.pairs]
    m.d.comb += [o.valid.eq(valid), Value.cast(o.payload).eq(select(second, pairs))]
    with m.If(valid & o.ready):
        m.d.sync += second.eq(~final)
    return o.ready & final
