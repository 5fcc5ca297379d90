"""A bench for the engine's program. Every block is hollow: it may answer anything, at any time."""

from formal.bench import Bench
from formal.meds.contracts import tasks_contract
from formal.meds.instances import AnySet, loose_blocks
from formal.programs import Follower
from formal.runner import bit_induction
from formal.streams import stays_ready
from meds_hw.gateware.meds.engine import MedsEngine
from meds_hw.gateware.meds.outlet import Outlet

METHOD = bit_induction(5)
CYCLES = 400
"""Enough to reach the end of any command, if no block keeps the program waiting."""


class Running(Follower):
    """MEDS's program, with what is known of its mover and its rounds."""

    def __init__(self, config):
        b, engine, blocks = Bench(), MedsEngine(config), loose_blocks(config).blocks.values()
        dut = b.add(engine, hollow=set(map(type, blocks)))
        b.add(engine.outlet, name="outlet", hollow=[Outlet])
        self.path, self.params = dut.path, AnySet(b, config.sets)
        super().__init__(b, engine.control, dut.program, self.params.index)
        self.mover, rounds, here = self.path.seeds.job, self.path.rounds, self.here
        stays_ready(b, "mover", self.mover, assumed=True)
        b.hint(self.mover.ready)

        self.rounds_over = tasks_contract(b, rounds, assumed=True)
        (leaves_rounds,) = self.testing(rounds.done)
        self.after_rounds = self.program.instructions[leaves_rounds].then.address
        b.invariants(
            [
                (here < leaves_rounds, ~rounds.run & ~self.rounds_over),
                ((here >= leaves_rounds) & (here < self.after_rounds), rounds.run),
                (here >= self.after_rounds, rounds.run == self.rounds_over),
            ]
        )

    def moves(self, **fields):
        """Whether a move with these fields is given in this cycle."""
        given = self.mover.valid
        for name, value in fields.items():
            given &= self.mover.payload[name] == value
        return given

    def address_of_move(self, **fields):
        """Where the one move is that has this source or sink, or both."""
        (address,) = self.giving(self.mover, **{name: kind.value for name, kind in fields.items()})
        return address
