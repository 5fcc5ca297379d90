"""CXXRTL's C++, rearranged for a design with one clock.

As Yosys writes it, a design is one function that evaluates everything and one that compares every
register with its next value. For the core, that takes a compiler many minutes and runs slowly.
Here the same statements go into short functions, in three phases: the logic, the registers, and
the memory writes. So memories can be written in place, and registers committed with one copy.
"""

import re
from collections import Counter
from collections.abc import Iterator

from meds_hw.tools import ToolError

_STATEMENTS_PER_FUNCTION = 100
_CLOCKED = "if (posedge_p_clk)"


def reshape(code: str, *, show_logic: bool) -> str:
    """Define `Top` for cxxrtl.cpp. `ITEMS` lists its state, and with `show_logic` its wires."""
    if set(re.findall(r"bool (\w+edge_\w+)\(\)", code)) != {"posedge_p_clk"}:
        raise ToolError("the design must have one clock, the rising edge of its input `clk`")
    members = _body(code, "struct p_top")
    evaluation = _body(code, "bool p_top::eval")

    def declared(kind: str, text: str) -> dict[str, str]:
        found = re.findall(rf"^\t(?:/\*\w+\*/ )?{kind}<(\d+)> ([pi]_\w+);", text, re.MULTILINE)
        return {name: bits for bits, name in found}

    registers, values = declared("wire", members), declared("value", members)
    temporaries = declared("value", evaluation)
    memories = re.findall(r"^\tmemory<(\d+)> (\w+) \{ (\d+)u \};", members, re.MULTILINE)

    phases = {name: list(_batches(part)) for name, part in _phases(evaluation).items()}
    users = Counter(name for part in phases.values() for body in part for name in _names(body))
    for name in list(temporaries):
        if users[name] > 1 or (show_logic and name.startswith("p_")):
            values[name] = temporaries.pop(name)

    lines = ["struct Registers {", *_values(registers), "};", "struct Top {"]
    lines += ["Registers curr, next;", *_values(values)]
    lines += [f"Memory<{bits}, {depth}> {name};" for bits, name, depth in memories]
    lines += [f"static constexpr bool settles_at_once = {_converges(evaluation)};"]
    lines += ["void initialise() {", *_initial_values(_body(code, "void p_top::reset")), "}"]
    for phase, bodies in phases.items():
        for index, body in enumerate(bodies):
            own = {name: temporaries[name] for name in _names(body) if name in temporaries}
            lines += [f"PART void {phase}{index}() {{", *_values(own), body, "}"]
        lines += [f"void {phase}() {{", *(f"{phase}{i}();" for i in range(len(bodies))), "}"]
    lines += ["};"]

    items = [(name, f"curr.{name}", bits, 1) for name, bits in registers.items()]
    items += [(name, name, bits, depth) for bits, name, depth in memories]
    if show_logic:
        items += [(name, name, bits, 1) for name, bits in values.items() if name.startswith("p_")]
    lines += ["static const Item ITEMS[] = {"]
    lines += [f'{{"{_signal(n)}", offsetof(Top, {at}), {b}, {d}}},' for n, at, b, d in items]
    lines += ["};"]
    lines += [f"#define OUTPUT_{name} top.curr.{name}" for name in registers]
    lines += [f"#define OUTPUT_{name} top.{name}" for name in values]
    return "\n".join(lines)


def _body(code: str, heading: str) -> str:
    start = code.index("\n", code.index(f"\n{heading}") + 1)
    return code[start : code.index("\n}", start) + 1]


def _converges(evaluation: str) -> str:
    return "true" if "bool converged = true;" in evaluation else "false"


def _values(widths: dict[str, str]) -> list[str]:
    return [f"value<{bits}> {name};" for name, bits in widths.items()]


def _names(body: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\b[pi]_\w+", body)))


def _phases(evaluation: str) -> dict[str, list[str]]:
    """Each statement stands under a comment that names its cells."""
    text = re.sub(r"(\w+)\.(curr|next)\b", r"\2.\1", evaluation.replace("\treturn converged;", ""))
    phases: dict[str, list[str]] = {"logic": [], "registers": [], "writes": []}
    for statement in re.split(r"^\t// (?:cell|memory|connection).*\n", text, flags=re.MULTILINE)[
        1:
    ]:
        phase = "logic" if _CLOCKED not in statement else "registers"
        phase = "writes" if re.search(r"\bmemory_\w+\.update\(", statement) else phase
        phases[phase].append(statement.replace(_CLOCKED, ""))
    return phases


def _batches(statements: list[str]) -> Iterator[str]:
    for start in range(0, len(statements), _STATEMENTS_PER_FUNCTION):
        yield "".join(statements[start : start + _STATEMENTS_PER_FUNCTION])


def _initial_values(reset: str) -> Iterator[str]:
    """All that does not start as zero."""
    nonzero = re.compile(r"0x0*[1-9a-f]")
    for name, kind, value in re.findall(r"^\t(\w+) = (wire|value)(<.*);", reset, re.MULTILINE):
        if nonzero.search(value):
            yield f"{f'curr.{name} = next.' if kind == 'wire' else ''}{name} = value{value};"
    for contents in re.findall(
        r"^\tstatic const .*?std::copy.*?;", reset, re.MULTILINE | re.DOTALL
    ):
        if nonzero.search(contents):
            yield contents


def _signal(member: str) -> str:
    """A member's name in the design, as it is written in a C string."""
    name = member.removeprefix("memory_")[2:]
    name = re.sub(r"_([0-9a-f]{2})?_", lambda m: chr(int(m[1], 16)) if m[1] else "_", name)
    return re.sub(r"[^\w$.:\[\]]", "", name, flags=re.ASCII)
