"""Writes what each proof assumes into the manual: `python -m formal.assumptions`.

It runs the tests of both tiers with `prove` replaced, so every bench is built and none is solved.
A scheme's proofs go to docs/schemes/NAME-proofs.md, and all others to docs/proofs.md.
"""

import argparse
import difflib
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pytest

from formal import runner
from formal.bench import Bench
from formal.premises import Premises
from meds_hw.schemes import BUILT_IN

ROOT = Path(__file__).parent.parent
COMMAND = "uv run python -m formal.assumptions"
START, END = f"<!-- Written by `{COMMAND}`. -->", "<!-- End of the assumptions. -->"
FRAMEWORK_TESTS = ("test_assumptions.py", "test_framework.py", "test_probes.py")
"""These test the harness, and claim nothing about the gateware."""


def pages() -> dict[Path, list[Path]]:
    """Each page, and the files whose proofs it lists."""
    files = defaultdict(list)
    for file in sorted((ROOT / "formal").rglob("test_*.py")):
        folder = file.relative_to(ROOT / "formal").parts[0]
        if folder in BUILT_IN:
            files[ROOT / "docs" / "schemes" / f"{folder}-proofs.md"].append(file)
        elif folder not in FRAMEWORK_TESTS:
            files[ROOT / "docs" / "proofs.md"].append(file)
    return dict(files)


class Row(NamedTuple):
    """The cells that follow a proof's name."""

    assumed: str
    free: str

    @classmethod
    def of(cls, premises: Premises) -> "Row":
        assumed = [*map(_text, premises.assumed), *premises.tied]
        if premises.streams:
            assumed.append(f"stream rules at {', '.join(map(_code, premises.streams))}")
        return cls("; ".join(assumed), ", ".join(premises.free))


def _text(text: str) -> str:
    return re.sub(r"[\\|*<\[]|(?<!\w)_", r"\\\g<0>", " ".join(text.split()))


def _code(name: str) -> str:
    return "`" + name.replace("|", r"\|") + "`"


class _Collector:
    """A pytest plugin that notes, by file and test, the instances that have each `Row`."""

    def __init__(self) -> None:
        self.proofs = defaultdict(lambda: defaultdict(list))
        self.skipped = []

    def pytest_configure(self) -> None:
        # Before the tests import them. A planted bug's bench is that of a proof.
        runner.prove, runner.refute = self._note, lambda *_, **__: None

    def pytest_runtest_setup(self, item) -> None:
        self._item = item

    def pytest_runtest_logreport(self, report) -> None:
        if report.skipped:
            self.skipped.append(report.nodeid)

    def _note(self, bench: Bench, *_, **__) -> None:
        test, _, instance = self._item.name.removesuffix("]").partition("[")
        self.proofs[self._item.path, test][Row.of(bench.premises())].append(instance)


def collect(files: list[Path]) -> dict:
    collector = _Collector()
    options = ["-m", "", "-qq", "--no-header", "--tb=short", "-p", "no:cacheprovider"]
    if pytest.main([*map(str, files), *options], [collector]) or collector.skipped:
        sys.exit("Not every bench could be built, so the assumptions are not known.")
    return collector.proofs


def table(proofs: dict, files: list[Path]) -> list[str]:
    """A row for each test in `files`, or several if its instances differ."""
    lines = ["| proof | assumes | leaves free |", "|---|---|---|"]
    for (file, test), rows in proofs.items():
        if file in files:
            name = f"{_code(file.name)}: {test.removeprefix('test_').replace('_', ' ')}"
            for row, instances in rows.items():
                which = ", ".join(filter(None, dict.fromkeys(instances))) if len(rows) > 1 else ""
                label = f"{name} ({_text(which)})" if which else name
                lines.append(f"| {label} | {row.assumed or 'nothing'} | {row.free} |")
    return lines


def update(page: Path, lines: list[str], *, write: bool) -> bool:
    """Put `lines` between the page's marks, or only show how it differs. Says if it is current."""
    old = page.read_text("utf-8").splitlines() if page.exists() else []
    if START not in old or END not in old[old.index(START) :]:
        sys.exit(
            f"{page} needs these two lines, for the assumptions to go between:\n{START}\n{END}"
        )
    new = [*old[: old.index(START) + 1], "", *lines, "", *old[old.index(END) :]]
    if new != old:
        print(*difflib.unified_diff(old, new, str(page), "the benches", n=0, lineterm=""), sep="\n")
        if write:
            page.write_text("\n".join(new) + "\n", "utf-8")
    return write or new == old


def main() -> None:
    known = pages()
    parser = argparse.ArgumentParser(
        prog="python -m formal.assumptions", description="List the proofs' assumptions in docs/."
    )
    parser.add_argument("pages", nargs="*", type=Path, metavar="PAGE", help="default: all")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if one is stale")
    arguments = parser.parse_args()
    chosen = [page.absolute() for page in arguments.pages] or list(known)
    if unknown := [page for page in chosen if page not in known]:
        parser.error(f"{unknown[0]} lists no proofs; choose from {', '.join(map(str, known))}")

    proofs = collect([file for page in chosen for file in known[page]])
    write = not arguments.check
    if not all([update(page, table(proofs, known[page]), write=write) for page in chosen]):
        sys.exit(f"The list of assumptions is stale. Run `{COMMAND}`, and read what changes.")


if __name__ == "__main__":
    main()
