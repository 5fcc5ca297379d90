"""A bench for the engine's program and the datapath's wiring, with the large blocks hollow."""

from amaranth import Cat

from formal.bench import Bench
from formal.programs import Follower
from formal.runner import bit_induction
from formal.streams import fires
from formal.test_pump import pump_contract
from formal.tiers import quick_only
from meds_hw.config import CoreConfig
from meds_hw.gateware.codec.pump import Pump
from meds_hw.gateware.codes.concatenated import ConcatenatedDecoder, ConcatenatedEncoder
from meds_hw.gateware.hqc import needs
from meds_hw.gateware.hqc.core import HqcEngine
from meds_hw.gateware.hqc.hasher import Hasher
from meds_hw.gateware.hqc.sampler import PositionSampler
from meds_hw.gateware.poly.cyclic import CyclicMultiplier
from meds_hw.gateware.poly.scatter import Scatter
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.scratch import Scratch
from meds_hw.gateware.storage.tape import Tape
from meds_hw.protocol import Feature, words
from meds_hw.schemes.hqc import SCHEME

METHOD = bit_induction(6)
CYCLES = 400
"""Enough to reach the end of any command, if no block keeps the program waiting."""

_FEATURES = SCHEME.kind.operations | Feature.ENTROPY
CONFIGS = {
    "one sponge": CoreConfig(SCHEME.sets, _FEATURES, parallelism=10),
    "two sponges": CoreConfig(SCHEME.sets, _FEATURES, parallelism=14),
}
"""The program and the wiring have these two forms. Each is proved with all sets and commands."""

LARGE_BLOCKS = (
    Hasher,
    PositionSampler,
    Scatter,
    CyclicMultiplier,
    ConcatenatedEncoder,
    ConcatenatedDecoder,
    Tape,
    Scratch,
)

FORMS = quick_only("two sponges", among=CONFIGS)


class Running(Follower):
    """The pumps keep their contract. The large blocks may answer anything, at any time.

    The search for covers and bugs tries only runs in which every job ends at once. With
    `slow_comparison`, that of u may take any time.
    """

    def __init__(self, form, *, slow_comparison=False):
        b, config = Bench(), CONFIGS[form]
        self.engine = HqcEngine(config)
        dut = b.add(self.engine, hollow=[*LARGE_BLOCKS, Pump])
        index = b.constant(range(len(config.sets)), "set")
        super().__init__(b, self.engine.control, dut.machine, index)
        self.path, self.pumps = dut.path, dut.path.pumps
        self.of_set = lambda quantity: select(index, [quantity(each) for each in config.sets])
        self.vector = self.of_set(lambda params: words(params.vector_bytes))
        self.code_word = self.of_set(lambda params: words(params.code_bytes))
        self.jobs = {name: pump_contract(b, self.pumps[name], assumed=True) for name in self.pumps}
        """Each pump's latest."""

        self.decapsulates = self.command(needs.decapsulates)
        self.encapsulates = self.command(needs.encapsulates)
        self.encrypts = self.command(needs.encrypts)
        self._hint_that_nothing_waits(slow_comparison)

    def _hint_that_nothing_waits(self, slow_comparison):
        b, path, multiplier = self.b, self.path, self.path.multiplier
        for name, pump in self.pumps.items():
            prompt = pump.job.ready != b.past(fires(pump.job))
            if slow_comparison and name == "outlet":
                prompt |= (self.jobs[name].sources & self.bits(pump.sources, "u")).any()
            b.hint(prompt)
        ports = [multiplier.job, path.positions.start, *(each.job for each in multiplier.loaders)]
        ports += [hasher.start for hasher in path.hashers.values()]
        b.hint(Cat(multiplier.idle, path.positions.finished, (port.ready for port in ports)).all())

    def bits(self, ports, *names):
        """The `sources` or `sinks` of a job that chooses just these."""
        return sum(1 << list(ports).index(self.path.port_name(name)) for name in names)

    def uses(self, name, *, source=None, sink=None):
        """Whether this pump is given a job that has this source, or this sink."""
        pump = self.pumps[name]
        ports, field = (pump.sources, "sources") if source else (pump.sinks, "sinks")
        return pump.job.valid & (pump.job.payload[field] & self.bits(ports, source or sink)).any()

    def gives(self, name, sources, sinks=None, **fields):
        """Whether this pump is given a job with just these sources and sinks, and these fields."""
        pump = self.pumps[name]
        fields["sources"] = self.bits(pump.sources, *sources)
        if sinks:
            fields["sinks"] = self.bits(pump.sinks, *sinks)
        return pump.job.valid & Cat(pump.job.payload[k] == v for k, v in fields.items()).all()
