"""What the tiny engines are made of: a `Mover`, its memories, and a program that steers it."""

from amaranth import Cat, Module, Mux
from amaranth.lib import wiring

from meds_hw.gateware.program.commands import Commands
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.program.sequencer import Program
from meds_hw.gateware.shell.engine import Engine
from meds_hw.gateware.storage.ram import Ram
from meds_hw.gateware.storage.scrub import Lifetime, share_scrub, using
from meds_hw.protocol import WORD_BYTES, PacketField, words
from tests.tiny.mover import ADDRESS, Mover, Sink, Source


class TinyEngine(Engine):
    """A scheme's engine says which `values` it stores, and has a `program`."""

    flush_cycles = 8

    def values(self, params):
        """For each lifetime, the names and sizes of the values in its memory."""
        raise NotImplementedError

    def program(self, p):
        """Add to the `Machine` the steps of every command."""
        raise NotImplementedError

    def words_written(self, lifetime, params, command):
        """A public key goes to the key's memory. Any other command may fill all of its set's."""
        if command.takes == (PacketField.PUBLIC_KEY,) and lifetime is not Lifetime.KEY:
            return 0
        return self._words_stored(lifetime, params)

    def _words_stored(self, lifetime, params):
        return sum(map(words, self.values(params)[lifetime].values()))

    def memory(self, lifetime):
        depth = max(self._words_stored(lifetime, params) for params in self.config.sets)
        ram = Ram(64, depth, block=False, lifetime=lifetime)
        return using(ram, lambda params, command: self.words_written(lifetime, params, command))

    def elaborate(self, platform):
        m = Module()
        config, control = self.config, self.control
        memories = {lifetime: self.memory(lifetime) for lifetime in self.values(config.sets[0])}
        m.submodules.mover = mover = Mover(memories, config.parallelism)
        wiring.connect(m, wiring.flipped(self.fields), mover.fields)
        wiring.connect(m, wiring.flipped(self.entropy), mover.entropy)
        wiring.connect(m, mover.results, wiring.flipped(self.results))
        share_scrub(m, self.scrub, mover)
        m.d.comb += [
            mover.counter.eq(control.counter),
            control.valid.eq(~mover.differs),
            self.activity.eq(Cat(~mover.job.ready, mover.mixing)),
        ]

        p = Machine(m, self, mover)
        p.wait(control.run)
        self.program(p)
        p.pulse(control.finished, once=mover.job.ready)
        p.halt()
        p.build(m)
        return m


class Machine(Program):
    """A program whose instructions work on the engine's `values`, by their names."""

    def __init__(self, m, engine, mover):
        config, control = engine.config, engine.control
        super().__init__(Commands(m, config.commands, control.opcode))
        self.raw_seed = control.raw_seed
        self._constant = Constants(m, config.sets, control.select)
        self._values, self._mover = engine.values, mover

    def take(self, *names, source=Source.FIELDS):
        for name in names:
            self._move(name, source, Sink.MEMORY, target=self._address(name))

    def give(self, *names):
        for name in names:
            self._move(name, Source.MEMORY, Sink.RESULTS, origin=self._address(name))

    def begin(self, purpose, *names):
        """Start a sponge, and absorb these values."""
        number = self._constant(lambda params: params.number)
        self.issue(self._mover.begin, purpose=int(purpose), number=number)
        self.absorb(*names)

    def absorb(self, *names):
        for name in names:
            self._move(name, Source.MEMORY, Sink.SPONGE, origin=self._address(name))

    def absorb_from(self, source):
        """Absorb the counter or the message."""
        self.issue(self._mover.job, source=source, sink=Sink.SPONGE, size=WORD_BYTES)

    def absorb_either(self, if_equal, otherwise):
        """Absorb one of two values of the same size, as the comparisons found. It is no branch."""
        self.wait(self._mover.job.ready)
        origin = Mux(self._mover.differs, self._address(otherwise), self._address(if_equal))
        self._move(if_equal, Source.MEMORY, Sink.SPONGE, origin=origin)

    def squeeze(self, *names):
        for name in names:
            self._move(name, Source.ZEROS, Sink.MEMORY, target=self._address(name), masked=1)

    def mask(self, name, *, into):
        places = {"origin": self._address(name), "target": self._address(into)}
        self._move(name, Source.MEMORY, Sink.MEMORY, masked=1, **places)

    def compare(self, name):
        """Squeeze, and compare with this value. That decides the verdict."""
        self._move(name, Source.ZEROS, Sink.COMPARISON, target=self._address(name), masked=1)

    def _move(self, name, source, sink, **fields):
        size = self._constant(lambda params: self._find(params, name)[1])
        self.issue(self._mover.job, source=source, sink=sink, size=size, **fields)

    def _address(self, name):
        return self._constant(lambda params: self._find(params, name)[0])

    def _find(self, params, name):
        """A value's address and size."""
        for lifetime, sizes in self._values(params).items():
            place = {"memory": list(Lifetime).index(lifetime), "word": 0}
            for other, size in sizes.items():
                if other == name:
                    return ADDRESS.const(place).as_bits(), size
                place["word"] += words(size)
        raise KeyError(name)
