"""`meds-hw export`: the core as Verilog, with a driver and a testbench."""

import argparse
from dataclasses import replace
from pathlib import Path

from meds_hw.cli import options
from meds_hw.cli.files import Files
from meds_hw.cli.report import emit
from meds_hw.config import PRESETS, CoreConfig
from meds_hw.protocol import Feature
from meds_hw.schemes.meds.sets import ParameterSet

BUSES = ("axi-lite", "axi-stream", "wishbone")
OPERATIONS = {"keygen": Feature.KEYGEN, "sign": Feature.SIGN, "verify": Feature.VERIFY}

DESCRIPTION = """\
Write the core as one Verilog file on a standard bus, with a FuseSoC description,
a C header and driver, and a self-checking testbench. The same options always
give the same bytes. On axi-stream your DMA driver moves the packets, so there is
a header but no driver."""

EPILOG = """\
examples:
  meds-hw export -o ip
  meds-hw export -o ip --core compact --bus wishbone
  meds-hw export -o ip --set MEDS-13220 --operations verify --top boot_verifier
  fusesoc --cores-root ip run --target sim meds"""


def _sets(text: str) -> list[ParameterSet]:
    return [options.parameter_set(name) for name in text.split(",")]


def _operations(text: str) -> list[Feature]:
    names = [name.strip().lower() for name in text.split(",")]
    for name in names:
        if name not in OPERATIONS:
            raise argparse.ArgumentTypeError(f"{name!r} is none of {', '.join(OPERATIONS)}")
    return [OPERATIONS[name] for name in names]


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "export", help="write Verilog and a C driver", description=DESCRIPTION, epilog=EPILOG
    )
    add = parser.add_argument
    add("-o", "--output", required=True, type=Path, metavar="DIR", help="where to write the files")
    add("--bus", choices=BUSES, default=BUSES[0], help="the interface (default: %(default)s)")
    add("--top", default="meds", help="names the top module and the files (default: %(default)s)")
    add("--force", action="store_true", help="overwrite files that have other contents")
    options.add_json(parser)

    add = parser.add_argument_group("the core").add_argument
    default = options.DEFAULT_CORE
    add("--core", choices=PRESETS, default=default, help=f"start from this (default: {default})")
    add("--set", "--sets", type=_sets, action="append", metavar="SET,...", help="only these sets")
    add(
        "--operations",
        type=_operations,
        action="append",
        metavar="OPERATION,...",
        help=f"only these of {', '.join(OPERATIONS)}",
    )
    add(
        "--parallelism",
        type=int,
        choices=PRESETS["fast"].scheme.parallelisms,
        help="results per clock of each stage",
    )
    add("--entropy", action="store_true", help="add the stream that sealed keys are made from")


def _config(args: argparse.Namespace) -> CoreConfig:
    preset = PRESETS[args.core]
    sets = {params for group in args.set or [preset.sets] for params in group}
    features = {feature for group in args.operations or [preset.features] for feature in group}
    return replace(
        preset,
        sets=tuple(sorted(sets, key=lambda params: params.public_key_bytes)),
        features=Feature(sum(features | ({Feature.ENTROPY} if args.entropy else set()))),
        parallelism=args.parallelism or preset.parallelism,
    )


def run(args: argparse.Namespace) -> int:
    from meds_hw.export import export

    config = _config(args)
    if args.output.exists() and not args.output.is_dir():
        raise ValueError(f"{args.output} is not a directory")
    texts = {args.output / name: text for name, text in export(config, args.bus, args.top).items()}
    args.output.mkdir(parents=True, exist_ok=True)
    with Files() as files:
        for path, text in texts.items():
            if not path.is_file() or path.read_bytes() != text.encode():
                files.create(str(path), "export", new=True, force=args.force).write(text.encode())
        files.commit()
    paths = [str(path) for path in texts]
    emit(args, "\n".join(paths), {"top": args.top, "bus": args.bus, "files": paths})
    return 0
