"""One round of Keccak-f[1600] (FIPS 202, section 3.2). Lane (x, y) has the index x + 5y."""

from collections.abc import Sequence
from functools import reduce
from operator import xor

from amaranth import Module, Signal, Value

from meds_hw.gateware.layers import lut_layer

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


def _rotations() -> list[int]:
    rotations, x, y = [0] * LANES, 1, 0
    for t in range(LANES - 1):
        rotations[x + 5 * y] = (t + 1) * (t + 2) // 2 % LANE
        x, y = y, (2 * x + 3 * y) % 5
    return rotations


ROUND_CONSTANTS = _round_constants()
ROTATIONS = _rotations()
SOURCES = [(x + 3 * y) % 5 + 5 * x for y in range(5) for x in range(5)]
"""The lane that π moves to each place."""


def keccak_round(m: Module, state: Sequence[Value], addend: Sequence[Value]) -> list[Signal]:
    """θ, ρ, π and χ of `state`, with `addend` XORed into the first lanes. ι is part of `addend`.

    It is arranged for six-input LUTs, of which it takes 2,112, and 448 more for 17 addend lanes.
    """
    # θ adds the parities of two columns to each lane. A LUT has room for one parity and the five
    # bits of the other, and every such pair of columns includes one of these three.
    columns = [state[x::5] for x in range(5)]
    parities = lut_layer(m, "parity", [reduce(xor, column) for column in columns[:3]])
    terms = [[parity] for parity in parities] + columns[3:]
    sums = [[*terms[x - 1], *(lane.rotate_left(1) for lane in terms[x - 4])] for x in range(5)]
    effects = lut_layer(m, "effect", [reduce(xor, parts) for parts in sums])
    mixed = [lane ^ effects[k % 5] for k, lane in enumerate(state)]

    # χ takes three bits of the state and their three effects. An addend would be a seventh input,
    # so one of the three is mixed beforehand: lane 2 of the row for lanes 0 to 2, else lane 4.
    early = sorted({SOURCES[k - k % 5 + (2 if k % 5 < 3 else 4)] for k in range(len(addend))})
    for k, lane in zip(early, lut_layer(m, "theta", [mixed[k] for k in early]), strict=True):
        mixed[k] = lane

    moved = [mixed[k].rotate_left(ROTATIONS[k]) for k in SOURCES]
    rows = [moved[k : k + 5] for k in range(0, LANES, 5)]
    chi = [row[x] ^ ~row[(x + 1) % 5] & row[(x + 2) % 5] for row in rows for x in range(5)]
    for k, lane in enumerate(addend):
        chi[k] ^= lane
    return lut_layer(m, "chi", chi)
