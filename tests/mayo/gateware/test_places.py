"""The layout of the banks and the store, for any sets and any number of banks."""

from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.config import CoreConfig
from meds_hw.gateware.mayo.folds import Move, foldings, schedule
from meds_hw.gateware.mayo.shape import MayoShape
from meds_hw.gateware.mayo.sweeps import sweeps
from meds_hw.gateware.storage.scrub import SCRUB_DEPTH
from meds_hw.schemes.mayo import SCHEME
from tests.mayo.gateware.custom_sets import custom_sets

SHAPES = st.builds(
    lambda sets, banks: MayoShape(CoreConfig(sets, parallelism=banks)),
    st.lists(custom_sets(), min_size=1, max_size=2, unique_by=lambda each: each.name),
    st.sampled_from(SCHEME.parallelisms),
)

LIVE_TOGETHER = {
    "making P3": ("oil_sums", "oil_pairs"),
    "saving the oil vectors": ("oil_vectors",),
    "fetching the vinegar, after the clearing": ("signing_vectors", "pairs", "crossed", "y"),
    "signing's pass": ("signing_sums", "pairs", "crossed", "y"),
    "merging M": ("mixed", "crossed", "y"),
    "folding A": ("mixed", "A", "y"),
    "fetching a signature": ("signing_vectors", "pairs", "column_sums"),
    "verifying's pass": ("signing_sums", "pairs", "column_sums"),
    "folding the verdict": ("signing_sums", "pairs", "y"),
}


def places_of(shape, params, name):
    """As (bank, address). A sweep's step writes to all banks, and the folder's to one."""
    g, at = shape.geometry, shape.places(params)
    if name not in ("A", "y"):
        region = getattr(at, name)
        return {(bank, a) for bank in range(g.banks) for a in range(region.base, region.end)}
    columns = range(at.system.columns) if name == "A" else [at.system.columns]
    halves = range(at.words)
    return {(c % g.banks, at.system.address(g, c) + half) for c in columns for half in halves}


@settings(max_examples=150)
@given(SHAPES)
def test_matrices_that_are_live_together_lie_apart(shape):
    for params in shape.config.sets:
        for moment, names in LIVE_TOGETHER.items():
            places = {name: places_of(shape, params, name) for name in names}
            for name, words in places.items():
                assert all(0 <= address < shape.geometry.depth for _, address in words), name
            for one, other in combinations(names, 2):
                assert places[one].isdisjoint(places[other]), (moment, one, other)


@settings(max_examples=150)
@given(SHAPES)
def test_the_store_holds_the_vectors_and_either_key(shape):
    assert shape.store_depth <= SCRUB_DEPTH
    for params in shape.config.sets:
        at = shape.places(params)
        assert max(at.words, at.vector_words) <= 2
        assert shape.target_at + at.words <= shape.vectors_at
        assert shape.vectors_at + params.k * at.vector_words <= shape.key_at
        assert max(shape.key_at + at.p3_words, at.u_at + at.u_words) <= shape.store_depth


@settings(max_examples=30)
@given(SHAPES)
def test_every_sweep_and_folding_can_be_built_within_the_banks(shape):
    g = shape.geometry
    for params in shape.config.sets:
        at = shape.places(params)
        at.system.check(g)
        for name, sweep in sweeps(shape, params).items():
            assert 0 < len(sweep.rows) and sweep.rows[-1] < shape.page, name
            for region in (sweep.sums, sweep.targets):
                assert 0 <= region.base < region.end <= g.depth, name
                assert 0 <= region.table_group <= shape.pages - region.groups, name
        for name, folding in foldings(shape, params).items():
            slots = schedule(folding.sums, at.words)
            terms = sum(len(each.terms) for each in folding.sums)
            assert sum(slot.get("move") is Move.ADD for slot in slots) == terms * at.words, name
            assert all(slot.get("address", 0) < g.depth for slot in slots), name
