"""The engine's blocks, and the wires between them."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring

from meds_hw.config import CoreConfig
from meds_hw.gateware.codec.unpack import Unpacker
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.field.divide import Divider
from meds_hw.gateware.field.field import Field
from meds_hw.gateware.linalg.diagonal import Diagonal
from meds_hw.gateware.linalg.systemizer import Systemizer
from meds_hw.gateware.meds.challenge import Challenge
from meds_hw.gateware.meds.codes import Codes
from meds_hw.gateware.meds.lead import Lead
from meds_hw.gateware.meds.matrices import MatrixStore, MatrixWriter, Shelf
from meds_hw.gateware.meds.rounds import SLOTS, RoundScheduler, attempt_layout
from meds_hw.gateware.meds.seeds import SeedMover
from meds_hw.gateware.meds.transform import Kind, Transform
from meds_hw.gateware.meds.tree import SeedTree
from meds_hw.gateware.meds.xof import Xof
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.ram import Ram
from meds_hw.protocol import Feature
from meds_hw.schemes.meds.sets import max_n, primes


def link(m: Module, source: Any, sink: Any, when: Any = 1) -> None:
    """Join two streams while `when` holds. Of several links to a sink, the last that holds wins."""
    with m.If(when):
        m.d.comb += [sink.valid.eq(source.valid), sink.payload.eq(source.payload)]
        with m.If(sink.ready):
            m.d.comb += source.ready.eq(1)


class Datapath:
    """Adds the blocks to `m` and joins their data streams. Their job streams are the program's.

    So are these: `loading_public` feeds the code store from the unpacker and not the sampler,
    `scaling` puts the divider's quotient on the diagonal in place of 1, and `take_rank` and
    `take_verdict` take a verdict outside the rounds.
    """

    def __init__(self, m: Module, config: CoreConfig, index: Signal) -> None:
        self.config, self.field = config, Field(primes(config))
        self.constant = Constants(m, config.sets, index)
        self.sign = Feature.SIGN in config.features
        self.keygen = self.sign or Feature.KEYGEN in config.features  # A signer checks its keys.
        self.blocks: dict[str, Any] = {}
        self.loading_public, self.scaling = Signal(), Signal()
        self.take_rank, self.take_verdict = Signal(), Signal()
        self._code_tiles = max_n(config) ** 3 // 4
        self._codes = max(params.s for params in config.sets)

        self._create()
        self.prime = self.constant(lambda params: primes(config).index(params.q))
        statics = {"select": index, "prime": self.prime, "n": self.constant(lambda p: p.n)}
        for name, block in self.blocks.items():
            m.submodules[name] = block
            for port, value in statics.items():
                if port in block.signature.members:
                    m.d.comb += getattr(block, port).eq(value)
        self._join_seeds(m)
        self._join_rounds(m)
        if self.keygen:
            self._join_keygen(m)

    def code_base(self, code: Any) -> Any:
        """Where a code starts in the code store."""
        return select(code, [k * self._code_tiles for k in range(self._codes)])

    def _create(self) -> None:
        config, field, n, p = self.config, self.field, max_n(self.config), self.config.parallelism
        shelf, depth = Shelf(config), self._codes * self._code_tiles

        def add(name: str, block: Any) -> Any:
            self.blocks[name] = block
            return block

        self.seeds = add("seeds", SeedMover(config))
        self.xof = add("xof", Xof(field))
        self.challenge = add("challenge", Challenge(config.sets))
        self.tree = add("tree", SeedTree(config.sets, self.challenge.latency))
        longest = max(params.code_elements for params in config.sets) // 2
        self.unpacker = add("unpacker", Unpacker(field, longest))
        self.codes = add("codes", Codes(field, n, depth))

        sources = ["sampler", "unpacker"] + ["inverse", "product", "diagonal"] * self.keygen
        self.writer = add("writer", MatrixWriter(field, shelf, sources))
        tasks = ["row", "a", "rank"]
        sinks = tasks + ["product", "t", "inverter"] * self.keygen
        self.left = add("left", MatrixStore(field, shelf, sinks, tasks))
        self.right = add("right", MatrixStore(field, shelf, ["lead", "b"], ["lead", "b"]))

        self.rounds = add("rounds", RoundScheduler(config.sets))
        self.rank = add("rank", Systemizer(field, n, lanes=2 * p, inverse=False))
        self.ranks = add("ranks", Fifo(1, SLOTS))
        self.lead = add("lead", Lead(field, n, depth, self.codes.latency, p))
        self.inverter = add("inverter", Systemizer(field, n, lanes=2 * p, inverse=True))
        self.transform = add(
            "transform", Transform(field, n, depth, self.codes.latency, p, self.keygen)
        )
        if self.sign:
            rounds = max(params.t for params in config.sets)
            self.attempts = add("attempts", Ram(attempt_layout(config.sets), rounds, block=True))
        if self.keygen:
            self.divider = add("divider", Divider(field))
            self.diagonal = add("diagonal", Diagonal(field, n))

    def _join_seeds(self, m: Module) -> None:
        xof, writer = self.xof, self.writer
        link(m, self.seeds.absorb, xof.i)
        link(m, xof.words, self.seeds.squeezed)
        link(m, xof.challenge, self.challenge.i)
        wiring.connect(m, self.tree.node, self.challenge.node)
        link(m, xof.elements, writer.sources.sampler)
        link(m, self.unpacker.o, writer.sources.unpacker)
        link(m, xof.elements, self.codes.i)
        link(m, self.unpacker.o, self.codes.i, self.loading_public)
        wiring.connect(m, writer.left, self.left.write)
        wiring.connect(m, writer.right, self.right.write)

    def _join_rounds(self, m: Module) -> None:
        rounds, left, right = self.rounds, self.left, self.right
        lead, inverter, transform = self.lead, self.inverter, self.transform
        link(m, left.sinks.rank, self.rank.i)
        link(m, left.sinks.row, lead.a)
        link(m, right.sinks.lead, lead.b)
        link(m, left.sinks.a, transform.a)
        link(m, right.sinks.b, transform.b)
        link(m, lead.o, inverter.i, ~left.serves("inverter"))
        link(m, self.rank.verdict, self.ranks.i)
        link(m, self.ranks.o, rounds.rank, rounds.run)
        link(m, inverter.verdict, rounds.block, rounds.run)
        link(m, inverter.o, transform.t, rounds.forward)
        with m.If(rounds.run & ~rounds.forward):
            m.d.comb += inverter.o.ready.eq(1)
        for port, reader in ((self.codes.spare, lead), (self.codes.read, transform)):
            m.d.comb += [port.addr.eq(reader.code.addr), reader.code.data.eq(port.data)]

        row, whole = self.constant(lambda p: p.n // 2), self.constant(lambda p: p.n**2 // 2)
        for store in (left, right):
            for name in store.tasks.signature.members:
                order, task = getattr(rounds.tasks, name), getattr(store.tasks, name)
                m.d.comb += [task.valid.eq(order.valid), order.ready.eq(task.ready)]
                m.d.comb += task.payload.slot.eq(order.payload.slot)
                m.d.comb += task.payload.count.eq(row if name == "row" else whole)
        m.d.comb += rounds.code.eq(self.tree.step.payload.challenge)

        if self.sign:
            commit = rounds.commit
            m.d.comb += [
                self.attempts.write.en.eq(commit.valid),
                self.attempts.write.addr.eq(commit.payload.round),
                self.attempts.write.data.eq(commit.payload.attempt),
                self.attempts.read.addr.eq(self.tree.step.payload.leaf),
            ]

    def _join_keygen(self, m: Module) -> None:
        sources = self.writer.sources
        link(m, self.left.sinks.product, self.transform.left)
        link(m, self.left.sinks.inverter, self.inverter.i, self.left.serves("inverter"))
        link(m, self.left.sinks.t, self.transform.t, ~self.rounds.forward)
        link(m, self.inverter.o, sources.inverse)
        link(m, self.transform.stored, sources.product)
        link(m, self.diagonal.o, sources.diagonal)
        m.d.comb += [
            self.diagonal.value.eq(delayed(m, Mux(self.scaling, self.divider.o.payload, 1))),
            self.diagonal.restart.eq(self.writer.job.ready),
        ]
        for take, verdict in (
            (self.take_rank, self.ranks.o),
            (self.take_verdict, self.inverter.verdict),
        ):
            with m.If(take):
                m.d.comb += verdict.ready.eq(1)

    def join_round_jobs(self, m: Module) -> None:
        """Let the scheduler's jobs override the program's, which must be joined first."""
        for order, job in (
            (self.rounds.tasks.code, self.lead.job),
            (self.rounds.commit, self.transform.job),
        ):
            m.d.comb += order.ready.eq(job.ready)
            with m.If(self.rounds.run):
                m.d.comb += job.valid.eq(order.valid)
                m.d.comb += job.payload.base.eq(self.code_base(order.payload.code))
        with m.If(self.rounds.run):
            m.d.comb += self.transform.job.payload.kind.eq(Kind.COMMITMENT)
        with m.If(self.rounds.draw.ready & ~self.rounds.draw.payload.again):
            m.d.comb += self.tree.step.ready.eq(1)  # A round's first drawing uses up its leaf.
