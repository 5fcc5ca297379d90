"""Drives an encoder or a decoder on the compiled simulator, and makes errors for it to mend."""

import random
from typing import NamedTuple

from meds_hw.gateware.shell.engine import Engine
from meds_hw.model.binary_field import BinaryField
from meds_hw.model.reed_muller import ReedMuller
from meds_hw.model.reed_solomon import ReedSolomon
from meds_hw.sim import Design, Model

PATIENCE = 2000
"""The cycles without a transfer that count as a hang."""


class Exchange(NamedTuple):
    output: bytes
    taken: list[int]
    """The cycle of each transfer on `i`."""
    given: list[int]

    @property
    def latency(self):
        return self.given[0] - self.taken[-1]

    @property
    def timing(self):
        return self.taken, self.given


class Coder:
    """A block with the ports `select`, `i` and `o`."""

    def __init__(self, block):
        self.model = Model(Design.from_component(block), backend="cxxrtl")
        self._inputs = {port.name for port in self.model.ports if not port.output}
        self._mask = (1 << len(block.i.payload)) - 1
        self._in, self._out = (-(-len(port.payload) // 8) for port in (block.i, block.o))

    def run(self, select, data, length, *, stall=0.0, output_stall=0.0, cycles=None):
        """Send `data`, until `length` bytes have come back or for so many `cycles`."""
        model, rng, output, taken, given = self.model, random.Random(0), b"", [], []
        self._set(select=select, i__valid=0, o__ready=0)
        model.tick(4)
        cycle, offered = 0, False
        while len(output) < length and cycle != cycles:
            word = data[len(taken) * self._in :][: self._in]
            offered = bool(word) and (offered or rng.random() >= stall)
            ready, noise = rng.random() >= output_stall, rng.randbytes(self._in)
            model["i__payload"] = int.from_bytes(word if offered else noise, "little") & self._mask
            model["i__valid"], model["o__ready"] = offered, ready
            model.tick()
            if offered and model["i__ready"]:
                taken.append(cycle)
                offered = False
            if ready and model["o__valid"]:
                given.append(cycle)
                output += model["o__payload"].to_bytes(self._out, "little")
            cycle += 1
            assert cycle < max([0, *taken[-1:], *given[-1:]]) + PATIENCE, "it hangs"
        return Exchange(output, taken, given)

    def scrubbed(self):
        """The whole state after a scrub."""
        self._set(rst=1, scrub__active=1, select=0, i__valid=0, i__payload=0, o__ready=0)
        for address in range(256):
            self._set(scrub__address=address)
            self.model.tick()
        self.model.tick(Engine.flush_cycles)
        self._set(rst=0, scrub__active=0)
        return self.model.state()

    def _set(self, **values):
        for name in self._inputs & values.keys():
            self.model[name] = values[name]


def check_scrub(coder, select, data, length):
    """A scrub at any time leaves one state, and the block works after it."""
    clean = coder.scrubbed()
    whole = coder.run(select, data, length, output_stall=0.5)
    for cycles in range(whole.given[-1] + 1, 0, -(whole.given[-1] // 9)):
        coder.scrubbed()
        coder.run(select, data, length, output_stall=0.5, cycles=cycles)
        state = coder.scrubbed()
        assert {name for name in state if state[name] != clean[name]} == set()
    assert coder.run(select, data, length, output_stall=0.5) == whole


def outer_model(code):
    return ReedSolomon(BinaryField(code.field.modulus, code.generator), code.t)


def inner_model(code):
    return ReedMuller(code.copies, code.index_mask)


def encoded(code, message):
    """By the model of a concatenated code."""
    return inner_model(code.inner).encode(outer_model(code.outer).encode(message))


def with_errors(rng, word, count, size=256):
    """`word` with `count` of its symbols changed."""
    word = bytearray(word)
    for place in rng.sample(range(len(word)), count):
        word[place] ^= rng.randrange(1, size)
    return bytes(word)


def with_flips(rng, block, count):
    flips = sum(1 << bit for bit in rng.sample(range(8 * len(block)), count))
    return (int.from_bytes(block, "little") ^ flips).to_bytes(len(block), "little")


def at_the_limit(rng, code, message):
    """t blocks are other code words, and each of the rest has all the flips that it can bear."""
    word = outer_model(code.outer).encode(message)
    blocks = b""
    for sent, symbol in zip(word, with_errors(rng, word, code.t), strict=True):
        block = inner_model(code.inner).encode(bytes([symbol]))
        blocks += with_flips(rng, block, 32 * code.copies - 1 if symbol == sent else 0)
    return blocks
