from meds_hw.gateware.link.indicators import Indicators
from meds_hw.protocol import Status
from tests.harness import simulate


def test_leds():
    block = Indicators(clock_hz=100)

    async def bench(ctx):
        async def after(data, *, last=1, valid=1, idle=0):
            ctx.set(block.response, {"data": data, "last": last})
            ctx.set(block.response_valid, valid)
            ctx.set(block.idle, idle)
            await ctx.tick()
            leds = ctx.get(block.leds)
            return {name for name in ("busy", "passed", "failed") if leds[name]}

        assert await after(Status.OK, valid=0, idle=1) == set()
        assert await after(Status.OK, last=0) == {"busy"}
        assert await after(Status.OK | 1234 << 16) == {"busy", "passed"}
        assert await after(0, valid=0, idle=1) == {"passed"}
        assert await after(Status.INVALID, idle=1) == {"failed"}
        assert await after(Status.OK, idle=1) == {"passed"}
        assert await after(Status.NO_KEY, idle=1) == {"failed"}
        assert sum([(await ctx.tick().sample(block.leds.alive))[-1] for _ in range(128)]) == 64

    simulate(block, bench)
