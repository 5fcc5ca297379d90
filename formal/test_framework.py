"""The runner must tell the truth: each way in which a proof can go wrong is reported."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from amaranth import Mux, Signal

from formal.bench import Bench
from formal.runner import bit_induction, induction, pdr, prove, split_induction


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


@pytest.mark.parametrize("method", [pdr(), induction(4)], ids=["pdr", "induction"])
def test_a_failure_names_its_assertion_and_its_trace(method):
    with pytest.raises(pytest.fail.Exception, match="Assert failed in top: never") as failure:
        prove(counter_bench(never=2, reached=9), method)
    trace = re.search(r"^trace: (.*)$", str(failure.value), re.MULTILINE)
    assert "count" in Path(trace[1]).read_text()


@pytest.mark.parametrize(
    ("task", "never", "method"),
    [("check", 2, induction(4)), ("step", 8, split_induction(2))],
    ids=["check", "step"],
)
def test_the_task_that_failed_can_be_run_by_hand(task, never, method):
    with pytest.raises(pytest.fail.Exception) as failure:
        prove(counter_bench(never=never, reached=9), method)
    arguments = re.search(rf"^again: python (.* {task})$", str(failure.value), re.MULTILINE)[1]
    command = [sys.executable, *shlex.split(arguments)]
    again = subprocess.run(
        command, cwd=Path(__file__).parent.parent, capture_output=True, text=True
    )
    assert "Assert failed in top: never" in again.stdout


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
