"""Drives a `Transform` cycle by cycle, on either simulator, and checks it against NumPy."""

import random
from collections import deque

import numpy as np
from amaranth import Value
from amaranth.lib.wiring import Out

from meds_hw.gateware.codec.pack import elements_layout
from meds_hw.gateware.meds.transform import CodePart, Transform
from meds_hw.gateware.shell.engine import Engine
from meds_hw.gateware.storage.scrub import SCRUB_DEPTH
from tests.harness import pairs, simulate

CODES = 2
CODE_LATENCY = 4
PATIENCE = 20_000


def transform(field, max_n, parallelism, products=True):
    return Transform(field, max_n, CODES * max_n**3 // 4, CODE_LATENCY, parallelism, products)


def expected_rows(code, t, a, b, kind, q):
    slices = (a @ (np.tensordot(t, code, 1) % q) % q) @ b % q
    if kind is CodePart.FIRST_TWO:
        return np.concatenate(slices[:2])
    if kind is CodePart.PUBLIC:
        return np.concatenate([slices[1, -1:], *slices[2:, 1:]])
    return np.concatenate(slices[:, 1:])


class Bench:
    """Queue work with `job` and `product`, then play the cycles of `run`.

    `settle`, `run` and `scrub` are generators: they yield the inputs of each cycle, by port name,
    and are sent the outputs. With `largest`, every entry is q − 1.
    """

    def __init__(self, block, field, n, *, prime=0, seed=0, largest=False):
        self.block, self.field, self.n, self.prime = block, field, n, prime
        self.q, self.largest = field.primes[prime], largest
        self.rng = np.random.default_rng(seed)
        self.codes = self.random(CODES, n, n, n)
        tiles = self.codes.reshape(CODES, n // 2, 2, n, n // 2, 2).transpose(0, 1, 3, 4, 2, 5)
        self.tiles = [field.tile.const(tile).as_bits() for tile in tiles.reshape(-1, 2, 2).tolist()]
        names = ["job", "t", "a", "b"] + (["product", "left"] if block.loader else [])
        self.queued = {name: deque() for name in names}
        self.due, self.kept = deque(), None
        self.ends, self.trace = [], []
        """The cycle of each result's last beat, and the control outputs of every cycle."""

    def random(self, *shape):
        return self.rng.integers(self.q - 1 if self.largest else 0, self.q, shape)

    def queue(self, name, payloads):
        shape = getattr(self.block, name).payload.shape()
        self.queued[name] += [shape.const(payload).as_bits() for payload in payloads]

    def job(self, kind=CodePart.COMMITMENT):
        index, matrices = len(self.due) % CODES, self.random(3, self.n, self.n)
        self.queue("job", [{"base": index * self.n**3 // 4, "kind": kind}])
        for name, matrix in zip("tab", matrices, strict=True):
            self.queue(name, pairs(matrix))
        rows = expected_rows(self.codes[index], *matrices, kind, self.q)
        self.due.append(("stored" if kind is CodePart.FIRST_TWO else "o", deque(pairs(rows))))

    def product(self, vector=0, keep=0, to_store=0):
        right = self.kept
        if right is None:
            right = self.random(self.n, self.n)
            self.queue("b", pairs(right))
        self.kept = right if keep else None
        left = self.random(1 if vector else self.n, self.n)
        self.queue("product", [{"vector": vector, "keep": keep, "to_store": to_store}])
        self.queue("left", pairs(left))
        self.due.append(("stored" if to_store else "o", deque(pairs(left @ right % self.q))))

    def settle(self):
        for _ in range(16):
            yield {"n": self.n} | ({"prime": self.prime} if len(self.field.primes) > 1 else {})

    def scrub(self):
        """Only for a compiled model, where the reset is a port."""
        quiet = {f"{name}__{part}": 0 for name in self.queued for part in ("valid", "payload")}
        yield quiet | {"code__data": 0, "rst": 1, "scrub__active": 1}
        for cycle in range(SCRUB_DEPTH + Engine.flush_cycles):
            yield {"scrub__address": min(cycle, SCRUB_DEPTH - 1)}
        yield {"rst": 0, "scrub__active": 0}

    def run(self, stall=0.0, output_stall=0.0, cycles=None):
        """Until everything is delivered, or for so many `cycles`."""
        rng, offered = random.Random(0), set()
        addresses = deque([0] * CODE_LATENCY, CODE_LATENCY)
        sinks = ["o", "stored"] if self.block.loader else ["o"]
        pairs_taken, outstanding, self.ends = dict.fromkeys("tab", 0), 0, []
        cycle = progress = 0
        while cycle != cycles and (self.due or cycle < self.ends[-1] + 3):
            offered |= {name for name, q in self.queued.items() if q and rng.random() >= stall}
            inputs = {f"{name}__valid": name in offered for name in self.queued}
            inputs |= {f"{name}__payload": self.queued[name][0] for name in offered}
            inputs |= {f"{name}__ready": rng.random() >= output_stall for name in sinks}
            outputs = yield inputs | {"code__data": self.tiles[addresses[0] % len(self.tiles)]}
            addresses.append(outputs["code__addr"])
            self.trace.append([value for port, value in outputs.items() if "payload" not in port])

            if cycle - 1 not in self.ends[-1:]:  # `idle` rises a cycle late.
                assert outputs["idle"] == (outstanding == 0)
            for name, count in pairs_taken.items():
                assert outputs[f"{name}__ready"] or count % (self.n**2 // 2) == 0
            for name in [name for name in offered if outputs[f"{name}__ready"]]:
                offered.remove(name)
                self.queued[name].popleft()
                outstanding += name in ("job", "product")
                if name in pairs_taken:
                    pairs_taken[name] += 1
            for name in sinks:
                if outputs[f"{name}__valid"] and inputs[f"{name}__ready"]:
                    progress = cycle
                    if self.check_beat(name, outputs[f"{name}__payload"]):
                        self.ends.append(cycle)
                        outstanding -= 1
            cycle += 1
            assert cycle - progress < PATIENCE, "the transform hangs"

    def check_beat(self, port, bits):
        """Give whether this beat ends a result."""
        due_port, due = self.due[0]
        assert port == due_port
        beat = elements_layout(self.field).from_bits(bits)
        for pair in list(beat.pairs)[: 1 + beat.both]:
            assert list(pair) == due.popleft()
        assert beat.align == (port == "o" and not due)
        if not due:
            self.due.popleft()
        return not due


def ports(block):
    """The block's ports by their exported names, and the names of the outputs."""
    flat = [("__".join(path), member, v) for path, member, v in block.signature.flatten(block)]
    outputs = [name for name, member, _ in flat if member.flow == Out]
    return {name: Value.cast(value) for name, _, value in flat}, outputs


def interpret(block, script):
    """Play a generator of cycles on Amaranth's simulator."""
    signals, outputs = ports(block)

    async def testbench(ctx):
        state, inputs = {}, next(script)
        while inputs is not None:
            for name, value in inputs.items() - state.items():
                ctx.set(signals[name], value)
            state |= inputs
            _, _, *values = await ctx.tick().sample(*(signals[name] for name in outputs))
            inputs = advance(script, dict(zip(outputs, values, strict=True)))

    simulate(block, testbench)


def execute(model, script):
    """Play a generator of cycles on a compiled `Model`."""
    outputs = [port.name for port in model.ports if port.output]
    inputs = next(script)
    while inputs is not None:
        for name, value in inputs.items():
            model[name] = int(value)
        model.tick()
        inputs = advance(script, {name: model[name] for name in outputs})


def advance(script, outputs):
    try:
        return script.send(outputs)
    except StopIteration:
        return None
