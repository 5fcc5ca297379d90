"""The runner must tell the truth: each way in which a proof can go wrong is reported."""

import re
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from amaranth import Mux, Signal

from formal import tasks
from formal.bench import Bench
from formal.planted import Bug
from formal.runner import bit_induction, bounded, induction, pdr, prove, refute, split_induction
from meds_hw.cache import CACHE_VARIABLE

ROOT = Path(__file__).parent.parent


def counter_bench(*, never, reached):
    """Counts from 0 to 9 and around."""
    b, count = Bench(), Signal(4)
    with b.m.If(b.any(1)):
        b.m.d.sync += count.eq(Mux(count == 9, 0, count + 1))
    b.check("in range", count < 10)
    b.check("never", count != never)
    b.cover("three", count == 3)
    b.cover("wanted", count == reached)
    return b


def failure_of(bench, method) -> str:
    with pytest.raises(pytest.fail.Exception) as failure:
        prove(bench, method)
    return str(failure.value)


def follow(report, label) -> str:
    """Run the command that a failure's report gives after `label`, and give what it prints."""
    arguments = re.search(rf"^{label}: python (.*)$", report, re.MULTILINE)[1]
    command = [sys.executable, *shlex.split(arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout


def directory_of(report) -> Path:
    return Path(re.search(r"^log: (.*)$", report, re.MULTILINE)[1]).parent


def test_a_failure_is_named_without_waiting_for_a_waveform():
    report = failure_of(counter_bench(never=2, reached=9), pdr())
    assert "Assert failed in top: never" in report
    file, line = re.search(r"^never: (.*):(\d+)$", report, re.MULTILINE).groups()
    assert 'b.check("never"' in Path(file).read_text().splitlines()[int(line) - 1]
    log = (directory_of(report) / "logfile.txt").read_text()
    started = re.findall(r"starting process .*; (?:\S+ )*?(\S*(?:yosys|wasm_abc)\S*)", log)
    assert Path(started[-1]).name == "wasm_abc.py", "the solver is the last tool to run"
    assert "Assert failed in top: never" in follow(report, "again")


@pytest.mark.parametrize(
    ("never", "method"),
    [(2, pdr()), (2, induction(4)), (8, split_induction(2))],
    ids=["pdr", "induction", "step"],
)
def test_a_failure_gives_the_command_for_its_waveform(never, method):
    report = failure_of(counter_bench(never=never, reached=9), method)
    assert "Assert failed in top: never" in report
    waveform = re.search(r"counterexample trace.*: (.*\.vcd)", follow(report, "waveform"))[1]
    assert "count" in (directory_of(report).parent / waveform).read_text()


@pytest.mark.parametrize("never", [0, 8], ids=["base", "step"])
@pytest.mark.parametrize("method", [bit_induction, split_induction])
def test_induction_needs_both_its_halves(method, never):
    """A count of 0 has no predecessor, and one of 8 lies beyond the base case."""
    b = counter_bench(never=12, reached=9)
    b.check("late", b.count(1, 15) != never)
    with pytest.raises(pytest.fail.Exception, match="Assert failed in top: late"):
        prove(b, method(2))


def test_one_unreachable_cover_fails_the_proof():
    with pytest.raises(pytest.fail.Exception, match=r"Not reached: reach_wanted\n"):
        prove(counter_bench(never=12, reached=11), cover_depth=20)


@pytest.fixture
def solver(monkeypatch, tmp_path):
    """An empty cache, and in SymbiYosys's place a list of `runs` that end with `returncode`."""
    solver = SimpleNamespace(runs=[], returncode=0, stdout="", stderr="")
    monkeypatch.setattr(tasks, "sby", lambda path, task, **_: solver.runs.append(task) or solver)
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    monkeypatch.delenv(tasks.REPROVE_VARIABLE, raising=False)
    return solver


sound_bench = partial(counter_bench, never=12, reached=9)
OVERSHOOT = Bug(counter_bench, "count == 9, 0", "count == 10, 0")


def test_a_proof_runs_again_only_if_something_has_changed(solver, monkeypatch):
    def runs(bench, method=None, **options):
        solver.runs.clear()
        prove(bench, method, **options)
        return solver.runs

    assert runs(sound_bench()) == ["check", "reach"]
    assert runs(sound_bench()) == []
    with Bug(counter_bench, '    b.check("in range"', '\n\n    b.check("in range"').planted():
        assert runs(sound_bench()) == [], "lines that only move change nothing"
    assert runs(sound_bench(), cover_depth=20) == ["reach"]
    assert runs(sound_bench(), pdr(0)) == ["check", "reach"]
    assert runs(counter_bench(never=13, reached=9)) == ["check", "reach"]
    with monkeypatch.context() as patch:
        patch.setattr(tasks, "_tools", lambda: ["newer"])
        assert runs(sound_bench()) == ["check", "reach"]
    monkeypatch.setenv(tasks.REPROVE_VARIABLE, "1")
    assert runs(sound_bench()) == ["check", "reach"]


def test_a_failure_is_never_cached_and_cancels_an_earlier_pass(solver, monkeypatch):
    prove(sound_bench())
    solver.returncode = 2
    monkeypatch.setenv(tasks.REPROVE_VARIABLE, "1")
    failure_of(sound_bench(), pdr())
    monkeypatch.delenv(tasks.REPROVE_VARIABLE)
    failure_of(sound_bench(), pdr())
    assert solver.runs == ["check", "reach", "check", "check"]


def test_a_planted_bug_reuses_its_proof(solver):
    prove(sound_bench())
    solver.runs.clear()
    refute(sound_bench, OVERSHOOT, "in_range")
    assert solver.runs == ["check"]


def test_a_planted_bug_counts_only_if_the_bench_passes_without_it():
    with pytest.raises(pytest.fail.Exception, match="fails without the bug"):
        refute(partial(counter_bench, never=2, reached=9), OVERSHOOT, "never")


def test_a_planted_bug_must_break_the_claim_that_is_named():
    with pytest.raises(pytest.fail.Exception, match="breaks no such assertion"):
        refute(sound_bench, OVERSHOOT, "never", cycles=20)
    with pytest.raises(ValueError, match="no assertion's name matches 'in_rage'"):
        refute(sound_bench, OVERSHOOT, "in_rage")


def test_a_planted_bug_is_sought_no_further_than_a_bounded_proof_goes():
    with pytest.raises(pytest.fail.Exception, match="within 5 cycles"):
        refute(sound_bench, OVERSHOOT, "in_range", bounded(5))
