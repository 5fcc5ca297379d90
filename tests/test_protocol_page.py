"""docs/protocol.md holds the tables that the definitions give. A failure prints the right one."""

from pathlib import Path

import pytest

from meds_hw import framing, protocol
from meds_hw.host.frames import Frame, encode
from meds_hw.protocol import COMMANDS, STATUS_MEANINGS, Feature, Key, Opcode, PacketField, to_word
from meds_hw.schemes.meds.sets import STANDARD_SETS
from tests.parrot import from_board

PAGE = Path(__file__).parents[1] / "docs" / "protocol.md"


def table(header, rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def bit_ranges(layout):
    low = 0
    for name, width in layout.items():
        yield name, f"{low}–{low + width - 1}" if width > 1 else f"{low}"
        low += width


def words():
    layouts = {
        "header": protocol.HEADER,
        "tail": protocol.TAIL,
        "status": protocol.STATUS_WORD,
        "info": protocol.INFO_WORD,
    }
    rows = [
        (word, ", ".join(f"{bits} `{name}`" for name, bits in bit_ranges(layout)))
        for word, layout in layouts.items()
    ]
    return table(["word", "bits"], rows)


def commands():
    def listed(fields):
        return ", ".join(field.value for field in fields) or "–"

    rows = [
        (
            f"0x{code:02x}",
            code.name,
            listed(c.takes),
            listed(c.gives),
            c.key.name.lower(),
            c.summary,
        )
        for code, c in COMMANDS.items()
    ]
    return table(["opcode", "command", "takes", "gives", "key", "meaning"], rows)


def keys():
    return table(["key", "the command …"], [(key.name.lower(), key.value) for key in Key])


def sizes():
    fields = [
        field for field in PacketField if field not in (PacketField.MESSAGE, PacketField.INFO)
    ]
    rows = [(params.name, *(field.size(params) for field in fields)) for params in STANDARD_SETS]
    return table(["set", *(field.value for field in fields)], rows)


def statuses():
    rows = [(f"0x{code:02x}", code.name, meaning) for code, meaning in STATUS_MEANINGS.items()]
    return table(["status", "name", "meaning"], rows)


def features():
    return ", ".join(f"{feature.value} {feature.name.lower()}" for feature in Feature)


def residents():
    return ", ".join(f"{kind.value} {kind.name.lower()}" for kind in protocol.Resident)


def greeting():
    return ", ".join(f"{bits} `{name}`" for name, bits in bit_ranges(framing.GREETING))


def example():
    def word(layout, **values):
        return to_word(layout, **values).to_bytes(8, "little")

    opening = {"session": 0x123456, "open": 1}
    hello = word(framing.GREETING, version=framing.LINK_VERSION, clock_hz=100_000_000)
    info = word(protocol.HEADER, opcode=Opcode.INFO)
    lines = {
        "host   open    ": encode(Frame(b"", opening)),
        "board  greeting": from_board(Frame(hello, opening)),
        "host   INFO    ": encode(Frame(info, {"session": 0x123456, "position": 1, "last": 1})),
    }
    return "\n".join(f"{name}  {line.hex(' ')}" for name, line in lines.items())


GENERATED = [words, commands, keys, sizes, statuses, features, residents, greeting, example]


@pytest.mark.parametrize("part", GENERATED)
def test_the_page_holds(part):
    assert part() in PAGE.read_text(encoding="utf-8"), f"the page should hold:\n{part()}"


def test_the_page_has_the_trailer_and_the_limits():
    page = PAGE.read_text(encoding="utf-8")
    facts = [f"| {bits} | `{name}` |" for name, bits in bit_ranges(framing.TRAILER)]
    facts += [
        f"protocol version {protocol.VERSION}",
        f"link version {framing.LINK_VERSION}",
        f"{framing.DEFAULT_BAUD:,} baud",
        f"0 to {framing.FRAME_WORDS} words",
        f"`consumed` + {framing.WINDOW_WORDS}",
        f"modulo {1 << framing.POSITION_BITS}",
        f"{framing.STUCK_CYCLES:,} cycles",
    ]
    assert [fact for fact in facts if fact not in page] == []
