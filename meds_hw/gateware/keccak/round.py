"""One round of Keccak-f[1600] (FIPS 202, section 3.2). Lane (x, y) has the index x + 5y."""

from collections.abc import Sequence
from functools import reduce
from operator import xor

from amaranth import Module, Signal, Value

LANE = 64
LANES = 25
ROUNDS = 24


def _round_constants() -> list[int]:
    constants, lfsr = [0] * ROUNDS, 1
    for index in range(ROUNDS):
        for j in range(7):
            constants[index] |= (lfsr & 1) << (2**j - 1)
            lfsr = lfsr << 1 ^ (0x171 if lfsr & 0x80 else 0)
    return constants


def _rotations() -> dict[tuple[int, int], int]:
    rotations, (x, y) = {(0, 0): 0}, (1, 0)
    for t in range(LANES - 1):
        rotations[x, y] = (t + 1) * (t + 2) // 2 % LANE
        x, y = y, (2 * x + 3 * y) % 5
    return rotations


ROUND_CONSTANTS = _round_constants()
ROTATIONS = _rotations()


def round_without_iota(m: Module, state: Sequence[Value]) -> list[Value]:
    """θ, ρ, π and χ, as combinational logic."""

    def lane(name: str, value: Value) -> Signal:
        signal = Signal(LANE, name=name)
        m.d.comb += signal.eq(value)
        return signal

    parity = [lane(f"parity{x}", reduce(xor, state[x::5])) for x in range(5)]
    effect = [lane(f"effect{x}", parity[x - 1] ^ parity[x - 4].rotate_left(1)) for x in range(5)]
    moved = {}
    for (x, y), rotation in ROTATIONS.items():
        mixed = lane(f"theta{x}{y}", state[x + 5 * y] ^ effect[x])
        moved[y, (2 * x + 3 * y) % 5] = lane(f"rho{x}{y}", mixed.rotate_left(rotation))
    return [
        moved[x, y] ^ ~moved[(x + 1) % 5, y] & moved[(x + 2) % 5, y]
        for y in range(5)
        for x in range(5)
    ]
