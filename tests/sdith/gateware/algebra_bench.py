"""Drives `Algebra` through its tasks, and checks each result against the model."""

import random

import numpy as np

from meds_hw.gateware.sdith.algebra import Algebra, Task
from meds_hw.model.sdith.challenges import FirstChallenge
from meds_hw.model.sdith.computation import Broadcast, Computation, Instance
from meds_hw.model.sdith.fields import elements_of, field_of
from meds_hw.model.sdith.keys import Half, polynomials_of
from meds_hw.model.sdith.shares import Share, side_of
from tests.harness import send, simulate

LANES = 9


class AlgebraBench:
    """Bytes are random, so that in GF(251) some are 251 or more. `cycles` is by task."""

    def __init__(self, config, params, *, stall=0.0, seed=0):
        self.block, self.params, self.field = Algebra(config), params, field_of(params.q)
        self.stall, self.cycles = stall, {}
        self._select, self._stalls = config.sets.index(params), random.Random(seed)
        self._data = np.random.default_rng(seed)
        self.instance = Instance(
            self.bytes(params.k, params.m - params.k), self.bytes(params.m - params.k)
        )

    def bytes(self, *shape):
        return self._data.integers(256, size=shape, dtype=np.uint8)

    def points(self):
        return self.bytes(self.params.d, self.params.t, 4)

    def run(self, scenario):
        async def testbench(ctx):
            self.ctx = ctx
            ctx.set(self.block.select, self._select)
            await ctx.tick().repeat(4)
            await scenario(self)

        simulate(self.block, testbench, limit=60_000)
        return self.cycles

    async def load_matrix(self, *, syndrome=True):
        rows = np.vstack(self.instance if syndrome else self.instance[:1])
        padded = np.hstack([rows, self.bytes(len(rows), -rows.shape[1] % 8)])
        await send(self.ctx, self.block.matrix, padded.view("<u8").ravel().tolist())

    async def task(self, task, given=b"", words=(), **fields):
        """The strings that the task gives."""
        ctx, block = self.ctx, self.block
        await send(ctx, block.job, [{"task": task, **fields}])
        sources = [(block.i, list(given)), (block.parties, list(words))]
        strings, self.cycles[task] = [b""], 1
        while not ctx.get(block.job.ready):
            for port, left in sources:
                if left and not ctx.get(port.valid) and self._stalls.random() >= self.stall:
                    ctx.set(port.payload, left[0])
                    ctx.set(port.valid, 1)
            ctx.set(block.o.ready, self._stalls.random() >= self.stall)
            passed = [ctx.get(port.valid & port.ready) for port, _ in sources]
            if ctx.get(block.o.valid) and ctx.get(block.o.ready):
                piece = ctx.get(block.o.payload)
                strings[-1] += piece.data.to_bytes(8, "little")[: piece.size]
                strings += [b""] * piece.last
            await ctx.tick()
            self.cycles[task] += 1
            for (port, left), has_passed in zip(sources, passed, strict=True):
                if has_passed:
                    del left[0]
                    ctx.set(port.valid, 0)
        assert not any(left for _, left in sources) and not strings[-1]
        return strings[:-1]

    async def store(self, shares=None, **fields):
        """TAKE and MULTIPLY. Gives the shares, by lane."""
        if shares is None:
            shares = self.bytes(LANES, self.params.share_bytes)
        assert await self.task(Task.TAKE, words=shares.T.tolist(), **fields) == []
        assert await self.task(Task.MULTIPLY, **fields) == []
        return [Share.of(self.params, share) for share in shares]

    async def complete(self, shares, **fields):
        field, plain = self.field, shares[-1]
        c = field.subtract(field.sum(field.multiply_points(plain.a, plain.b)), plain.c)
        assert await self.task(Task.COMPLETE, **fields) == [c.tobytes()]

    async def evaluate(self, shares, r=None, *, verifies=0, hidden=0, **fields):
        challenge = FirstChallenge(self.points() if r is None else r, self.points())
        reduced = FirstChallenge(*map(self.field.add, challenge))
        computation = Computation(self.params, self.instance, reduced)
        if verifies:
            plain = self.points(), self.points()
        else:
            plain = computation.broadcast(shares[-1], 1)[:2]
        transcript = np.array(plain).tobytes()
        for j in range(self.params.depth):
            side = verifies and 1 - side_of(self.params, hidden, j)
            own = computation.broadcast(shares[j], side, plain)
            if side:
                own = Broadcast(*map(self.field.subtract, (*plain, 0), own))
            transcript += own.to_bytes()
        given = np.array([*challenge, *plain * verifies]).tobytes()
        strings = await self.task(Task.EVALUATE, given, verifies=verifies, hidden=hidden, **fields)
        assert strings == [transcript]

    def secret(self):
        """What WITNESS takes, and the key's witness. The instance gets that key's y."""
        params, field, given, polynomials = self.params, self.field, b"", []
        for _ in range(params.d):
            positions = self._data.permutation(params.n).astype(np.uint8)
            half = Half(positions[: params.u], self._data.integers(1, 256, params.u, np.uint8))
            given += np.column_stack(half).tobytes() + positions[params.u :].tobytes()
            polynomials.append(polynomials_of(params, half))
        s, q, p = map(np.hstack, zip(*polynomials, strict=True))
        s_a, s_b = np.split(s, [params.k])
        self.instance = self.instance._replace(
            y=field.subtract(s_b, field.combine(s_a, self.instance.h))
        )
        return given, np.hstack([s_a, q, p]).tobytes()

    async def is_sound(self, witness):
        shares = self.bytes(LANES, self.params.share_bytes)
        shares[-1] = elements_of(witness.ljust(self.params.share_bytes, b"\0"))
        await self.store(shares)
        assert await self.task(Task.CHECK, self.bytes(2 * self.params.points_bytes).tobytes()) == []
        return self.ctx.get(self.block.sound)


async def signs(bench):
    await bench.load_matrix()
    last = bench.params.tau - 1
    shares = await bench.store(repetition=last)
    await bench.store(repetition=last - 1)
    await bench.complete(shares, repetition=last)
    await bench.evaluate(shares, repetition=last)


async def verifies(bench):
    await bench.load_matrix()
    fields = {"verifies": 1, "hidden": 0b1011_0110 % bench.params.leaves}
    await bench.evaluate(await bench.store(**fields), **fields)


async def generates(bench):
    given, witness = bench.secret()
    assert await bench.task(Task.WITNESS, given) == []
    await bench.load_matrix(syndrome=False)
    assert await bench.task(Task.SYNDROME) == [bench.instance.y.tobytes(), witness]


async def judges(bench):
    _, witness = bench.secret()
    await bench.load_matrix()
    assert await bench.is_sound(witness)
    assert not await bench.is_sound(witness[:-1] + bytes([witness[-1] ^ 1]))
