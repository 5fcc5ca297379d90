"""Writes a bench as a `.sby` file under build/formal/, and runs its tasks.

`prove(bench, method)` proves a bench. `refute(make_bench, bug, claim, method)` shows that the same
proof notices a planted bug. The functions that return a `Method` say what each is good for.
"""

import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

import pytest

from formal.bench import Bench
from formal.planted import Bug
from formal.sby import BUILD, TASKS, sby


@dataclass(frozen=True)
class Method:
    mode: str
    engine: str
    depth: int = 1
    has_step: bool = False
    """Whether `check` is only the base of an induction, and `step` the rest."""


def pdr(k=1, options=""):
    """Unbounded. ABC first merges what k-induction shows to be equal, then PDR does the rest."""
    return Method("prove", f"abc scorr -F {k}; dc2; pdr {options}" if k else f"abc pdr {options}")


def induction(k, *, incremental=False):
    """Unbounded: k-induction on whole words with z3. Good at arithmetic, and needs invariants."""
    return Method("prove", "smtbmc z3" if incremental else "smtbmc --unroll z3 -- --noincr", k)


def bit_induction(k):
    """Unbounded: k-induction on bits with ABC. Needs invariants, but wide counters cost little."""
    return Method("prove", f"abc bmc3 -g -F {k + 2}; orpos; ind -F {k + 1}; pdr -T 60")


def split_induction(k):
    """Unbounded: as `bit_induction`, but each assertion is solved alone. For hundreds of them."""
    return Method("bmc", "abc bmc3 -g", k + 1, has_step=True)


def bounded(cycles):
    """Only the first `cycles` cycles."""
    return Method("bmc", "abc bmc3 -g", cycles)


TEMPLATE = """\
# Run with: python -m formal.sby {path} TASK
{purposes}
[tasks]
{tasks}

[options]
timeout 3600
check:
mode {method.mode}
aigsmt z3
depth {method.depth}
{expectation}
--
step:
mode bmc
depth {method.depth}
aigsmt z3
--
reach:
mode bmc
depth {cover_depth}
expect fail
vcd off
--
cover:
mode cover
depth {cover_depth}
--

[engines]
check: {method.engine}
step: abc bmc3 -g
reach: abc bmc3 -g -a -x
cover: smtbmc z3

[script]
read_rtlil bench.il
step:
setattr -unset init
delete t:$meminit_v2
chtype -map \\premise $assume
chtype -map \\assert $assert
chformal -assert -skip {k}
--
chtype -map \\assume $assume
check: chtype -map \\assert $assert
reach: chtype -map \\never $assert
cover: chtype -map \\cover $cover
reach: chtype -map \\hint $assume
cover: chtype -map \\hint $assume
{script}
delete t:assert t:premise t:never t:cover t:hint
proc -norom
flatten
opt_clean
memory_collect
opt -fast -keepdc
wreduce -keepdc
opt_clean

[files]
bench.il
"""


def _write(bench: Bench, method: Method, expectation: str, cover_depth: int, script=()) -> Path:
    """Each test has a directory of its own, which holds its last proof."""
    test = os.environ.get("PYTEST_CURRENT_TEST", "scratch").rsplit(" ", 1)[0]
    name = re.sub(r"[^\w-]+", ".", re.sub(r"^formal/|\btest_|\.py", "", test)).strip(".")
    path = BUILD / name / "proof.sby"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name("bench.il").write_text(bench.rtlil())
    script, k = "\n".join([*bench.script, *script]), method.depth - 1
    purposes = "\n".join(f"#   {task:5}  {purpose}" for task, purpose in TASKS.items())
    tasks = "\n".join(TASKS)
    path.write_text(TEMPLATE.format_map(locals()))
    return path


def _run(path: Path, task: str, complaint: str) -> str:
    """Give the task's log, or fail the test if the outcome is not the expected one."""
    before = os.times()
    run = sby(path, task, stdout=PIPE, stderr=PIPE, text=True)
    seconds = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"{path.parent.name} {task}: {seconds:.1f} CPU-seconds")
    if run.returncode:
        directory = path.with_name(f"proof_{task}")
        telling = (
            r"Assert failed|Not reached|Not inductive|ERROR|Error|DONE|summary: +(failed|engine)"
        )
        lines = [
            line for line in (run.stdout + run.stderr).splitlines() if re.search(telling, line)
        ]
        lines += [f"trace: {trace}" for trace in sorted(directory.glob("engine_*/*.vcd"))]
        lines += [f"log: {directory / 'logfile.txt'}"]
        lines += [f"again: python -m formal.sby {shlex.quote(str(path))} {task}"]
        pytest.fail("\n".join([complaint, *lines]), pytrace=False)
    return run.stdout


def prove(bench: Bench, method: Method | None = None, *, cover_depth=200) -> None:
    """Every assertion must hold, and every cover be reached within `cover_depth` cycles."""
    if not (bench.assertions and bench.covers):
        raise ValueError("a proof needs an assertion and a cover")
    method = method or pdr()
    path = _write(bench, method, "expect pass", cover_depth)
    _run(path, "check", "the proof failed")
    if method.has_step:
        _run(path, "step", "the assertions are not inductive")
    _run(path, "reach", "not every cover was reached")


def refute(
    make_bench: Callable[[], Bench], bug: Bug, claim="", method: Method | None = None, *, cycles=200
) -> None:
    """The bench must pass as it is, and with `bug` it must break `claim` within `cycles` cycles.

    `make_bench` takes no arguments (use `functools.partial`), and is called with and without the
    bug. `claim` is a regular expression, searched for in the assertions' names, which have `_` for
    spaces. `method` proves the bench without the bug. Give the one that its `prove` has: a proof
    that has passed is cached, so that half then costs nothing.
    """
    if isinstance(make_bench, Bench):
        return _break(make_bench, bug, claim or None)
    method = method or pdr()
    path = _write(make_bench(), method, "expect pass", 1)
    _run(path, "check", "the proof fails without the bug")
    if method.has_step:
        _run(path, "step", "the assertions are not inductive without the bug")
    elif method.mode == "bmc":
        cycles = min(cycles, method.depth)
    with bug.planted():
        bench = make_bench()
    return _break(bench, claim, bounded(cycles))


def _break(bench: Bench, assertion: str, method: Method | None) -> None:
    """A run from the initial state must break an assertion whose name matches `assertion`."""
    others = [name for name in bench.assertions if not re.search(assertion, name)]
    if others == bench.assertions:
        raise ValueError(f"no assertion's name matches {assertion!r}")
    script = ["chtype -map \\hint $assume", *(f"delete top/c:{name}" for name in others)]
    path = _write(bench, method or bounded(200), "expect fail\nvcd off", 1, script)
    _run(path, "check", "no assertion failed")
