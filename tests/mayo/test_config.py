"""MAYO's description: its sizes, its sets' numbers, its limits and its custom sets."""

from dataclasses import replace

import pytest

from meds_hw.config import CoreConfig
from meds_hw.core_file import format_core, parse_core
from meds_hw.host.keys import set_of_key
from meds_hw.params import MAYO_2, MAYO_3, MAYO_5, set_named
from meds_hw.protocol import PacketField
from meds_hw.schemes.mayo import SCHEME
from tests.mayo.cores import LARGEST, LEAST, MOST_OIL, ODD, SECOND, SMALL, SQUARE


def sizes(params):
    return params.public_key_bytes, params.secret_key_bytes, params.signature_bytes


def test_sizes_are_the_references():
    assert list(map(sizes, SCHEME.sets)) == [
        (1456, 24, 464),
        (2928, 24, 239),
        (2986, 32, 681),
        (5554, 40, 964),
    ]


def test_set_names_as_people_write_them():
    assert {set_named(name) for name in ("MAYO-2", "mayo2", "MAYO_2")} == {MAYO_2}


def test_a_public_key_tells_its_set():
    for params in SCHEME.sets:
        assert set_of_key(bytes(params.public_key_bytes), PacketField.PUBLIC_KEY) == params


def test_a_number_depends_on_every_parameter_and_on_nothing_else():
    assert [params.number for params in SCHEME.sets] == [1, 2, 3, 5]
    assert replace(MAYO_5, name="mine", level=None).number == 5
    changes = {"n": 120, "m": 106, "o": 11, "salt_bytes": 24, "digest_bytes": 32}
    changes |= {"tail": (8, 0, 1, 6), "labels": (), "linear": False}
    numbers = {replace(MAYO_3, **{key: value}).number for key, value in changes.items()}
    numbers.add(replace(MAYO_3, k=12, labels=()).number)
    assert len(numbers) == len(changes) + 1
    assert all(1 << 23 <= number < 1 << 24 for number in numbers)
    assert SQUARE.number == 10_645_464, "exported cores have the checksum built in"


@pytest.mark.parametrize("banks", [1, 17])
def test_too_few_or_too_many_banks_are_refused(banks):
    with pytest.raises(ValueError, match=f"must be 2 to 16, not {banks}"):
        CoreConfig([SQUARE], parallelism=banks)


def test_labels_are_in_round_2_s_order_unless_they_are_given():
    k = 4
    params = replace(SQUARE, k=k, labels=())
    counted = [params.label(i, j) for i in range(k) for j in reversed(range(i, k))]
    assert counted == list(range(10))
    assert (ODD.label(2, 0), ODD.label(0, 2), ODD.label(1, 1)) == (5, 5, 3)


@pytest.mark.parametrize("config", [SMALL, SECOND, CoreConfig([LEAST, LARGEST, MOST_OIL])])
def test_custom_sets_survive_a_core_file(config):
    assert parse_core(format_core(config).encode(), "mine.toml") == config


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"o": 0}, "o must be from 1"),
        ({"o": 8}, "o must be from 1"),
        ({"k": 1 << 31}, "k must be from 1 to 64"),
        ({"m": 5}, "m must be even"),
        ({"m": 2}, "at least 4"),
        ({"m": 8}, "k·o must be at least m"),
        ({"n": 9}, "k·n must be even"),
        ({"salt_bytes": 0}, "cannot be empty"),
        ({"digest_bytes": 0}, "cannot be empty"),
        ({"tail": (1, 2, 3)}, "tail must be 4 numbers"),
        ({"tail": (1, 2, 3, 16)}, "from 0 to 15"),
        ({"tail": (0, 2, 3, 4)}, "the first is not 0"),
        ({"labels": ((0, 1, 2), (3, 4), (5,))}, "of lengths 1 to 3"),
        ({"labels": ((0,), (1, 2), (3, 4, 4))}, "each number from 0 to 5 once"),
        ({"n": 9, "k": 4}, "built for square: n must be even"),
        ({"n": 40, "m": 162, "o": 14, "k": 12}, "m must be at most 160"),
        ({"o": 1, "k": 6}, "o must be from 2 to 17"),
        ({"n": 40, "o": 18}, "o must be from 2 to 17"),
        ({"n": 12, "o": 6, "k": 1}, "k must be from 2 to 12"),
        ({"k": 13}, "k must be from 2 to 12"),
        ({"o": 5}, "n − o must be from o to 160"),
        ({"n": 164}, "n − o must be from o to 160"),
        ({"n": 138, "m": 82, "o": 17, "k": 5}, "·o must be at most 2000"),
        ({"salt_bytes": 12}, "salt_bytes must be a multiple of 8"),
        ({"salt_bytes": 48}, "at most 40"),
        ({"digest_bytes": 20}, "digest_bytes must be a multiple of 8"),
        ({"digest_bytes": 72}, "at most 64"),
    ],
)
def test_an_unsupported_set_is_refused_with_the_reason(change, reason):
    with pytest.raises(ValueError, match=reason):
        CoreConfig([replace(SQUARE, **{"labels": (), **change})])
