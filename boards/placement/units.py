"""The groups of packed cells that move as one, because a slice's own wires join them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from meds_hw.boards.die import LETTERS
from meds_hw.boards.netlist import DSP, FLIP_FLOPS, LUTS, RAM, Bit, Cell, Netlist
from meds_hw.boards.packed import CARRY, RAM_LUTS


class UnitKind(Enum):
    LETTER = auto()
    """A LUT, a flip-flop, or a LUT with a flip-flop that it feeds. Several share a slice."""
    CHAIN = auto()
    """A carry chain with the LUTs before it and the flip-flops after it, in a column of slices."""
    MEMORY = auto()
    """A LUT RAM with the flip-flops after it, in a slice."""
    BLOCK = auto()
    """A DSP or a block RAM."""


@dataclass(eq=False)
class PlacementUnit:
    kind: UnitKind
    rows: dict[Cell, int] = field(default_factory=dict)
    """Its cells, each with the row that it is on, counted up from the unit's place."""
    parts: dict[Cell, str] = field(default_factory=dict)
    """In a chain or a memory, the part of its slice that each cell takes, such as `B5LUT`."""

    @property
    def height(self) -> int:
        return max(self.rows.values()) + 1

    @property
    def lut(self) -> Cell | None:
        return next((cell for cell in self.rows if cell.type in LUTS), None)

    @property
    def flip_flop(self) -> Cell | None:
        return next((cell for cell in self.rows if cell.type in FLIP_FLOPS), None)

    @property
    def needs(self) -> tuple[int, int]:
        """How many of a slice's letters it takes on each row, for LUTs and for flip-flops."""
        if self.kind in (UnitKind.CHAIN, UnitKind.MEMORY):
            return len(LETTERS), len(LETTERS)
        return self.lut is not None, self.flip_flop is not None

    def add(self, cell: Cell, row: int, part: str) -> None:
        """A flip-flop stays out if the slice has one of another control set."""
        beside = (c for c, at in self.rows.items() if at == row and c.type in FLIP_FLOPS)
        if cell.type not in FLIP_FLOPS or all(control_set(c) == control_set(cell) for c in beside):
            self.rows[cell], self.parts[cell] = row, part


def control_set(flip_flop: Cell) -> tuple[Bit | bool, ...]:
    """Flip-flops can share a slice only if this is the same."""
    nets = (flip_flop.inputs.get(pin, [""])[0] for pin in ("CK", "CE", "SR"))
    return *nets, flip_flop.type in ("FDRE", "FDSE")


def units_of(packed: Netlist) -> list[PlacementUnit]:
    """Every cell is in one, apart from the pads and the source of the clock."""
    units = [PlacementUnit(UnitKind.BLOCK, {cell: 0}) for cell in packed.of_type(DSP, RAM)]
    units += [*_memories(packed), *_chains(packed)]
    taken = {cell for unit in units for cell in unit.rows}
    for lut in packed.of_type(*LUTS):
        if lut not in taken:
            cells = [lut, *registers(packed, lut, "O6")[:1]]
            units.append(PlacementUnit(UnitKind.LETTER, dict.fromkeys(cells, 0)))
            taken.update(cells)
    lone = (cell for cell in packed.of_type(*FLIP_FLOPS) if cell not in taken)
    return units + [PlacementUnit(UnitKind.LETTER, {cell: 0}) for cell in lone]


def registers(packed: Netlist, cell: Cell, output: str) -> list[Cell]:
    """The flip-flops whose data is that output."""
    loads = _loads(packed, cell, output)
    return [load for load, pin in loads if load.type in FLIP_FLOPS and pin == "D"]


def _loads(packed: Netlist, cell: Cell, output: str) -> list[tuple[Cell, str]]:
    nets = (net for net in cell.outputs.get(output, ()) if isinstance(net, int))
    return [load for net in nets for load in packed.loads.get(net, ())]


def _memories(packed: Netlist) -> list[PlacementUnit]:
    memories: dict[str, PlacementUnit] = defaultdict(lambda: PlacementUnit(UnitKind.MEMORY))
    for lut in packed.of_type(*RAM_LUTS):
        if not (name := re.fullmatch(r"(.*)/DPR(\d)(?:_(\d))?", lut.name)):
            raise ValueError(f"nextpnr made {lut.name} of a LUT RAM, in a way that is unknown here")
        unit, letter = memories[name[1]], LETTERS[int(name[2])]
        size, flip_flop = ("5", "5FF") if name[3] == "0" else ("6", "FF")
        unit.add(lut, 0, f"{letter}{size}LUT")
        # A letter has one way out for both O5 and the second flip-flop.
        if size == "6" or len(_loads(packed, lut, "O5")) == 1:
            for register in registers(packed, lut, f"O{size}")[:1]:
                unit.add(register, 0, letter + flip_flop)
    return list(memories.values())


def _chains(packed: Netlist) -> Iterator[PlacementUnit]:
    for lowest in packed.of_type(CARRY):
        if packed.driver(lowest.inputs.get("CIN", [""])[0]):
            continue
        unit, column = PlacementUnit(UnitKind.CHAIN), [lowest]
        for row, carry in enumerate(column):
            column += [load for load, pin in _loads(packed, carry, "CO3") if pin == "CIN"]
            unit.add(carry, row, CARRY)
            for stage, letter in enumerate(LETTERS):
                for lut, part in _feeders(packed, carry, stage):
                    unit.add(lut, row, letter + part)
                for register in registers(packed, carry, f"O{stage}")[:1]:
                    unit.add(register, row, f"{letter}FF")
        yield unit


def _feeders(packed: Netlist, carry: Cell, stage: int) -> Iterator[tuple[Cell, str]]:
    """S comes from its letter's LUT. DI may share that LUT, or else comes in by the bypass pin."""
    select, data = (
        packed.driver(carry.inputs.get(f"{pin}{stage}", [""])[0]) for pin in ("S", "DI")
    )
    if select:
        yield select, "6LUT"
    if data and data.type in LUTS and len(_loads(packed, data, "O6")) == 1:
        inputs = {net for lut in (select, data) if lut for (net,) in lut.inputs.values()}
        if len(inputs) <= 5:
            yield data, "5LUT"
