"""SDitH's description: its sizes, its sets' numbers, its limits and its custom sets."""

from dataclasses import replace

import pytest

from meds_hw.config import CoreConfig
from meds_hw.core_file import format_core, parse_core
from meds_hw.params import SDITH_L1_GF251, SDITH_L3_GF256, set_named
from meds_hw.protocol import Feature
from meds_hw.schemes.sdith import SCHEME
from tests.pages import first_block
from tests.sdith.cores import FULL, HALVED, LEAST, MANY, SECOND, SMALL, TINY_SETS, WHOLE

SIZES = "public_key secret_key signature witness share aux transcript"
BY_LEVEL = {
    1: (132, 432, 8496, 300, 336, 312, 5304),
    3: (180, 628, 19_544, 448, 508, 460, 13_728),
    5: (244, 838, 33_924, 594, 676, 610, 23_936),
}


def test_sizes_are_the_references_in_both_fields():
    for params in SCHEME.sets:
        sizes = tuple(getattr(params, f"{name}_bytes") for name in SIZES.split())
        assert sizes == BY_LEVEL[params.level]
    seeds = [params.seed_bytes(Feature.SIGN, raw=True) for params in SCHEME.sets]
    assert seeds == [304, 304, 672, 672, 1152, 1152]


def test_the_tiny_sets_have_every_gap_hash_and_field_with_either_number_of_halves():
    assert {params.gap for params in TINY_SETS} == {0, 1, 2, 3}
    assert {params.seed_size for params in SMALL.sets} == {16, 24, 32}
    assert len({(params.q, params.d) for params in TINY_SETS}) == 4


def test_set_names_as_people_write_them():
    names = "SDitH-L1-gf251", "sdith_l1_GF251", "L1-gf251"
    assert set(map(set_named, names)) == {SDITH_L1_GF251}


def test_a_number_depends_on_every_parameter_and_on_nothing_else():
    assert [params.number for params in SCHEME.sets] == [1256, 1251, 3256, 3251, 5256, 5251]
    assert replace(SDITH_L3_GF256, name="mine", level=None).number == 3256
    changes = {"q": 256, "seed_size": 16, "m": 28, "k": 3, "w": 8, "d": 1, "t": 1, "tau": 9}
    changes |= {"depth": 8, "name": "the same"}
    numbers = {replace(HALVED, **{key: value}).number for key, value in changes.items()}
    assert len(numbers) == len(changes) and HALVED.number in numbers
    assert all(1 << 23 <= number < 1 << 24 for number in numbers)
    assert WHOLE.number == 14_257_539, "exported cores have the checksum built in"


@pytest.mark.parametrize("cores", [1, 3, 8])
def test_another_number_of_keccak_cores_is_refused(cores):
    with pytest.raises(ValueError, match=f"must be 2 or 4, not {cores}"):
        CoreConfig([WHOLE], parallelism=cores)


@pytest.mark.parametrize("config", [SMALL, SECOND, CoreConfig([LEAST, FULL, MANY])])
def test_custom_sets_survive_a_core_file(config):
    assert parse_core(format_core(config).encode(), "mine.toml") == config


def test_the_page_s_core_file_states_a_tiny_set():
    assert parse_core(first_block("sdith", "toml").encode(), "mine.toml").sets == (WHOLE,)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"q": 257}, "q must be 256 or 251"),
        ({"seed_size": 8}, "seed_size must be 16, 24 or 32"),
        ({"d": 0}, "d must be 1 or 2"),
        ({"d": 3}, "d must be 1 or 2"),
        ({"m": 27}, "multiples of d"),
        ({"w": 7}, "multiples of d"),
        ({"m": 252, "d": 1}, "m/d must be at most q"),
        ({"k": 0}, "k must be from 1"),
        ({"k": 26}, "k must be from 1"),
        ({"w": 0}, "w must be from 1"),
        ({"w": 26}, "w must be from 1"),
        ({"t": 0}, "t must be at least 1"),
        ({"tau": 0}, "tau must be from 1"),
        ({"tau": 1 << 40}, "tau must be from 1 to 65536"),
        ({"depth": 2}, "depth must be from 3 to 8"),
        ({"depth": 9}, "depth must be from 3 to 8"),
        ({"m": 496}, "built for halved: m must be at most 494"),
        ({"m": 400, "k": 283}, "k must be at most 282"),
        ({"m": 400, "w": 158}, "w must be at most 156"),
        ({"t": 5}, "t must be at most 4"),
        ({"tau": 1}, "tau must be at least 2"),
        ({"tau": 35}, "tau must be at most 34"),
    ],
)
def test_an_unsupported_set_is_refused_with_the_reason(change, reason):
    with pytest.raises(ValueError, match=reason):
        CoreConfig([replace(HALVED, **change)])
