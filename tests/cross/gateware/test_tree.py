import random
from dataclasses import replace

import pytest
from amaranth import Module, Signal

from meds_hw.gateware.cross.tree import Tree, leaf_place, places, root_place
from meds_hw.gateware.cross.tree.courses import CHUNK_BITS
from meds_hw.gateware.cross.tree.numbers import rightmost_numbers
from meds_hw.gateware.program.constants import Constants
from meds_hw.model.cross.tree import ROOT, published_nodes, shape_of
from meds_hw.schemes.cross import (
    CROSS_RSDP_192_SMALL,
    CROSS_RSDPG_192_BALANCED,
    CROSS_RSDPG_256_FAST,
    STANDARD_SETS,
)
from meds_hw.schemes.cross.bounds import longest_cover
from tests.cross.cores import BRIEF, DEEP, SMALL, UNEVEN, WIDE
from tests.cross.places import place_of_each_node
from tests.harness import receive, send, simulate

CHUNK = 1 << CHUNK_BITS


def with_rounds(t, w):
    return replace(UNEVEN, name=f"t{t}", t=t, w=w, slots=longest_cover(t, w))


def challenge(params, seed):
    hidden = set(random.Random(seed).sample(range(params.t), params.w))
    return [i in hidden for i in range(params.t)]


def run(sets, params, hidden, *, sparse, stall=0.0):
    """The beats of `down`, `up` and the two listings, and the cycles at which things happened."""
    tree, beats, when = Tree(sets), {"down": [], "up": []}, {"now": 0}

    async def begin(ctx):
        ctx.set(tree.select, sets.index(params))
        ctx.set(tree.sparse, sparse)
        await ctx.tick().repeat(4)

    async def feed(ctx):
        await begin(ctx)
        ctx.set(tree.start, 1)
        await ctx.tick()
        ctx.set(tree.start, 0)
        await send(ctx, tree.bits, hidden, stall=stall)
        when["last bit"] = when["now"]

    def walker(name):
        async def bench(ctx):
            port, rng = getattr(tree, name), random.Random(name)
            while not ctx.get(getattr(tree, f"{name}_done")):
                ctx.set(port.ready, ready := rng.random() >= stall)
                if ready and ctx.get(port.valid):
                    beats[name].append(ctx.get(port.payload))
                await ctx.tick()
                when["now"] += name == "up"
            assert not ctx.get(port.valid)

        return bench

    async def lister(ctx):
        await begin(ctx)
        for proof, name in enumerate(["path", "proof"]):
            await send(ctx, tree.listing, [proof])
            beats[name] = await receive(ctx, tree.cover, 1)
            when[name] = when["now"]
            beats[name] += await receive(ctx, tree.cover, params.slots - 1, stall=stall)
        await ctx.tick().repeat(8)
        assert not ctx.get(tree.cover.valid)

    simulate(tree, feed, walker("down"), walker("up"), lister)
    return beats, when


def check_walk(params, beats, wanted, needs):
    """`beats` are the `wanted` nodes, and each waits for what it `needs`. Gives their numbers."""
    shape, place = shape_of(params), place_of_each_node(params)
    node_at = {at: node for node, at in place.items()}
    nodes = [node_at[beat.node] for beat in beats]
    assert sorted(nodes) == sorted(wanted)
    finished = set()
    for index, (node, beat) in enumerate(zip(nodes, beats, strict=True)):
        children = shape.children[node]
        assert (beat.children, beat.count) == (place[children[0]], len(children))
        if beat.waits:
            finished = set(nodes[:index])
        assert set(needs(node)) & wanted <= finished
    return nodes


def check(params, hidden, sparse, beats):
    shape, place = shape_of(params), place_of_each_node(params)
    parent = {child: node for node, children in shape.children.items() for child in children}
    inner = set(shape.children)
    covered = {n for n in inner if params.trees and all(hidden[i] for i in shape.rounds[n])}

    wanted = covered if sparse else inner
    nodes = check_walk(params, beats["down"], wanted, lambda node: [parent.get(node)])
    assert [beat.number for beat in beats["down"]] == nodes
    claims = [beat.rounds for beat in beats["down"]]
    assert claims == sorted(claims)
    for index, claim in enumerate(claims):
        assert not {parent[leaf] for leaf in shape.leaves[:claim]} & set(nodes[index + 1 :])

    nodes = check_walk(
        params, beats["up"], inner - covered if sparse else inner, shape.children.get
    )
    assert nodes[-1] == ROOT
    for node, beat in zip(nodes, beats["up"], strict=True):
        leaves = [child for child in shape.children[node] if child not in inner]
        assert max((shape.rounds[leaf][0] for leaf in leaves), default=-1) < beat.rounds <= params.t

    for name, nodes in zip(["path", "proof"], published_nodes(params, hidden), strict=True):
        expected = [place[node] for node in nodes] + [None] * (params.slots - len(nodes))
        assert [None if beat.blank else beat.place for beat in beats[name]] == expected
        assert [beat.last for beat in beats[name]] == [0] * (params.slots - 1) + [1]


