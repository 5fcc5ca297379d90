"""The tiny schemes' known answers, and `pytest --scheme`."""

import json
import re
import subprocess
import sys
from pathlib import Path

from tests.schemes.subjects import every_scheme, is_tiny
from tests.tiny import reference

ROOT = Path(__file__).parents[2]


@every_scheme(is_tiny)
def test_the_model_still_gives_the_pinned_answers(scheme):
    assert reference.digests(scheme) == json.loads(reference.pinned_file(scheme).read_bytes())


def collect(*arguments):
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_one_scheme_s_own_and_shared_tests_are_chosen_slow_ones_included():
    paths = ["tests/schemes/test_refusals.py", "tests/meds/test_config.py", "tests/test_tools.py"]
    lines = collect("--scheme", "MEDS", *paths, "formal/meds/test_tree.py").stdout.splitlines()
    chosen = [line for line in lines if "::" in line]
    files = {line.partition("::")[0] for line in chosen}
    assert files == {*paths[:2], "formal/meds/test_tree.py"}
    assert "tests/schemes/test_refusals.py::test_fuzz[600-meds]" in chosen
    assert not any("tiny" in line for line in chosen if line.startswith("tests/schemes"))


def test_the_default_tier_leaves_out_the_slow_ones():
    listed = collect("tests/schemes/test_refusals.py").stdout
    assert "test_fuzz[40-meds]" in listed
    assert "test_fuzz[600-meds]" not in listed


def test_an_unknown_scheme_is_a_clear_error():
    result = collect("--scheme", "medz")
    assert result.returncode == 4
    assert "--scheme: no scheme is called 'medz'; choose from meds, " in result.stderr
    assert "Traceback" not in result.stderr


def test_the_manual_quotes_the_tiny_kem_as_it_is():
    def bare(text):
        return "\n".join(line.strip() for line in text.splitlines())

    page = (ROOT / "docs" / "adding-a-scheme.md").read_text(encoding="utf-8")
    files = [*ROOT.glob("tests/tiny/kem/*.py"), ROOT / "tests/tiny/machine.py"]
    source = bare("".join(file.read_text(encoding="utf-8") for file in files))
    quotes = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(quotes) >= 5
    assert [quote for quote in quotes if bare(quote) not in source] == []
