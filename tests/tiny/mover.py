"""The one block of a tiny engine. It moves words between streams, memories and the sponge."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.select import select
from meds_hw.gateware.shell.engine import message_bytes
from meds_hw.gateware.storage.scrub import SCRUB, Lifetime, share_scrub
from meds_hw.protocol import WORD_BYTES
from tests.tiny.mixing import ROUNDS, mix


class Source(enum.Enum, shape=3):
    ZEROS = 0
    MEMORY = 1
    FIELDS = 2
    MESSAGE = 3
    """The rest of `fields`, whatever the job's size. The tail keeps its count."""
    ENTROPY = 4
    COUNTER = 5


class Sink(enum.Enum, shape=2):
    MEMORY = 0
    SPONGE = 1
    RESULTS = 2
    COMPARISON = 3
    """With the words at the job's `target`."""


ADDRESS = data.StructLayout({"word": 12, "memory": range(len(Lifetime))})
"""`memory` counts in the order of `Lifetime`."""

JOB = data.StructLayout(
    {"source": Source, "sink": Sink, "origin": ADDRESS, "target": ADDRESS, "size": 12, "masked": 1}
)
"""Move `size` bytes. If they are `masked`, squeezed bytes are added on the way."""


class Mover(wiring.Component):
    """Runs one `job` at a time. Between jobs, `begin` gives the sponge a new state.

    `memories` has a `Ram` of LUTs for some of the lifetimes. `differs` rises at the first unequal
    comparison, and stays high. No word's value affects the timing.
    """

    job: In(stream.Signature(JOB))
    begin: In(stream.Signature(data.StructLayout({"purpose": 8, "number": 24})))
    fields: In(stream.Signature(BEAT))
    entropy: In(stream.Signature(64))
    counter: In(64)
    results: Out(stream.Signature(64))
    differs: Out(1)
    mixing: Out(1)
    scrub: In(SCRUB)

    def __init__(self, memories, rounds_per_clock):
        self._memories, self._rounds_per_clock = memories, rounds_per_clock
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        job, word, state, last = Signal(JOB), Signal(64), Signal(64), Signal()
        rounds = Signal(range(ROUNDS))
        wanted = Cat((job.size > k).replicate(8) for k in range(WORD_BYTES))
        value = (word ^ Mux(job.masked, state, 0)) & wanted
        reading, storing = Signal(), Signal()
        address = Mux(reading, job.origin.word, job.target.word)
        stored = self._add_memories(m, address, storing, job.target, value)

        with m.FSM():
            with m.State("idle"):
                m.d.comb += [self.job.ready.eq(1), self.begin.ready.eq(1)]
                with m.If(self.begin.valid):
                    m.d.sync += state.eq(self.begin.payload)
                with m.If(self.job.valid):
                    m.d.sync += job.eq(self.job.payload)
                    m.next = "read"

            with m.State("read"):
                m.d.comb += reading.eq(1)
                m.d.sync += last.eq(job.size <= WORD_BYTES)
                m.next = "fetch"

            with m.State("fetch"), m.If(self._fetch(m, job, stored(job.origin), word, last)):
                m.next = "mix"

            with m.State("mix"):
                m.d.comb += self.mixing.eq(job.masked | (job.sink == Sink.SPONGE))
                with m.If(self.mixing):
                    m.d.sync += state.eq(self._mixed(m, state))
                m.d.sync += rounds.eq(rounds + self._rounds_per_clock)
                with m.If(rounds == ROUNDS - self._rounds_per_clock):
                    m.next = "put"

            with m.State("put"):
                m.d.comb += storing.eq(job.sink == Sink.MEMORY)
                m.d.comb += self.results.valid.eq(job.sink == Sink.RESULTS)
                with m.If(job.sink == Sink.SPONGE):
                    m.d.sync += state.eq(state ^ value)
                with m.If((job.sink == Sink.COMPARISON) & (value != stored(job.target))):
                    m.d.sync += self.differs.eq(1)
                with m.If(self.results.ready | ~self.results.valid):
                    self._advance(m, job, last)

        m.d.comb += self.results.payload.eq(value)
        return m

    def _add_memories(self, m, read_address, storing, target, value):
        """Gives a function for the word that was read, from the memory that an `ADDRESS` names."""
        outputs = []
        for index, lifetime in enumerate(Lifetime):
            if (ram := self._memories.get(lifetime)) is None:
                outputs.append(0)
                continue
            m.submodules[lifetime.name.lower()] = ram
            m.d.comb += [
                ram.read.addr.eq(read_address),
                ram.write.en.eq(storing & (target.memory == index)),
                ram.write.addr.eq(target.word),
                ram.write.data.eq(value),
            ]
            outputs.append(ram.read.data)
        share_scrub(m, self.scrub, *self._memories.values())
        return lambda address: select(address.memory, outputs)

    def _fetch(self, m, job, stored, word, last):
        """Load `word` from the job's source. Gives whether that had one."""
        fields, arrived = self.fields, Signal()
        m.d.comb += arrived.eq(1)
        with m.Switch(job.source):
            with m.Case(Source.ZEROS):
                m.d.sync += word.eq(0)
            with m.Case(Source.MEMORY):
                m.d.sync += word.eq(stored)
            with m.Case(Source.COUNTER):
                m.d.sync += word.eq(self.counter)
            with m.Case(Source.ENTROPY):
                m.d.comb += [self.entropy.ready.eq(1), arrived.eq(self.entropy.valid)]
                m.d.sync += word.eq(self.entropy.payload)
            with m.Case(Source.FIELDS):
                m.d.comb += [fields.ready.eq(1), arrived.eq(fields.valid)]
                m.d.sync += word.eq(fields.payload.data)
            with m.Case(Source.MESSAGE):
                text, count = message_bytes(fields.payload)
                m.d.comb += [fields.ready.eq(1), arrived.eq(fields.valid)]
                m.d.sync += word.eq(text | count[:3] << 56)
                m.d.sync += [last.eq(fields.payload.last), job.size.eq(WORD_BYTES)]
        return arrived

    def _mixed(self, m, state):
        for _ in range(self._rounds_per_clock):
            state, before = Signal(64), state
            m.d.comb += state.eq(mix(before))
        return state

    def _advance(self, m, job, last):
        m.d.sync += [
            job.size.eq(job.size - WORD_BYTES),
            job.origin.word.eq(job.origin.word + 1),
            job.target.word.eq(job.target.word + 1),
        ]
        with m.If(last):
            m.next = "idle"
        with m.Else():
            m.next = "read"
