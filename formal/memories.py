"""What stands in for a hollow `Ram`, so that a proof's cost does not grow with a memory's size."""

from amaranth import Cat, Mux, Signal, Value

from formal.bench import Bench


def ram_contract(b: Bench, ram, address):
    """What `ram` holds at `address`, and for each read port (port, is this word due, the word)."""
    write, scrub, erasing = ram.write, ram.scrub, ram.lifetime.ends(ram.scrub)
    held = Signal(len(Value.cast(write.data)), name="held")
    # All banks are scrubbed together. A short last one ignores the address's upper bits.
    last_bank = (ram.depth - 1) // ram.bank_depth * ram.bank_depth
    last_mask = (1 << (ram.depth - last_bank - 1).bit_length()) - 1
    mask = Mux(address >= last_bank, last_mask, ram.bank_depth - 1)
    scrubbed = erasing & ((scrub.address ^ address) & mask == 0)
    written = ~erasing & write.en & (write.addr == address)
    with b.m.If(scrubbed | written):
        b.m.d.sync += held.eq(Mux(scrubbed, 0, write.data))

    ports = [(ram.read, ~scrubbed & ~written)]
    if "spare" in ram.signature.members:
        ports.append((ram.spare, ~erasing & ~write.en))
    word = b.past(held, ram.latency)
    return held, [(p, b.past(ok & (p.addr == address), ram.latency), word) for p, ok in ports]


def watch(b: Bench, ram, address) -> Signal:
    """Model the word at `address`, and give it. Any other reads as anything."""
    b.relies_on("a Ram gives the word last written")
    held, reads = ram_contract(b, ram, address)
    for port, due, word in reads:
        b.m.d.comb += Value.cast(port.data).eq(Mux(due, word, b.any(len(word))))
    return held


def check_queued_reads(b: Bench, fetch, ram, fifo) -> Value:
    """Each word that is fetched from a hollow `ram` enters `fifo` once, which has room for it.

    That they leave in order is the `Fifo`'s own proof. Returns whether any is still to leave.
    """
    arriving = [b.past(fetch, cycles + 1) for cycles in range(ram.latency)]
    b.check("each word is queued once", fifo.i.valid == arriving[-1])
    b.check("as it was read", Value.cast(fifo.i.payload) == Value.cast(ram.read.data))
    b.check("the queue has room", ~fifo.i.valid | fifo.i.ready)
    return Cat(*arriving, ~fifo.empty).any()


def queued(b: Bench, fifo) -> list[tuple[Value, Value]]:
    """The places inside a `Fifo`, from its output back, as (is in use, payload)."""
    level, head, tail, o = fifo.level, fifo.head, fifo.tail, fifo.o
    b.check("invariant: level is unary", level & (level + 1) == 0)
    b.check("invariant: level fits the pointers", (head + sum(level))[: len(tail)] == tail)
    slots = [(used, b.word(fifo.slots, head + place)) for place, used in enumerate(level)]
    return [(o.valid, Value.cast(o.payload)), *slots]


def buffered(b: Bench, buffer) -> list[tuple[Value, Value]]:
    """The same for a `PingPong`."""
    head, slots, full, o = buffer.head, buffer.slots, ~buffer.i.ready, buffer.o
    b.check("invariant: full only if valid", o.valid | ~full)
    b.check("invariant: one beat parts the pointers", head ^ buffer.tail == o.valid & ~full)
    return [(o.valid, Value.cast(o.payload)), (full, Mux(head, slots[0], slots[1]))]
