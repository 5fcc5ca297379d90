"""The engine's blocks, and the wires between them."""

from functools import partial, reduce
from operator import or_, xor
from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring

from meds_hw.gateware.aes import CounterStream
from meds_hw.gateware.blocks import add_block
from meds_hw.gateware.codec.cutter import Cutter
from meds_hw.gateware.codec.pump import Pump
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.layers import separate_copies
from meds_hw.gateware.linalg.banks import BankArray, Solver
from meds_hw.gateware.linalg.banks.geometry import WORD_LATENCY
from meds_hw.gateware.mayo import needs, seed_map
from meds_hw.gateware.mayo.folder import Folder
from meds_hw.gateware.mayo.hasher import MessageHasher
from meds_hw.gateware.mayo.horner import Horner
from meds_hw.gateware.mayo.intake import Intake
from meds_hw.gateware.mayo.packer import VectorPacker
from meds_hw.gateware.mayo.shape import MayoShape
from meds_hw.gateware.mayo.sweeper import Sweeper
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.storage.fifo import Fifo
from meds_hw.gateware.storage.scratch import Scratch
from meds_hw.gateware.storage.scrub import Lifetime, share_scrub, using
from meds_hw.gateware.storage.store import Store
from meds_hw.gateware.streams import choose, link, take
from meds_hw.protocol import Feature, words
from meds_hw.schemes.mayo.limits import aes_blocks
from meds_hw.schemes.mayo.sets import MAX_ATTEMPTS

_ENTRIES_AHEAD = 32
"""The words of P that can queue, so that AES runs on while a row's sums are spread."""


