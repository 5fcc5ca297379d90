"""Whether a command may run."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.config import CoreConfig
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.payloads import BEAT
from meds_hw.protocol import (
    COMMANDS,
    HEADER,
    Command,
    Feature,
    Key,
    Opcode,
    Resident,
    SchemeKind,
    Status,
)


def is_command(opcode: Value, test: Callable[[Command], Any]) -> Value:
    """Whether `opcode` is that of a command for which `test` holds."""
    return opcode.matches(
        *(code for code, command in COMMANDS[SchemeKind.SIGNATURE].items() if test(command))
    )


class Decoder(wiring.Component):
    """Judges a `header` against what the core is built for and what it holds.

    `status` is OK or the reason to refuse, and `select` the index of the header's set. Both follow
    the inputs by `LATENCY` cycles. `key_set` is the index of the resident key's set.
    """

    LATENCY = 2

    header: Any
    resident: Signal
    key_set: Signal
    precomputed: Signal
    status: Signal
    select: Signal

    def __init__(self, config: CoreConfig) -> None:
        self._config = config
        super().__init__(
            {
                "header": In(BEAT),
                "resident": In(Resident),
                "key_set": In(range(len(config.sets))),
                "precomputed": In(1),
                "status": Out(8),
                "select": Out(range(len(config.sets))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        header = data.StructLayout(HEADER)(self.header.data)

        def command(test: Callable[[Command], Any]) -> Value:
            return delayed(m, is_command(header.opcode, test))

        def opcode(code: Opcode) -> Value:
            return delayed(m, header.opcode == code)

        named = delayed(m, Cat(header.set == p.public_key_bytes for p in self._config.sets))
        m.d.sync += self.select.eq(0)
        for index, match in enumerate(named):
            with m.If(match):
                m.d.sync += self.select.eq(index)

        has_set = command(lambda c: c.features)
        needs_secret = command(lambda c: c.key is Key.NEEDS and Feature.SIGN in c.features)
        needs_public = command(lambda c: c.key is Key.NEEDS and Feature.VERIFY in c.features)
        needs_key = needs_secret | needs_public
        has_secret = self.resident.matches(Resident.SECRET, Resident.TRANSIENT, Resident.SEALED)
        has_public = self.resident == Resident.PUBLIC
        refusals = [
            (Status.BAD_COMMAND, ~command(lambda c: True) | delayed(m, header.reserved.any())),
            (Status.UNSUPPORTED_OPERATION, command(lambda c: c.features & ~self._config.features)),
            (Status.UNSUPPORTED_SET, has_set & ~named.any()),
            (Status.RAW_SEED_REFUSED, header.raw_seed & needs_secret),
            (Status.BAD_COMMAND, header.raw_seed & ~opcode(Opcode.SIGN)),
            (Status.BAD_COMMAND, header.transient & ~opcode(Opcode.LOAD_SECRET_KEY)),
            (Status.BAD_LENGTH, self.header.last == command(lambda c: c.takes)),
            (Status.KEY_SEALED, has_set & ~needs_key & (self.resident == Resident.SEALED)),
            (Status.NO_KEY, needs_secret & ~has_secret | needs_public & ~has_public),
            (Status.WRONG_SET, needs_key & ~named.bit_select(self.key_set, 1)),
            (Status.NO_PRECOMPUTATION, opcode(Opcode.SIGN_PRECOMPUTED) & ~self.precomputed),
        ]
        m.d.sync += self.status.eq(Status.OK)
        for status, applies in reversed(refusals):
            with m.If(applies):
                m.d.sync += self.status.eq(status)
        return m
