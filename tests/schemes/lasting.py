"""Where a core keeps its key and its precomputation, by the names that a `state` has."""

import re
from functools import cache

from amaranth import Fragment

from meds_hw.gateware.shell.core import core_for
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.store import Store


def without(lifetime, state, config):
    """`state`, less all that is declared to have this lifetime."""
    kept = {re.sub(r"\$\d+\.", ".", name): value for name, value in state.items()}
    for path, block in _blocks(config):
        if isinstance(block, Store) and lifetime in block.lasting:
            bank = f"{path}.ram.bank0"
            rest = _blanked(kept[bank], block.lasting[lifetime], 1 << len(block.write.addr))
            kept = _outside(path, kept) | {bank: rest}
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


def _blocks(config):
    """Every block in the core, with its path."""

    def inside(fragment, prefix):
        for part, name, _ in fragment.subfragments:
            yield from ((f"{prefix}{name}", block) for block in part.origins or ())
            yield from inside(part, f"{prefix}{name}.")

    return inside(_core(config)[1], "")
