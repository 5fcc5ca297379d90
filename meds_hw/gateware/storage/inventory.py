"""Every memory of an elaborated design, so that none escapes the scrub.

This reads Amaranth's internal form of a design, which is one reason why its version is pinned.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

from amaranth import Signal
from amaranth.hdl._ast import Assign, Switch
from amaranth.hdl._mem import MemoryInstance

from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import SCRUB_DEPTH, Lifetime


@dataclass(frozen=True)
class Stock:
    """A memory that can be written, with what the blocks around it have declared."""

    path: str
    depth: int = 0
    lifetime: Lifetime = Lifetime.COMMAND
    promise: Callable[[Any, Any], int] | None = None
    """That of `scrub.using`."""

    def words_used(self, params: Any, command: Any) -> int:
        return min(self.depth, self.promise(params, command)) if self.promise else self.depth


def inventory(fragments: Mapping[str, Any], scrub_address: Signal) -> list[Stock]:
    """The memories in `fragments`. Raises `ValueError` for one that the scrub cannot overwrite."""
    parts = [part for name, top in fragments.items() for part in _parts(top, Stock(name))]
    drivers: dict[int, list[Any]] = {}
    for fragment, _ in parts:
        for statements in fragment.statements.values():
            for assignment in _assignments(statements):
                for signal in assignment.lhs._lhs_signals():
                    drivers.setdefault(id(signal), []).append(assignment.rhs)

    memories = []
    for fragment, stock in parts:
        memory: Any = fragment  # Amaranth's type stubs leave out its internals.
        if isinstance(fragment, MemoryInstance) and (ports := memory._write_ports):
            depth = memory._data.depth
            reached = _made_from([port._addr for port in ports], scrub_address, drivers)
            if not reached or depth > SCRUB_DEPTH:
                raise ValueError(
                    f"no scrub would erase the memory {stock.path}: make it a Ram, Store or Fifo,"
                    " and pass `scrub` on to it with share_scrub"
                )
            memories.append(replace(stock, depth=depth))
    return memories


def _parts(fragment: Any, stock: Stock) -> Iterator[tuple[Any, Stock]]:
    """`fragment` and all inside it, each with the nearest declarations."""
    for block in fragment.origins or ():
        stock = replace(stock, promise=vars(block).get("words_used", stock.promise))
        if isinstance(block, Ram):
            stock = replace(stock, lifetime=block.lifetime)
    yield fragment, stock
    for index, (inner, name, _) in enumerate(fragment.subfragments):
        yield from _parts(inner, replace(stock, path=f"{stock.path}.{name or index}"))


def _assignments(statements: Any) -> Iterator[Any]:
    for statement in statements:
        if isinstance(statement, Assign):
            yield statement
        elif isinstance(statement, Switch):
            for _, body, _ in cast(Any, statement).cases:
                yield from _assignments(body)


def _made_from(values: list[Any], source: Signal, drivers: Mapping[int, list[Any]]) -> bool:
    """Whether `source` flows into any of `values`, through any logic and registers."""
    queue, seen = deque(values), set()
    while queue:
        for signal in queue.popleft()._rhs_signals():
            if signal is source:
                return True
            if id(signal) not in seen:
                seen.add(id(signal))
                queue += drivers.get(id(signal), ())
    return False
