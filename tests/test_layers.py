"""General code knows no scheme, and imports point down the layout in docs/contributing.md."""

import subprocess
import sys
from importlib import import_module

import pytest

from meds_hw.schemes import BUILT_IN
from tests import layers
from tests.schemes.subjects import every_scheme

PRODUCT = layers.read(*layers.PRODUCT)
SCHEMES = {name: import_module(f"meds_hw.schemes.{name}").__all__ for name in BUILT_IN}
ROWS = layers.layout((layers.ROOT / "docs/contributing.md").read_text(encoding="utf-8"), BUILT_IN)


def test_no_general_code_reaches_into_a_scheme_and_no_scheme_into_another():
    own_tests = [f"{top}/{name}" for top in ("tests", "formal") for name in BUILT_IN]
    sources = PRODUCT | layers.read("tests/schemes", *own_tests, pattern="*.py")
    assert list(layers.reaches_into_schemes(sources, SCHEMES)) == []


def test_imports_point_down_the_layout():
    assert list(layers.imports_upward(PRODUCT, ROWS)) == []


def test_no_product_file_names_a_tiny_scheme():
    assert list(layers.names_a_tiny_scheme(PRODUCT)) == []


def test_no_two_classes_share_a_name():
    assert list(layers.shared_class_names(PRODUCT)) == []


def heavy_imports(module):
    code = f"import sys, {module}; print(*sorted(sys.modules.keys() & {{'amaranth', 'numpy'}}))"
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


@every_scheme(sample=True)
def test_a_description_imports_neither_amaranth_nor_numpy(scheme):
    assert heavy_imports(scheme.set_class.package) == []


def test_it_would_be_seen_if_it_did():
    assert heavy_imports("meds_hw.model.linalg, meds_hw.gateware.delay") == ["amaranth", "numpy"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("meds_hw/host/new.py", "import meds_hw.schemes.meds.sets"),
        ("meds_hw/host/new.py", "def late():\n    from meds_hw.model import meds"),
        ("meds_hw/host/new.py", "from meds_hw.params import MEDS_13220 as default"),
        ("meds_hw/host/new.py", "from meds_hw.params import *"),
        ("meds_hw/host/new.py", "from meds_hw import params\nparams.TOY"),
        ("meds_hw/host/new.py", "getattr(params, 'ParameterSet')"),
        ("meds_hw/host/new.py", "set_named('MEDS-13220')"),
        ("meds_hw/gateware/new.py", "from .meds.core import Core"),
        ("meds_hw/gateware/__init__.py", "from . import meds"),
        ("sim/new.py", "Design.from_factory('meds_hw.gateware.meds.core:Core')"),
        ("boards/new.py", "Path('meds_hw/schemes/meds/digests.json')"),
        ("meds_hw/export/templates/new.in", "{{ load('meds_hw.model.meds') }}"),
        ("meds_hw/gateware/other/engine.py", "from meds_hw.gateware.meds.xof import Xof"),
        ("tests/other/cores.py", "from tests.meds.cores import SMALL"),
    ],
)
def test_a_planted_reach_into_a_scheme_is_found(path, text):
    schemes = SCHEMES | {"other": ["OtherSet"]}
    breaches = list(layers.reaches_into_schemes({path: text}, schemes))
    assert any(line.startswith(f"{path} reaches into the scheme meds") for line in breaches)
    alone = {"meds": SCHEMES["meds"]}  # `import *` would reach into any other scheme too.
    assert not any(layers.reaches_into_schemes({"meds_hw/model/meds/new.py": text}, alone))


@pytest.mark.parametrize(
    ("path", "text", "breach"),
    [
        ("meds_hw/model/new.py", "from meds_hw.host import Device", "above it"),
        ("meds_hw/gateware/storage/new.py", "from ..shell import core", "above it"),
        ("meds_hw/schemes/meds/new.py", "import meds_hw.gateware.meds.core", "above it"),
        ("sim/new.py", "def late():\n    from meds_hw import boards", "above it"),
        ("meds_hw/cli/new.py", "import tests.parrot", "above it"),
        ("meds_hw/new.py", "", "in no row of the layout"),
    ],
)
def test_a_planted_upward_import_is_found(path, text, breach):
    (found,) = layers.imports_upward({path: text}, ROWS)
    assert found.startswith(path)
    assert found.endswith(breach)


def test_a_planted_tiny_name_and_a_second_class_are_found():
    sources = PRODUCT | {"boards/new.py": "class Device:\n    'As for TinyKem-A.'"}
    assert "boards/new.py names TinyKem" in layers.names_a_tiny_scheme(sources)
    assert any(line.startswith("Device is a class") for line in layers.shared_class_names(sources))
