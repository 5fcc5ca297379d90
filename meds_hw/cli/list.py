"""`meds-hw list`: the schemes, and their parameter sets and presets."""

from argparse import Namespace
from typing import Any

from meds_hw.cli import options
from meds_hw.cli.core import ALL_SCHEMES
from meds_hw.cli.report import cell, emit, table
from meds_hw.protocol import PacketField, SchemeKind
from meds_hw.schemes import all_schemes, default_scheme, scheme_named
from meds_hw.schemes.description import Scheme

_KEYS = (PacketField.PUBLIC_KEY, PacketField.SECRET_KEY)
_SIZED = {
    SchemeKind.SIGNATURE: (*_KEYS, PacketField.SIGNATURE),
    SchemeKind.KEM: (*_KEYS, PacketField.CIPHERTEXT, PacketField.SHARED_SECRET),
}


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "list",
        help="list the schemes and their parameter sets",
        description="List each scheme's version and standing, its parameter sets with their sizes\n"
        "in bytes, and its presets.",
        epilog="examples:\n  meds-hw list\n  meds-hw list --scheme meds --json",
    )
    parser.add_argument("--scheme", metavar="NAME", default=ALL_SCHEMES, help="only this one")
    options.add_json(parser)


def _size_key(value: PacketField) -> str:
    return f"{value.name.lower()}_bytes"


def _facts(scheme: Scheme) -> dict[str, Any]:
    return {
        "name": scheme.name,
        "title": scheme.title,
        "kind": scheme.kind.name.lower(),
        "version": scheme.version,
        "standing": scheme.standing,
        "default": scheme is default_scheme(),
        "sets": [
            {"name": params.name, "level": params.level, "standard": params in scheme.sets}
            | {_size_key(value): params.size(value) for value in _SIZED[scheme.kind]}
            for params in scheme.known_sets
        ],
        "presets": {
            name: {"sets": [params.name for params in sets], "parallelism": parallelism}
            for name, (sets, parallelism) in scheme.presets.items()
        },
        "parallelisms": scheme.parallelisms,
    }


def _text(scheme: Scheme) -> str:
    sized, presets = _SIZED[scheme.kind], scheme.presets.items()
    rows = [
        [
            params.name,
            cell(params.level),
            *(cell(params.size(value)) for value in sized),
            ", ".join(name for name, preset in presets if params in preset.sets) or "none",
        ]
        for params in scheme.known_sets
    ]
    header = ["set", "level", *sized, "in the presets"]
    default = ", the default" if scheme is default_scheme() else ""
    in_presets = ", ".join(f"{name} has {preset.parallelism}" for name, preset in presets)
    return (
        f"{scheme.title}: {scheme.kind.value}, version {scheme.version}"
        f" (--scheme {scheme.name}{default})\n{scheme.standing}\n\n"
        f"{table(header, rows, left=(0, len(header) - 1))}\n\n"
        f"Parallelism: {scheme.parallelism_choices} {scheme.parallelism_means}; {in_presets}."
    )


def run(args: Namespace) -> int:
    schemes = all_schemes() if args.scheme.lower() == ALL_SCHEMES else [scheme_named(args.scheme)]
    text = "\n\n\n".join(map(_text, schemes))
    emit(args, text, {"schemes": [_facts(scheme) for scheme in schemes]})
    return 0
