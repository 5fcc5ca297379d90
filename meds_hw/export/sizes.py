"""A set's sizes by their names in C: the header's macros, and the rows of the driver's table."""

from collections.abc import Collection, Iterable

from meds_hw.config import CoreConfig
from meds_hw.export.names import identifier
from meds_hw.layout import Part, command_parts, response_parts
from meds_hw.protocol import Command, Opcode, PacketField
from meds_hw.schemes.description import SchemeSet

_UNSIZED = (PacketField.MESSAGE, PacketField.INFO)


def _outputs(commands: Iterable[Command]) -> list[PacketField]:
    """Over all of a scheme's commands, these are all its fields that have parts."""
    given = {field for command in commands for field in command.gives}
    return [field for field in PacketField if field in given and field not in _UNSIZED]


def _part_name(params: SchemeSet, field: PacketField, part: str) -> str:
    """A part goes by its own name, unless it is the whole field or something else is called so."""
    if len(params.parts(field)) == 1:
        return identifier(field)
    fields = _outputs(params.scheme.commands.values())
    names = [*PacketField, *(name for each in fields for name in params.parts(each))]
    return identifier(part if names.count(part) == 1 else f"{field} {part}")


def seed_name(command: Command, *, raw: bool) -> str:
    """Such as `sign_seed`, or `sign_raw_seed` for one that is sent with that flag."""
    return identifier(f"{command.features.name} {'raw seed' if raw else 'seed'}")


def sent(opcode: Opcode, params: SchemeSet, *, raw_seed: bool = False) -> list[Part]:
    """The parts of a command, under their names in C. `raw_seed` counts where it is accepted."""
    command = params.scheme.commands[opcode]
    raw_seed &= command.accepts_raw_seed
    return [
        part._replace(name=seed_name(command, raw=raw_seed))
        if part.field is PacketField.SEED
        else part._replace(name=_part_name(params, part.field, part.name))
        for part in command_parts(opcode, params, raw_seed=raw_seed)
    ]


def received(opcode: Opcode, params: SchemeSet) -> list[Part]:
    """The parts of a response, under their names in C."""
    parts = response_parts(opcode, params)
    return [part._replace(name=_part_name(params, part.field, part.name)) for part in parts]


def _seeds(params: SchemeSet, *, raw: bool) -> dict[str, int]:
    return {
        seed_name(command, raw=raw): params.seed_bytes(command.features, raw=raw)
        for command in params.scheme.commands.values()
        if PacketField.SEED in command.takes and (command.accepts_raw_seed or not raw)
    }


def longest_seed(config: CoreConfig) -> int:
    """Of those that the commands take without `raw_seed`."""
    return max(size for params in config.sets for size in _seeds(params, raw=False).values())


def published(params: SchemeSet) -> list[tuple[str, int]]:
    """The length of each field, part and seed, whatever operations a core has."""
    fields = _outputs(params.scheme.commands.values())
    return [
        *((identifier(field), params.size(field)) for field in fields),
        *(
            (_part_name(params, field, part), size)
            for field in fields
            if len(parts := params.parts(field)) > 1
            for part, size in parts.items()
        ),
        *_seeds(params, raw=False).items(),
        *_seeds(params, raw=True).items(),
    ]


def rows(config: CoreConfig, opcodes: Collection[Opcode]) -> list[dict[str, int]]:
    """For each set, the size of each part that these commands move, and where it starts."""
    return [_row(params, opcodes) for params in config.sets]


def _row(params: SchemeSet, opcodes: Iterable[Opcode]) -> dict[str, int]:
    parts = [
        part
        for opcode in opcodes
        for part in (
            *sent(opcode, params),
            *sent(opcode, params, raw_seed=True),
            *received(opcode, params),
        )
    ]
    sizes = {f"{part.name}_bytes": part.size for part in parts}
    return sizes | {f"{part.name}_at": part.start for part in parts if part.start}


def absent_rows(config: CoreConfig) -> list[tuple[int, dict[str, int]]]:
    """How much of each output to zero for a set that a core lacks, by the set's code.

    The caller's buffers may be meant for any set of the core or for the named one, so only the
    least of those sizes is safe. It stands as the size of the output's first part. The last row is
    that of every set not listed.
    """
    first = config.sets[0]
    members = {
        field: f"{_part_name(first, field, next(iter(first.parts(field))))}_bytes"
        for field in _outputs(config.commands.values())
    }

    def least(*sets: SchemeSet) -> dict[str, int]:
        return {name: min(each.size(field) for each in sets) for field, name in members.items()}

    otherwise = least(*config.sets)
    known = [(params.code, least(params, *config.sets)) for params in config.scheme.known_sets]
    return [*((code, sizes) for code, sizes in known if sizes != otherwise), (0, otherwise)]
