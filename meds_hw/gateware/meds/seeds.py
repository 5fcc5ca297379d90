"""The memory that holds every seed, and the unit that moves words in and out of it."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.config import CoreConfig
from meds_hw.gateware.codec.ping_pong import PingPong
from meds_hw.gateware.meds.rounds import SLOTS
from meds_hw.gateware.payloads import BEAT, BYTES
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub
from meds_hw.gateware.storage.store import Store
from meds_hw.protocol import TAIL, Feature, words
from meds_hw.schemes.meds.sets import SEED_BYTES

SEED = words(SEED_BYTES)

# The memory, in words. Neighbours are in the order in which MEDS derives or stores them.
KEY_SEED = 0
CODE_SEED = KEY_SEED + SEED
SALT = CODE_SEED + SEED
ROOT = SALT + SEED
"""Node (level, side) of the tree is at SALT + SEED·(2·level + side); the root is on side 1."""
DELTA = 28 * SEED
DIGEST = DELTA + SEED
FIRST, SECOND, CHAIN = (DIGEST + k * SEED for k in (1, 2, 3))
"""What a round or a key's attempt derives: two matrices' seeds, and the seed to go on with."""
LEAVES = CHAIN + SEED
"""The tree seed of the round in each slot."""
PATH = LEAVES + SLOTS * SEED


class Source(enum.Enum, shape=4):
    MEMORY = 0
    XOF = 1
    COMMAND = 2
    MESSAGE = 3
    """The command's words up to its tail, however many."""
    DIGEST = 4
    ENTROPY = 5
    COUNTER = 6
    INDEX = 7
    """The job's `origin` itself, as four bytes."""
    NOTHING = 8
    """No bytes: only the end of a string."""


class Sink(enum.Enum, shape=2):
    MEMORY = 0
    XOF = 1
    PACKER = 2
    COMPARE = 3
    """Counts in `agreed` the words that equal the digest's."""


