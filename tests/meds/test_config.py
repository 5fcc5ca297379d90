from dataclasses import replace

import pytest

from meds_hw.config import CoreConfig
from meds_hw.params import MEDS_13220, MEDS_55604, TOY, set_named
from meds_hw.protocol import Feature
from meds_hw.schemes.meds import SCHEME


def test_sizes_are_the_specification_s():
    assert [
        (p.public_key_bytes, p.secret_key_bytes, p.signature_bytes) for p in SCHEME.known_sets
    ] == [
        (9923, 1828, 9896),
        (13220, 2416, 12976),
        (41711, 4420, 41080),
        (55604, 5872, 54736),
        (134180, 9968, 132528),
        (167717, 12444, 165464),
        (3593, 1042, 2132),
    ]


def test_set_names_as_people_write_them():
    assert {set_named(n) for n in ("MEDS-13220", "MEDS13220", "meds_13220", "13220")} == {
        MEDS_13220
    }
    assert set_named("MEDS-69497") == MEDS_55604
    with pytest.raises(ValueError, match="choose from MEDS-9923"):
        set_named("MEDS-1")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"q": 4095}, "odd prime"),
        ({"q": 65521}, "q must be from 11"),
        ({"w": 16}, "w must be"),
        ({"n": 9}, "n must be even"),
        ({"n": 34}, "at most 32"),
        ({"n": 32, "s": 8}, "matrix store"),
        ({"t": 4096}, "t must be at most"),
        ({"tree_seed_bytes": 20}, "tree seed"),
    ],
)
def test_an_unsupported_set_is_refused_with_the_reason(change, reason):
    with pytest.raises(ValueError, match=reason):
        CoreConfig((replace(TOY, **change),))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"sets": ()}, "at least one parameter set"),
        ({"sets": (TOY, replace(TOY, t=20))}, "must differ"),
        ({"features": Feature(0)}, "at least one of"),
        ({"features": Feature.VERIFY | Feature.ENTROPY}, "need keygen and sign"),
        ({"parallelism": 3}, "2 or 4"),
    ],
)
def test_an_unsupported_core_is_refused_with_the_reason(options, reason):
    with pytest.raises(ValueError, match=reason):
        CoreConfig(**options)
