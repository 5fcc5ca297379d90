"""Conditions on the command that is running."""

from collections.abc import Callable, Mapping
from typing import Any

from amaranth import Module, Value

from meds_hw.gateware.delay import delayed
from meds_hw.protocol import Command, Opcode

CommandTest = Callable[[Command], Any]


class Commands:
    """Calling this with a test of a `Command` tells whether it holds of the one called `opcode`.

    The answer is registered, so it follows `opcode` by a cycle, in reset too. It is 0 for an
    opcode that is not in `commands`.
    """

    def __init__(self, m: Module, commands: Mapping[Opcode, Command], opcode: Value) -> None:
        m.submodules.commands = self._m = Module()  # out of the reach of the caller's `m.If`
        self._commands, self._opcode = commands, opcode
        self._known: dict[tuple[Opcode, ...], Value] = {}

    def __call__(self, test: CommandTest) -> Value:
        return self.among(*self.opcodes(test))

    def among(self, *opcodes: Opcode) -> Value:
        if opcodes not in self._known:
            self._known[opcodes] = delayed(self._m, self._opcode.matches(*opcodes))
        return self._known[opcodes]

    def opcodes(self, test: CommandTest) -> list[Opcode]:
        return [opcode for opcode, command in self._commands.items() if test(command)]
