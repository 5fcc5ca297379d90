"""Reading and changing an elaborated design, for `Design`.

This leans on Amaranth's internals, which is why Amaranth's version is pinned.
"""

from collections.abc import Iterator

from amaranth import Const, Fragment, Module, Signal, Value
from amaranth.hdl._ast import Assign, SignalSet, Switch, _StatementList
from amaranth.hdl._mem import MemoryInstance
from amaranth.hdl._xfrm import TransformedElaboratable


def walk(fragment: Fragment) -> Iterator[Fragment]:
    """A fragment, and those in it at any depth."""
    yield fragment
    for part, _, _ in fragment.subfragments:
        yield from walk(part)


def made_from(fragment: Fragment, block) -> bool:
    return any(origin is block for origin in fragment.origins or ())


def blocks_in(design, kind: type) -> list:
    """Elaborate a design, and give its parts of the class `kind`, at any depth."""
    origins = (fragment.origins or () for fragment in walk(Fragment.get(design, None)))
    blocks = (block for blocks in origins for block in blocks if isinstance(block, kind))
    return [block for block in blocks if not isinstance(block, TransformedElaboratable)]


def driven(fragment: Fragment) -> SignalSet:
    """The signals that a fragment drives itself, not through a part."""
    signals = SignalSet()
    for statements in fragment.statements.values():
        signals |= statements._lhs_signals()
    if isinstance(fragment, MemoryInstance):
        for port in fragment._read_ports:
            signals |= port._data._lhs_signals()
    return signals


def constants(m: Module) -> Iterator[tuple[Signal, int]]:
    """The signals that a module holds at a constant under no condition, and their values."""
    for statement in m._statements.get("comb", ()):
        if isinstance(statement, Assign) and isinstance(statement.rhs, Const):
            if isinstance(statement.lhs, Signal):
                yield statement.lhs, statement.rhs.value


def disconnect(fragment: Fragment, signal: Signal) -> None:
    """Drop the fragment's assignments to `signal`."""
    statements = fragment.statements
    statements.update({domain: _without(body, signal) for domain, body in statements.items()})


def _without(statements, signal: Signal) -> _StatementList:
    kept = _StatementList()
    for statement in statements:
        if isinstance(statement, Switch):
            cases = [(keys, _without(body, signal), at) for keys, body, at in statement.cases]
            kept.append(Switch(statement.test, cases, src_loc=statement.src_loc))
        elif not isinstance(statement, Assign) or signal not in statement._lhs_signals():
            kept.append(statement)
        elif len(statement._lhs_signals()) > 1:
            raise ValueError(f"{signal.name} is assigned together with other signals")
    return kept


def has_register(fragment: Fragment, signal: Signal) -> bool:
    return "sync" in fragment.statements and signal in fragment.statements["sync"]._lhs_signals()


def overrule(fragment: Fragment, assignment: Assign, when: Value) -> None:
    """Add a clocked assignment that wins over the fragment's own."""
    fragment.statements["sync"].append(Switch(when, [(1, [assignment], None)]))


def read_word(memory: MemoryInstance, address) -> Signal:
    """Add a port that shows the word at `address` at once. Bits past the depth are dropped."""
    data = Signal(memory._data.shape, name="word")
    width = (memory._data.depth - 1).bit_length()
    address = (Value.cast(address) | Const(0, width))[:width]
    memory.read_port(domain="comb", addr=address, data=data, en=Const(1), transparent_for=())
    return data
