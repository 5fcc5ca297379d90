import random

from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.gateware.sdith.tape import ElementTape
from meds_hw.schemes.sdith.conventions import PRIME_ORDER, chunk_bytes
from tests.harness import receive, send, simulate


def draw(tape, count):
    """The elements, and how many bytes the draw and its skip use up."""
    places = [at for at, byte in enumerate(tape) if byte < PRIME_ORDER][:count]
    chunk = chunk_bytes(count)
    return [tape[at] for at in places], ((places[-1] + 1) // chunk + 1) * chunk


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(1, 70), st.booleans()), min_size=1, max_size=2),
    st.sampled_from([0, 0.02, 0.2]),
    st.sampled_from([0, 0.5]),
    st.integers(0, 2**32),
)
def test_each_draw_gives_its_elements_and_skips_as_the_reference(draws, drops, stall, seed):
    """With no byte dropped, a draw of under 32 ends a chunk, and so skips a whole one."""
    rng, tape = random.Random(seed), ElementTape(70)
    text = [rng.randrange(*((251, 256) if rng.random() < drops else (251,))) for _ in range(480)]

    async def owner(ctx):
        rest = text
        for count, hurries in draws:
            elements, used = draw(rest, count)
            await send(ctx, tape.draw, [{"count": count, "chunk": chunk_bytes(count)}])
            wanted = 1 if hurries else count
            assert await receive(ctx, tape.o, wanted, stall=stall) == elements[:wanted]
            ctx.set(tape.hurries, hurries)
            await ctx.tick().until(tape.draw.ready)
            ctx.set(tape.hurries, 0)
            rest = rest[used:]
        ctx.set(tape.raw, 1)
        assert await receive(ctx, tape.o, 10, stall=stall) == rest[:10]
        done.append(True)

    async def source(ctx):
        words = iter(int.from_bytes(bytes(text[at : at + 8]), "little") for at in range(0, 480, 8))
        word = next(words)
        while not done:
            offers = rng.random() >= stall
            ctx.set(tape.i.valid, offers)
            ctx.set(tape.i.payload, word)
            if (await ctx.tick().sample(tape.i.ready))[-1] and offers:
                word = next(words, 0)

    done = []
    simulate(tape, owner, source)
