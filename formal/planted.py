"""Planted bugs, which show that a proof can fail.

`formal.runner.refute` takes one, with the bench's builder and the method of its proof:

    bug = Bug(Window, "self.read != self.committed", "self.read != written")
    refute(window_bench, bug, "reads_what_is_committed", bit_induction(5))
"""

import inspect
from contextlib import contextmanager
from dataclasses import dataclass
from types import CodeType


def _codes(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


@dataclass(frozen=True)
class Bug:
    """The function or class `target`, as if its source said `new` for `old`.

    `old` must occur exactly once in it, inside a function. No file is changed.
    """

    target: object
    old: str
    new: str

    @contextmanager
    def planted(self):
        """A context within which the bug is there."""
        target, old, new = self.target, self.old, self.new
        lines, first = inspect.getsourcelines(target)
        source = "".join(lines)
        if source.count(old) != 1:
            raise ValueError(f"{old!r} occurs {source.count(old)} times in {target.__qualname__}")
        before = "".join(inspect.getsourcelines(inspect.getmodule(target))[0][: first - 1])
        mutant = compile(before + source.replace(old, new), inspect.getfile(target), "exec")
        codes = {code.co_qualname: code for code in _codes(mutant)}

        members = vars(target).values() if inspect.isclass(target) else [target]
        members = [
            getattr(member, "fget", getattr(member, "__func__", member)) for member in members
        ]
        functions = [member for member in members if inspect.isfunction(member)]
        originals = {function: function.__code__ for function in functions}
        try:
            for function, code in originals.items():
                function.__code__ = codes.get(code.co_qualname, code)
            yield
        finally:
            for function, code in originals.items():
                function.__code__ = code
