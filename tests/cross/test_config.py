"""CROSS's description: its sizes, its checks of a custom set, its limits and its figures."""

from dataclasses import replace

import pytest

from meds_hw.config import CoreConfig, presets
from meds_hw.core_file import format_core, parse_core
from meds_hw.export import c_files, names
from meds_hw.params import CROSS_RSDP_128_SMALL, CROSS_RSDPG_256_SMALL, set_named
from meds_hw.protocol import Feature
from meds_hw.schemes.cross import SCHEME
from tests.cross.cores import BRIEF, DEEP, SMALL, UNEVEN

KEY_SIZES = [(77, 32), (115, 48), (153, 64), (54, 32), (83, 48), (106, 64)]
SIGNATURE_SIZES = [
    (18432, 13152, 12432),
    (41406, 29853, 28391),
    (74590, 53527, 50818),
    (11980, 9120, 8960),
    (26772, 22464, 20452),
    (48102, 40100, 36454),
]


def test_sizes_are_the_specifications_and_a_number_is_the_signatures():
    sizes = [(each.public_key_bytes, each.secret_key_bytes, each.number) for each in SCHEME.sets]
    families = zip(KEY_SIZES, SIGNATURE_SIZES, strict=True)
    assert sizes == [(*keys, signature) for keys, corners in families for signature in corners]


def test_set_names_as_people_write_them():
    texts = "CROSS-RSDPG-256-small", "cross_rsdpg_256_small", "rsdpg-256-small"
    assert {set_named(text) for text in texts} == {CROSS_RSDPG_256_SMALL}


def test_a_core_file_holds_custom_sets_and_takes_the_problem_in_any_case():
    text = format_core(SMALL)
    assert parse_core(text.encode(), "") == parse_core(text.lower().encode(), "") == SMALL


@pytest.mark.parametrize(
    ("params", "change", "reason"),
    [
        (BRIEF, {"problem": "SDP"}, "RSDP or RSDPG, not 'SDP'"),
        (BRIEF, {"security": 64}, "128, 192 or 256"),
        (BRIEF, {"n": 1 << 31}, "n must be from 2 to 1024"),
        (BRIEF, {"k": 12}, "k must be from 1"),
        (BRIEF, {"m": 12}, "m must be from 1"),
        (UNEVEN, {"m": 18}, "m must be n"),
        (UNEVEN, {"matrix_window": 1}, "matrix_window must be 0"),
        (BRIEF, {"t": 3}, "t must be from 4"),
        (UNEVEN, {"t": 1 << 31}, "t must be from 2 to 10921"),
        (BRIEF, {"w": 5}, "w must be from 1"),
        (BRIEF, {"w": 0}, "w must be from 1"),
        (BRIEF, {"slots": 3}, "slots must be w"),
        (UNEVEN, {"slots": 5}, "from 6, the longest cover"),
        (DEEP, {"slots": 9}, "from 10, the longest cover"),
        (CROSS_RSDP_128_SMALL, {"slots": 128}, "from 129, the longest cover"),
        (UNEVEN, {"slots": 12}, "to t, not 12"),
        (BRIEF, {"window": 21}, ": window must be at least 22"),
        (BRIEF, {"window": -1}, ": window must be at least 22"),
        (BRIEF, {"matrix_window": 0}, "matrix_window must be at least 54"),
        (BRIEF, {"window": 1 << 31}, "window must be at most"),
    ],
)
def test_values_that_make_no_set_are_refused_with_the_reason(params, change, reason):
    with pytest.raises(ValueError, match=reason):
        replace(params, **change)


@pytest.mark.parametrize(
    ("params", "change", "reason"),
    [
        (UNEVEN, {"n": 252, "m": 252, "window": 200}, "n must be at most 251 for RSDP"),
        (BRIEF, {"n": 45, "matrix_window": 400}, "n − k must be at most 37 for RSDPG"),
        (UNEVEN, {"t": 833, "w": 832, "slots": 10}, "t must be at most 832"),
        (UNEVEN, {"window": 180}, "window must be at most 179"),
        (CROSS_RSDPG_256_SMALL, {"w": 300, "slots": 400}, "a signature's length must be at most"),
    ],
)
def test_a_set_that_is_too_large_for_the_core_is_refused_with_the_reason(params, change, reason):
    with pytest.raises(ValueError, match=reason):
        CoreConfig([replace(params, **change)])


def test_each_target_lies_between_the_floor_and_the_published_figure():
    figures = SCHEME.figures
    for operation, published in figures.published_cycles.items():
        for name, preset in SCHEME.presets.items():
            targets = figures.cycle_targets[name][operation]
            assert tuple(targets) == preset.sets
            for params, target in targets.items():
                assert figures.floor_cycles(params, operation) < target < published[params]


def test_the_targets_of_fast_are_over_twice_as_quick_as_the_published_design():
    figures = SCHEME.figures
    for operation in ("sign", "verify"):
        for params, target in figures.cycle_targets["fast"][operation].items():
            theirs = figures.published_cycles[operation][params]
            theirs /= figures.published_mhz[operation][params]
            assert 2.15 < theirs / (target / figures.clock_mhz("fast")) < 4.6


def test_no_operation_within_its_target_outlasts_a_hosts_patience():
    for name, config in presets(SCHEME).items():
        for params in config.sets:
            silence = SCHEME.longest_silence(CoreConfig([params], Feature.SIGN, config.parallelism))
            assert silence > SCHEME.figures.cycle_targets[name]["sign"][params]


def test_an_export_is_not_called_cross_which_is_a_keyword_of_systemverilog():
    top = names.default_top(SCHEME)
    assert top == "cross_hw"
    header = c_files(CoreConfig(SCHEME.sets), "axi-lite", top)["cross_hw.h"]
    assert "CROSS_HW_SET_RSDPG_128_SMALL_SIGNATURE_BYTES 8960" in header