class SeedMover(wiring.Component):
    """Moves `count` words from a source to a sink for each `job`, one per clock.

    `origin` and `target` are addresses, if the source or the sink is the memory. With `last`, the
    job ends its sink's string. `job.ready` is high once the job before is done. A source's `ready`
    is high only while a job needs its word. `malformed` is set by a tail that counts 8 or more.

    A scrub spares the key's seeds if `keep_key`, and the salt and root if `keep_tree`.
    """

    job: Any
    command: Any
    squeezed: Any
    digest: Any
    entropy: Any
    counter: Signal
    absorb: Any
    packer: Any
    agreed: Signal
    malformed: Signal
    keep_key: Signal
    keep_tree: Signal
    scrub: Any

    def __init__(self, config: CoreConfig) -> None:
        self._features = config.features
        path = max(words(params.path_bytes) for params in config.sets)
        longest = max(path, 3 * SEED)
        self._store = Store(64, PATH + path, longest, (range(SALT), range(SALT, ROOT + SEED)))
        job = {
            "source": Source,
            "sink": Sink,
            "origin": range(max(PATH + path, *(1 << p.tree_height for p in config.sets))),
            "target": range(PATH + path),
            "count": range(longest + 1),
            "last": 1,
        }
        super().__init__(
            {
                "job": In(stream.Signature(data.StructLayout(job))),
                "command": In(stream.Signature(BEAT)),
                "squeezed": In(stream.Signature(64)),
                "digest": In(stream.Signature(64)),
                "entropy": In(stream.Signature(64)),
                "counter": In(64),
                "absorb": Out(stream.Signature(BYTES)),
                "packer": Out(stream.Signature(BYTES)),
                "agreed": Out(range(SEED + 1)),
                "malformed": Out(1),
                "keep_key": In(1),
                "keep_tree": In(1),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.store = store = self._store
        share_scrub(m, self.scrub, store)
        m.d.comb += store.keep.eq(Cat(self.keep_key, self.keep_tree))

        job = Signal.like(self.job.payload)
        busy, taking, fetch = Signal(), Signal(), Signal()
        word, full = Signal(BYTES), Signal()

        def flag(member: enum.Enum, field: Any) -> Signal:
            """Whether the job has this source or sink, decoded as the job is taken."""
            chosen = Signal(name=f"{type(member).__name__}_{member.name}".lower())
            with m.If(~busy):
                m.d.sync += chosen.eq(field == member)
            return chosen

        source = {member: flag(member, self.job.payload.source) for member in Source}
        sink = {member: flag(member, self.job.payload.sink) for member in Sink}

        # Sources and sinks lie far apart on the die, so no `ready` passes straight between them.
        m.submodules.buffer = buffer = PingPong(BYTES)
        room, out, leaving = buffer.i.ready, buffer.o.payload, buffer.o.valid
        m.d.comb += [buffer.i.valid.eq(full), buffer.i.payload.eq(word)]
        m.d.comb += buffer.o.ready.eq(
            sink[Sink.MEMORY]
            | sink[Sink.XOF] & self.absorb.ready
            | sink[Sink.PACKER] & self.packer.ready
            | sink[Sink.COMPARE] & self.digest.valid
        )

        tail = data.StructLayout(TAIL)(self.command.payload.data)
        at_tail = source[Source.MESSAGE] & self.command.payload.last
        unused = Cat((at_tail & (tail.count[:3] <= k)).replicate(8) for k in range(8))
        streams = [
            (source[Source.MEMORY], store.o, store.o.payload),
            (source[Source.XOF], self.squeezed, self.squeezed.payload),
            (
                source[Source.COMMAND] | source[Source.MESSAGE],
                self.command,
                self.command.payload.data & ~unused,
            ),
        ]
        if Feature.SIGN in self._features:
            streams.append((source[Source.DIGEST], self.digest, self.digest.payload))
        if Feature.ENTROPY in self._features:
            streams.append((source[Source.ENTROPY], self.entropy, self.entropy.payload))
        offered = source[Source.COUNTER] | source[Source.INDEX] | source[Source.NOTHING]
        value = Mux(source[Source.INDEX], job.origin, 0)
        if Feature.SIGN in self._features:
            value |= Mux(source[Source.COUNTER], self.counter, 0)
        for chosen, port, payload in streams:
            m.d.comb += port.ready.eq(chosen & taking & room)
            offered |= chosen & port.valid
            value |= Mux(chosen, payload, 0)
        incoming = Signal(64)
        m.d.comb += incoming.eq(value)

        final = Mux(source[Source.MESSAGE], self.command.payload.last, job.count == 1)
        size = Mux(source[Source.INDEX], 4, Mux(source[Source.NOTHING], Const(0, 4), 8))
        with m.If(room):
            m.d.sync += [full.eq(taking & offered), word.last.eq(final & job.last)]
            m.d.sync += [word.data.eq(incoming), word.size.eq(Mux(at_tail, tail.count[:3], size))]

        m.d.comb += self.job.ready.eq(~busy)
        m.d.sync += fetch.eq(~busy & self.job.valid & (self.job.payload.source == Source.MEMORY))
        with m.If(~busy):
            m.d.sync += [
                job.eq(self.job.payload),
                busy.eq(self.job.valid),
                taking.eq(self.job.valid),
            ]
        with m.Elif(taking & offered & room):
            m.d.sync += [job.count.eq(job.count - 1), taking.eq(~final)]
            with m.If(at_tail & tail.count[3:].any()):
                m.d.sync += self.malformed.eq(1)
        with m.Elif(~taking & ~full & ~leaving):
            m.d.sync += busy.eq(0)

        m.d.comb += [
            store.job.valid.eq(fetch),
            store.job.payload.address.eq(job.origin),
            store.job.payload.count.eq(job.count),
            store.write.en.eq(leaving & sink[Sink.MEMORY]),
            store.write.addr.eq(job.target),
            store.write.data.eq(out.data),
        ]
        with m.If(store.write.en):
            m.d.sync += job.target.eq(job.target + 1)
        for port, member in ((self.absorb, Sink.XOF), (self.packer, Sink.PACKER)):
            m.d.comb += [port.valid.eq(leaving & sink[member]), port.payload.eq(out)]

        if Feature.VERIFY in self._features:
            comparing = leaving & sink[Sink.COMPARE]
            with m.If(comparing):
                m.d.comb += self.digest.ready.eq(1)
            equal = Signal(4)
            for k, part in enumerate(equal):
                same = out.data.word_select(k, 16) == self.digest.payload.word_select(k, 16)
                m.d.sync += part.eq(comparing & self.digest.valid & same)
            with m.If(equal.all()):
                m.d.sync += self.agreed.eq(self.agreed + 1)
        return m
