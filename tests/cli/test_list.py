"""`meds-hw list` and `--version`."""

import tomllib
from pathlib import Path

from meds_hw.schemes import all_schemes, default_scheme


def test_every_scheme_is_listed_with_its_standing_and_sets(meds_hw):
    text, schemes = meds_hw("list").out.decode(), meds_hw("list --json").json["schemes"]
    assert [each["name"] for each in schemes] == [scheme.name for scheme in all_schemes()]
    assert [each["name"] for each in schemes if each["default"]] == [default_scheme().name]
    for scheme in all_schemes():
        assert f"version {scheme.version}" in text and scheme.standing in text
        assert all(f"\n{params.name} " in text for params in scheme.known_sets)


def test_the_sizes_of_one_scheme(meds_hw):
    (scheme,) = meds_hw("list --scheme TINYKEM --json").json["schemes"]
    assert scheme["sets"][2] == {
        "name": "TinyKem-Long",
        "level": 3,
        "standard": True,
        "public_key_bytes": 306,
        "secret_key_bytes": 565,
        "ciphertext_bytes": 273,
        "shared_secret_bytes": 20,
    }
    rows = [line.split() for line in meds_hw("list --scheme tinysig").out.decode().splitlines()]
    assert ["TinySig-A", "1", "25", "46", "42", "fast,", "compact"] in rows


def test_the_version_is_the_packages(meds_hw):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert meds_hw("--version")[:2] == (0, f"meds-hw {project['version']}\n".encode())
