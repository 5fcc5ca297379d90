"""Every test that a security claim names must exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {ROOT / "docs" / "security.md": ROOT / "tests" / "schemes"} | {
    page: ROOT / "tests" / page.stem
    for page in (ROOT / "docs" / "schemes").glob("*.md")
    if (ROOT / "tests" / page.stem).is_dir()
}


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_the_named_tests_exist(page):
    named = re.findall(r"`([\w/]+\.py)?::(\w+)`", page.read_text(encoding="utf-8"))
    assert named
    source = ""
    for file, test in named:  # Without a file, a test is in the one named last.
        if file:
            base = ROOT if file.startswith("tests/") else PAGES[page]
            source = (base / file).read_text(encoding="utf-8")
        assert f"def {test}(" in source