@pytest.mark.parametrize("sparse", [False, True], ids=["sign", "verify"])
@pytest.mark.parametrize("params", SMALL.sets, ids=lambda params: params.name)
def test_each_small_set_among_the_others_under_stalls(params, sparse):
    hidden = challenge(params, sparse)
    beats, _ = run(list(SMALL.sets), params, hidden, sparse=sparse, stall=0.6)
    check(params, hidden, sparse, beats)


@pytest.mark.parametrize(
    "params",
    [BRIEF, WIDE, DEEP, *(with_rounds(t, t - 1) for t in (2, 3, 4, 32, 33)), with_rounds(71, 66)],
    ids=lambda params: params.name,
)
def test_a_set_alone(params):
    hidden = challenge(params, 2)
    check(params, hidden, True, run([params], params, hidden, sparse=True)[0])


@pytest.mark.parametrize("t", [5, 6, 7])
def test_each_round_as_the_only_opened_one(t):
    """The last node of the lowest level has a different kind of parent for each t."""
    params = with_rounds(t, t - 1)
    for opened in range(t):
        hidden = [i != opened for i in range(t)]
        check(params, hidden, True, run([params], params, hidden, sparse=True)[0])


def test_a_standard_tree_starts_early_ends_soon_and_seldom_waits():
    params = CROSS_RSDPG_192_BALANCED
    hidden = challenge(params, 3)
    beats, when = run(list(STANDARD_SETS), params, hidden, sparse=False)
    check(params, hidden, False, beats)
    assert any(beat.rounds for beat in beats["down"][: CHUNK // 2 + 9])
    assert sum(beat.rounds == params.t for beat in beats["up"]) <= CHUNK + 8
    for name in "down", "up":
        assert 5 * sum(beat.waits for beat in beats[name]) <= len(beats[name])
    assert when["last bit"] <= 2.5 * params.t + 8
    assert when["path"] - when["last bit"] <= 40
    assert when["now"] <= 8 * params.t


@pytest.mark.parametrize(
    ("params", "sparse"),
    [(CROSS_RSDPG_256_FAST, False), (CROSS_RSDP_192_SMALL, True)],
    ids=["signing without trees", "verifying with leaves at three depths"],
)
def test_a_standard_set(params, sparse):
    hidden = challenge(params, 4)
    check(params, hidden, sparse, run(list(STANDARD_SETS), params, hidden, sparse=sparse)[0])


@pytest.mark.parametrize("params", [*STANDARD_SETS, *SMALL.sets], ids=lambda params: params.name)
def test_no_two_nodes_share_a_place(params):
    taken = list(place_of_each_node(params).values())
    assert len(set(taken)) == len(taken)
    assert max(taken) == root_place(params) == places(params) - 1


@pytest.mark.parametrize("t", sorted({each.t for each in STANDARD_SETS if each.trees}))
def test_the_numbers_at_which_the_levels_start(t):
    shape, node, firsts = shape_of(with_rounds(t, 1)), ROOT, []
    while node in shape.children:
        firsts.append(node)
        node = shape.children[node][0]
    expected = [first + 2**depth - 1 for depth, first in enumerate(firsts)]
    assert rightmost_numbers(t, len(firsts)) == expected


def test_the_places_of_the_rounds():
    m, select, round, place = Module(), Signal(2), Signal(5), Signal(5)
    m.d.comb += place.eq(leaf_place(Constants(m, SMALL.sets, select), round))

    async def bench(ctx):
        for index, params in enumerate(SMALL.sets):
            ctx.set(select, index)
            await ctx.tick()
            for i, leaf in enumerate(shape_of(params).leaves):
                ctx.set(round, i)
                assert ctx.get(place) == place_of_each_node(params)[leaf]

    simulate(m, bench)
