"""Joining streams. What these do never depends on the order in which they are called."""

from typing import Any

from amaranth import Module, Mux, Value


def take(m: Module, source: Any, when: Any) -> None:
    """Be ready for `source` while `when` holds. It may have several takers."""
    with m.If(when):
        m.d.comb += source.ready.eq(1)


def link(m: Module, source: Any, sink: Any, when: Any = 1) -> None:
    """Make `source` the one source of `sink`. Payloads pass while `when` holds."""
    m.d.comb += [sink.valid.eq(source.valid & when), sink.payload.eq(source.payload)]
    take(m, source, sink.ready & when)


def choose(m: Module, condition: Any, then: Any, otherwise: Any, sink: Any) -> None:
    """Feed `sink` from the stream `then` while `condition` holds, and else from `otherwise`."""
    payloads = Value.cast(then.payload), Value.cast(otherwise.payload)
    m.d.comb += [
        sink.valid.eq(Mux(condition, then.valid, otherwise.valid)),
        sink.payload.eq(Mux(condition, *payloads)),
    ]
    take(m, then, sink.ready & condition)
    take(m, otherwise, sink.ready & ~condition)
