"""Following an engine's `Program`, whatever the scheme."""

from amaranth import Value

from formal.bench import Bench

SETTLING_CYCLES = 3
"""How long the bench waits before `run`, while the blocks take in their constants."""

TABLES_AS_LOGIC = ["proc -norom", "memory_collect", "memory_map -rom-only"]
"""SymbiYosys cannot trace the undefined rows past a table's end unless it is logic first."""


class Follower:
    """`program` as it runs any one opcode for any one set. `here` is its present address."""

    def __init__(self, b: Bench, control, program, set_index) -> None:
        self.b, self.control, self.program = b, control, program
        self.opcode, self.settled = b.constant(8, "opcode"), b.past(1, SETTLING_CYCLES)
        b.m.d.comb += [
            control.select.eq(set_index),
            control.opcode.eq(self.opcode),
            control.run.eq(self.settled),
        ]
        b.relies_on("the opcode and the set are steady")

        self.here = here = b.latest(program.next_address, program.acting)
        fetched = Value.cast(program.current) == Value.cast(b.word(program.table, here))
        b.invariants([(1, (here < len(program.instructions)) & fetched), (here != 0, self.settled)])
        b.script += TABLES_AS_LOGIC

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

    def giving(self, port, **fields):
        """The addresses of the instructions that give `port` these numbers in its fields."""
        return [
            address
            for address, payload in self.program.payloads(port).items()
            if all(
                type(payload.get(name)) is int and payload[name] == fields[name] for name in fields
            )
        ]
