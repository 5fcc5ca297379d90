"""Where a core keeps its key and its precomputation, by the names that a `state` has."""

import re
from functools import cache

from amaranth import Fragment
from amaranth.hdl._mem import MemoryInstance

from meds_hw.gateware.shell.core import core_for
from meds_hw.gateware.storage.ram import Ram


def without(lifetime, state, config):
    """`state`, less all that is declared to have this lifetime."""
    kept = {re.sub(r"\$\d+\.", ".", name): value for name, value in state.items()}
    for path, block, fragment in _blocks(config):
        if span := vars(block).get("lasting", {}).get(lifetime):
            depths = _memory_depths(fragment, f"{path}.")
            banks = [name for name, depth in depths.items() if depth == max(depths.values())]
            rest = {name: _blanked(kept[name], span, depths[name]) for name in banks}
            kept = _outside(path, kept) | rest
        elif isinstance(block, Ram) and block.lifetime is lifetime:
            kept = _outside(path, kept)
    for name, lasting in _core(config)[0].engine.lasting.items():
        if lasting.lifetime is lifetime:
            # A queue's free slots follow its input, which such a block may drive.
            kept = _outside(name, kept) | {"gate.outbox.slots": b""}
    return kept


def _outside(path, state):
    return {name: value for name, value in state.items() if not name.startswith(f"{path}.")}


def _blanked(bank, span, depth):
    size = len(bank) // depth
    return bank[: size * span.start] + bank[size * span.stop :]


@cache
def _core(config):
    core = core_for(config)
    return core, Fragment.get(core, None)


def _parts(fragment, prefix):
    for part, name, _ in fragment.subfragments:
        yield f"{prefix}{name}", part
        yield from _parts(part, f"{prefix}{name}.")


def _blocks(config):
    """Every block in the core, with its path and what it elaborated to."""
    for path, part in _parts(_core(config)[1], ""):
        yield from ((path, block, part) for block in part.origins or ())


def _memory_depths(fragment, prefix):
    """A block's lasting addresses are those of its deepest memories."""
    parts = _parts(fragment, prefix)
    return {path: part._data.depth for path, part in parts if isinstance(part, MemoryInstance)}
