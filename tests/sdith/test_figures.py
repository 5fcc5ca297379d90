"""The targets and the published figures. `core/test_figures.py` holds the presets to them."""

from meds_hw.config import presets
from meds_hw.figures import CLOCK_MHZ
from meds_hw.schemes.sdith import SCHEME, SDITH_L1_GF256

FIGURES = SCHEME.figures


def speed_up(preset, params, operation):
    published = (
        FIGURES.published_cycles[operation][params] / FIGURES.published_mhz[operation][params]
    )
    return published * CLOCK_MHZ / FIGURES.target(preset, params, operation, {})


def test_every_set_of_a_preset_has_its_targets():
    for name, preset in SCHEME.presets.items():
        targets = FIGURES.cycle_targets[name]
        assert targets.keys() == {"keygen", "sign", "verify", "precomputed"}
        assert all(tuple(by_set) == preset.sets for by_set in targets.values())
    assert FIGURES.target("fast", SDITH_L1_GF256, "sign", {}) == 170_000
    assert FIGURES.target("fast", SDITH_L1_GF256, "precomputed", {}) == 4500


def test_every_target_is_twice_as_fast_as_published_and_signing_eleven_times():
    for name, preset in SCHEME.presets.items():
        for params in preset.sets:
            assert all(speed_up(name, params, each) >= 2 for each in ("keygen", "verify"))
            assert speed_up(name, params, "sign") >= 11


def test_the_estimates_are_near_the_targets():
    for name, config in presets(SCHEME).items():
        for params in config.sets:
            for operation in SCHEME.kind.operations:
                estimate = SCHEME.expected_cycles(config, params, operation, 0)
                target = FIGURES.target(name, params, operation.name.lower(), {})
                assert target / 2 < estimate < 2 * target
                assert estimate < SCHEME.longest_silence(config)
