"""For blocks with a `clear` input."""


async def clear(ctx, block):
    ctx.set(block.clear, 1)
    await ctx.tick()
    ctx.set(block.clear, 0)


async def stays_low(ctx, signal, cycles):
    for cycle in range(cycles):
        assert not ctx.get(signal), f"{signal.name} is high after {cycle} cycles"
        await ctx.tick()
