"""A tracker for blocks that take or give several items in a cycle, made for k-induction.

Items are listed oldest first, as (whether it is there, its value).
"""

from amaranth import Const, Mux, Signal, Value

from formal.bench import Bench


def _find(items, rank):
    """The item that has `rank` items before it, and the number of all."""
    found, total = Const(0), Const(0)
    for present, value in items:
        found = Mux(present & (total == rank), value, found)
        total = (total + present)[: len(items).bit_length()]
    return found, total


def check_sequence(b: Bench, name: str, entering, held, leaving, *, clear=0) -> Signal:
    """Items leave as they entered, a cycle later at the earliest. Returns the number inside.

    The solver picks any one item to follow. `held` says where the block keeps its items: that is
    asserted too, as the invariant that makes the proof inductive. `clear` forgets them all.
    """
    m = b.m
    inside = Signal(range(len(held) + len(entering) + 1), name=f"{name}_inside")
    ahead = Signal.like(inside, name=f"{name}_ahead")
    following = Signal(name=f"{name}_following")
    pick = b.any(range(len(entering) + 1), f"{name}_pick")

    picked, arrivals = _find(entering, pick)
    kept, stock = _find(held, ahead)
    given, departures = _find(leaving, ahead)
    expected = Signal(len(Value.cast(picked)), name=f"{name}_expected")
    due = following & (ahead < departures)

    m.d.sync += inside.eq(inside + arrivals - departures)
    with m.If(following):
        m.d.sync += [following.eq(~due), ahead.eq(ahead - departures)]
    with m.Else():
        m.d.sync += [
            following.eq(pick < arrivals),
            ahead.eq(inside - departures + pick),
            expected.eq(picked),
        ]
    with m.If(clear):
        m.d.sync += [inside.eq(0), following.eq(0)]

    b.check(f"{name} invents nothing", departures <= inside)
    b.check(f"{name} keeps order and data", ~due | (given == expected))
    b.check(f"{name} loses nothing", stock == inside)
    b.check(f"{name} holds the item", ~following | (ahead < inside) & (kept == expected))
    b.cover(f"{name} delivers", due)
    return inside
