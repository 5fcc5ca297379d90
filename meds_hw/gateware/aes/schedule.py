"""The key expansion of AES-128, a row of a round key per clock."""

from itertools import accumulate
from operator import xor
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.aes.steps import BLOCK, FIELD, LAST_ROUND, ROWS, bytes_of, substituted
from meds_hw.gateware.delay import delayed
from meds_hw.gateware.layers import separate_copies
from meds_hw.gateware.select import select

STEPS = ROWS * (LAST_ROUND + 1)


class KeySchedule(wiring.Component):
    """Expands `key` into the round keys from `first` on, which end up in `keys`.

    `step` rests at 0 for two cycles or more, counts up to `STEPS`, and stays there while the keys
    are in use. Row n of the expansion enters a shift register in step n. A row needs one S-box,
    where a column would need four. The earlier round keys pass through `keys[0]` on their way
    out, each in the step that `passing` gives.
    """

    step: Signal
    key: Signal
    keys: Any

    def __init__(self, first: int) -> None:
        self._count = LAST_ROUND + 1 - first
        keys = data.ArrayLayout(BLOCK, self._count)
        super().__init__({"step": In(range(STEPS + 1)), "key": In(BLOCK), "keys": Out(keys)})

    def passing(self, number: int) -> int:
        """The step in which `keys[0]` is the key of round `number`."""
        return ROWS * (self._count + number)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # The newest is first. At rest the chain goes on shifting, which flushes it.
        rows = [Signal(32, name=f"row{age}", reset_less=True) for age in range(ROWS * self._count)]
        key_rows = [Cat(bytes_of(self.key)[row::ROWS]) for row in range(ROWS)]
        sums = list(accumulate(bytes_of(rows[ROWS - 1]), xor, initial=self._feedback(m, rows)))
        loading = self.step < ROWS
        sources = [Mux(loading, select(self.step, key_rows), Cat(sums[1:])), *rows]

        enables = separate_copies(m, "shifting", self.step < STEPS - 1, self._count)
        for age, row in enumerate(rows):
            with m.If(enables[age // ROWS]):
                m.d.sync += row.eq(sources[age])
        for index in range(self._count):
            own = rows[::-1][ROWS * index :][:ROWS]
            columns = zip(*map(bytes_of, own), strict=True)
            m.d.comb += self.keys[index].eq(Cat(byte for column in columns for byte in column))
        return m

    def _feedback(self, m: Module, rows: list[Signal]) -> Value:
        """This step's byte of SubWord(RotWord(w)) ⊕ Rcon, which is begun two steps ahead.

        It comes from the last key's next row. For the bottom row that is the top one, a key older.
        """
        wraps = self.step[:2] == (ROWS - 1) - 2
        byte = delayed(m, bytes_of(Mux(wraps, rows[ROWS], rows[0]))[-1])
        constants = [
            FIELD.power(2, step // ROWS) if step % ROWS == ROWS - 1 else 0 for step in range(STEPS)
        ]
        return delayed(m, substituted(m, "sbox", byte) ^ select(self.step, constants))
