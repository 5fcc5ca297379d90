"""What a bench takes for granted, in words. `formal.assumptions` puts it in the manual."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from amaranth import Elaboratable, Signal, Value
from amaranth.hdl import ValueCastable


class Premises(NamedTuple):
    assumed: list[str]
    """The names of the assumptions, but for those in `streams`."""
    streams: list[str]
    """The ports at which the stream rules are assumed."""
    tied: list[str]
    """The inputs that the bench holds at a constant."""
    free: list[str]
    """The parts and signals that the bench has replaced."""


def premises(blocks: list, assumptions: list[str], constants: Iterable, freed: list) -> Premises:
    """`constants` has (signal, value), and `freed` has parts and signals of `blocks`."""
    names = _names(blocks)

    def name(thing) -> str:
        """Amaranth's own classes, such as `Signal` and `Module`, would say nothing."""
        kind = type(thing)
        if kind.__module__.startswith("amaranth.") and id(thing) in names:
            return f"`{names[id(thing)]}`"
        return f"`{thing.name if kind is Signal else kind.__name__}`"

    rules = (re.fullmatch(r"(.*) valid holds", text) for text in assumptions)
    streams = [rule[1] for rule in rules if rule]
    covered = {
        f"{port} {rule}" for port in streams for rule in ("valid holds", "payload is stable")
    }
    assumed = [text for text in assumptions if text not in covered]
    tied = [f"{name(signal)} is {value}" for signal, value in constants if id(signal) in names]
    lists = assumed, streams, tied, sorted(map(name, freed))
    return Premises(*(list(dict.fromkeys(entries)) for entries in lists))


def _names(blocks: list) -> dict[int, str]:
    """By `id`, each port and probe as `Class.name`, which no rename inside a block changes."""
    names = {}
    for block in blocks:
        for path, thing in [*_ports(block), *_probes(block)]:
            if isinstance(thing, ValueCastable):
                thing = thing.as_value()
            if isinstance(thing, Signal | Elaboratable):
                names.setdefault(id(thing), f"{type(block).__name__}.{path}")
    return names


def _ports(block) -> Iterator[tuple[str, object]]:
    if hasattr(block, "signature"):
        for path, _, value in block.signature.flatten(block):
            yield ".".join(map(str, path)), value


def _probes(block) -> Iterator[tuple[str, object]]:
    for name, probe in vars(block.probes).items() if "probes" in vars(block) else ():
        for value in probe if isinstance(probe, list | tuple) else [probe]:
            yield name, value
            if not isinstance(value, Value | ValueCastable | Elaboratable):  # A counter, say.
                fields = getattr(value, "__dict__", {})
                yield from ((f"{name}.{field}", inner) for field, inner in fields.items())