class MayoDatapath:
    """Adds the blocks to `m`.

    Seeds move through the pump. Vectors come in through the intake, wait in the store, and leave
    through the packer. The sweeper, the folder and the solver take turns at the array.
    """

    def __init__(self, m: Module, engine: Any, index: Signal) -> None:
        self._m, self._engine = m, engine
        self._add = partial(add_block, m, index, engine.scrub)
        self.shape = MayoShape(engine.config)
        self.constant = Constants(m, engine.config.sets, index)
        self.attempt = Signal(range(MAX_ATTEMPTS), name="attempt")
        self.cuts_hash = Signal(name="cuts_hash")
        """The intake reads the hash's output, and not the command."""
        self.solves = Signal(name="solves")
        """The intake's plain pieces are for the solver, and not for the pump."""

        self._sources: dict[str, Any] = {"command": engine.words}
        self._sinks: dict[str, Any] = {"results": engine.results}
        self._add_hashes()
        self._add_arithmetic()
        self._add_store()
        self._feed_array()
        self._add_pump()

    def _add_hashes(self) -> None:
        m, shape = self._m, self.shape
        scratch = Scratch(64, seed_map.END, {Lifetime.KEY: seed_map.OF_THE_KEY})
        self.scratch, self.hasher = (
            self._add("scratch", scratch),
            self._add("hash", MessageHasher()),
        )
        link(m, self._engine.fields, self.hasher.message)

        aes = self.aes = self._add("aes", CounterStream(aes_blocks(shape.config), depth=32))
        sizes = [params.vector_bytes for params in shape.config.sets]
        word_bits = shape.geometry.word_bits
        cutter = self._add(
            "cutter", Cutter(len(aes.o.payload) // 8, word_bits // 8, sizes, skid=False)
        )
        self.entries = Fifo(word_bits, _ENTRIES_AHEAD)
        m.submodules.entries = ResetInserter(cutter.clear)(self.entries)
        share_scrub(m, self._engine.scrub, self.entries)
        wiring.connect(m, aes.o, cutter.i)
        wiring.connect(m, cutter.o, self.entries.i)
        m.d.sync += cutter.clear.eq(aes.start.valid)

        self._sources |= {"scratch": scratch.o, "hash": self.hasher.o}
        self._sinks |= {"scratch": scratch.i, "hash": self.hasher.i, "aes": aes.start}

    def _add_arithmetic(self) -> None:
        m, shape, sets = self._m, self.shape, self.shape.config.sets
        array = self.array = self._add("array", BankArray(shape.geometry))
        sweeper = self.sweeper = self._add("sweeper", Sweeper(shape))
        self.folder = self._add("folder", Folder(shape))
        horner = Horner(sets, shape.geometry.word_bits, jumps=shape.has(needs.evaluates))
        self.horner = self._add("horner", horner)
        m.d.comb += [
            sweeper.picked.eq(array.picked),
            sweeper.expanded.valid.eq(self.entries.o.valid),
            self.entries.o.ready.eq(sweeper.expanded.ready),
            horner.step.eq(delayed(m, self.folder.horner, WORD_LATENCY - 1)),
            horner.word.eq(array.word),
        ]
        controllers = [sweeper, self.folder]
        if shape.has(needs.signs):
            solver = Solver(shape.geometry, [shape.places(params).system for params in sets])
            self.solver = self._add("solver", solver)
            m.d.comb += [solver.word.eq(array.word), solver.picked.eq(array.picked)]
            wiring.connect(m, solver.o, sweeper.solution)
            controllers.append(solver)
        m.d.comb += array.step.eq(reduce(or_, (each.step.as_value() for each in controllers)))

    def _add_store(self) -> None:
        m, shape, sweeper = self._m, self.shape, self.sweeper
        depth, word_bits = shape.store_depth, shape.geometry.word_bits
        store = Store(word_bits, depth, depth, {Lifetime.KEY: range(shape.key_at, depth)})
        self.store = self._add("store", using(store, shape.store_words_used))
        m.d.comb += sweeper.stored.valid.eq(store.o.valid)
        take(m, store.o, sweeper.stored.ready)

        intake = self.intake = self._add("intake", Intake(shape))
        choose(m, self.cuts_hash, self.hasher.o, self._engine.words, intake.i)
        wiring.connect(m, intake.table, sweeper.table)
        if shape.has(needs.evaluates):
            self._sources["intake"] = pieces = stream.Signature(64).create(path=("pieces",))
            link(m, intake.o, pieces, ~self.solves)
        if shape.has(needs.signs):
            link(m, intake.o, self.solver.free, self.solves)

        saves = [each.save for each in (sweeper, self.folder)]
        from_array = delayed(m, Cat(save.en for save in saves).any())
        address = delayed(m, Mux(sweeper.save.en, *(save.addr for save in saves)))
        m.d.comb += [
            store.write.en.eq(from_array | intake.store.en),
            store.write.addr.eq(Mux(from_array, address, intake.store.addr)),
            store.write.data.eq(Mux(from_array, delayed(m, self.array.word), intake.store.data)),
        ]
        if shape.has(needs.gives_vectors):
            most = max(max(p.k, p.p3_entries) for p in shape.config.sets)
            self.packer = self._add("packer", VectorPacker(word_bits, most))
            link(m, store.o, self.packer.i)
            self._sources["packer"] = self.packer.o

    def _feed_array(self) -> None:
        """The feed is the sum of the words that its step asks for, each stripe by its own copy."""
        m, g, sweeper = self._m, self.shape.geometry, self.sweeper
        total = self.horner.sum
        expanded, stored = (Signal(g.word_bits, name=name) for name in ("expanded", "stored"))
        with m.If(sweeper.samples):
            m.d.sync += [expanded.eq(self.entries.o.payload), stored.eq(self.store.o.payload)]
        wanted = Cat(sweeper.adds_expanded, sweeper.adds_stored, self.folder.feeds)
        offers = [delayed(m, expanded), delayed(m, stored), total, total[g.word_bits :]]
        for stripe, chosen in enumerate(separate_copies(m, "feeds", wanted, g.stripes)):
            *streams, low, high = (
                Mux(bit, word[64 * stripe :][:64], 0)
                for bit, word in zip(chosen, offers, strict=True)
            )
            # Each register zeroes itself by its reset input, which takes no LUT.
            terms = [delayed(m, term) for term in (*streams, low | high)]
            m.d.comb += self.array.feed.word_select(stripe, 64).eq(reduce(xor, terms))

    def _add_pump(self) -> None:
        m, shape, engine = self._m, self.shape, self._engine
        if Feature.ENTROPY in shape.config.features:
            self._sources["entropy"] = engine.entropy
        if shape.has(needs.signs):
            for name, number in {
                "counter": engine.control.counter,
                "attempt": self.attempt,
            }.items():
                self._sources[name] = source = stream.Signature(64).create(path=(name,))
                m.d.comb += [source.valid.eq(1), source.payload.eq(number)]

        sizes = [
            size for p in shape.config.sets for size in (p.public_key_bytes, p.signature_bytes)
        ]
        place = range(seed_map.END)
        most = max(seed_map.END, words(max(sizes)))
        pump = Pump(
            list(self._sources), list(self._sinks), most, {"origin": place, "target": place}
        )
        m.submodules.pump = self.pump = pump
        for name, port in pump.sources.items():
            link(m, self._sources[name], port)
        for name, port in pump.sinks.items():
            link(m, port, self._sinks[name])
        job, seek = pump.job, self.scratch.seek
        m.d.comb += seek.valid.eq(job.valid)
        m.d.comb += seek.payload.eq(Cat(job.payload.origin, job.payload.target))
