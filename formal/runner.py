"""Proves a bench, and shows that the proof can fail.

`prove(bench, method)` proves a bench. `refute(make_bench, bug, claim, method)` shows that the same
proof notices a planted bug. The functions that return a `Method` say what each is good for.
"""

import re
from collections.abc import Callable

from formal.bench import Bench
from formal.planted import Bug
from formal.tasks import Method, Tasks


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


def prove(bench: Bench, method: Method | None = None, *, cover_depth=200) -> None:
    """Every assertion must hold, and every cover be reached within `cover_depth` cycles."""
    if not (bench.assertions and bench.covers):
        raise ValueError("a proof needs an assertion and a cover")
    tasks = _prove_assertions(bench, method or pdr(), "the proof failed", cover_depth=cover_depth)
    tasks.run("reach", "not every cover was reached")


def refute(
    make_bench: Callable[[], Bench],
    bug: Bug,
    claim: str,
    method: Method | None = None,
    *,
    cycles=200,
) -> None:
    """The bench must pass as it is, and with `bug` it must break `claim` within `cycles` cycles.

    `make_bench` takes no arguments (use `functools.partial`), and is called with and without the
    bug. `claim` is a regular expression, searched for in the assertions' names, which have `_` for
    spaces. `method` proves the bench without the bug. Give the one that its `prove` has: a proof
    that has passed is cached, so that half then costs nothing.
    """
    method = method or pdr()
    if method == bounded(method.depth):  # A later failure might be there without the bug too.
        cycles = min(cycles, method.depth)
    with bug.planted():
        faulty = make_bench()
    _prove_assertions(make_bench(), method, "the proof fails without the bug", suffix=".unplanted")
    _break(faulty, claim, bounded(cycles))


def _prove_assertions(bench: Bench, method: Method, complaint: str, **options) -> Tasks:
    tasks = Tasks(bench, method, **options)
    tasks.run("check", complaint)
    if method.has_step:
        tasks.run("step", f"{complaint}: the assertions are not inductive")
    return tasks


def _break(bench: Bench, claim: str, search: Method) -> None:
    """A run from the initial state must break an assertion whose name matches `claim`."""
    others = [name for name in bench.assertions if not re.search(claim, name)]
    if len(others) == len(bench.assertions):
        raise ValueError(f"no assertion's name matches {claim!r}")
    script = ["chtype -map \\hint $assume", *(f"delete top/c:{name}" for name in others)]
    tasks = Tasks(bench, search, expect="fail", script=script)
    tasks.run("check", f"the bug breaks no such assertion within {search.depth} cycles")
