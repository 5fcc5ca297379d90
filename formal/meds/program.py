"""A bench for the engine's program. Every block is hollow: it may answer anything, at any time."""

from amaranth import Value

from formal.bench import Bench
from formal.meds.contracts import tasks_contract
from formal.meds.instances import AnySet, loose_blocks
from formal.runner import bit_induction
from formal.streams import stays_ready
from meds_hw.gateware.meds.engine import MedsEngine
from meds_hw.gateware.meds.outlet import Outlet

METHOD = bit_induction(5)
CYCLES = 400
"""Enough to reach the end of any command, if no block keeps the program waiting."""


class Running:
    """The program as it runs any one opcode for any one set. `here` is its present address."""

    def __init__(self, config):
        self.b = b = Bench()
        engine, blocks = MedsEngine(config), loose_blocks(config).blocks.values()
        dut = b.add(engine, hollow=set(map(type, blocks)))
        b.add(engine.outlet, name="outlet", hollow=[Outlet])
        self.path, self.program, self.control = dut.path, dut.program, engine.control
        self.params, self.opcode = AnySet(b, config.sets), b.constant(8, "opcode")
        b.m.d.comb += [
            self.control.select.eq(self.params.index),
            self.control.opcode.eq(self.opcode),
            self.control.run.eq(self.params.settled),
        ]
        b.relies_on("the opcode and the set are steady")
        self.mover, rounds, program = self.path.seeds.job, self.path.rounds, self.program
        stays_ready(b, "mover", self.mover, assumed=True)
        b.hint(self.mover.ready)

        self.here = here = b.latest(program.next_address, program.acting)
        fetched = Value.cast(program.current) == Value.cast(b.word(program.table, here))
        b.invariants([(1, (here < len(program.instructions)) & fetched)])
        b.invariants([(here != 0, self.params.settled)])

        self.rounds_over = tasks_contract(b, rounds, assumed=True)
        (leaves_rounds,) = self.testing(rounds.done)
        self.after_rounds = program.instructions[leaves_rounds].then.address
        b.invariants(
            [
                (here < leaves_rounds, ~rounds.run & ~self.rounds_over),
                ((here >= leaves_rounds) & (here < self.after_rounds), rounds.run),
                (here >= self.after_rounds, rounds.run == self.rounds_over),
            ]
        )
        # SymbiYosys cannot trace the undefined rows past the table's end unless it is logic first.
        b.script += ["proc -norom", "memory_collect", "memory_map -rom-only"]

    def command(self, test):
        """Whether `test` holds of the command. Asserts that the branches on it obey it."""
        holds = self.opcode.matches(*self.program.command.opcodes(test))
        for address in self.testing(self.program.command(test)):
            branch = self.program.instructions[address]
            end = max(branch.then.address, branch.otherwise.address)
            within = (self.here > address) & (self.here < end)
            self.b.invariants([(within, holds if end == branch.otherwise.address else ~holds)])
        return holds

    def testing(self, condition):
        """The addresses of the instructions that wait for `condition`, or branch on it."""
        steps = self.program.instructions
        return [address for address, step in enumerate(steps) if step.condition is condition]

    def moves(self, **fields):
        """Whether a move with these fields is given in this cycle."""
        given = self.mover.valid
        for name, value in fields.items():
            given &= self.mover.payload[name] == value
        return given

    def address_of_move(self, **fields):
        """Where the one move is that has this source or sink, or both."""
        (address,) = [
            address
            for address, move in self.program.payloads(self.mover).items()
            if all(move[name] == kind.value for name, kind in fields.items())
        ]
        return address
