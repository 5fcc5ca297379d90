"""`meds-hw export`: the core as Verilog, with a driver and a testbench."""

import argparse
from pathlib import Path

from meds_hw.cli import options
from meds_hw.cli.core import CoreFile, add_core, chosen_core
from meds_hw.cli.files import Files
from meds_hw.cli.report import emit

BUSES = ("axi-lite", "axi-stream", "wishbone")

DESCRIPTION = """\
Write the core as one Verilog file on a standard bus, with a FuseSoC description,
a C header and driver, a self-checking testbench, and the core file that gives
the same core to any other command. The same options always give the same bytes.
On axi-stream your DMA driver moves the packets, so there is a header but no
driver."""

EPILOG = """\
examples:
  meds-hw export -o ip
  meds-hw export -o ip --core compact --bus wishbone
  meds-hw export -o ip --set MEDS-13220 --operations verify --top boot_verifier
  meds-hw synth --core ip/boot_verifier.toml
  fusesoc --cores-root ip run --target sim meds"""


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "export", help="write Verilog and a C driver", description=DESCRIPTION, epilog=EPILOG
    )
    add = parser.add_argument
    add("-o", "--output", required=True, type=Path, metavar="DIR", help="where to write the files")
    add("--bus", choices=BUSES, default=BUSES[0], help="the interface (default: %(default)s)")
    add("--top", help="names the top module and the files (default: the scheme's name)")
    add("--force", action="store_true", help="overwrite files that have other contents")
    options.add_json(parser)
    add_core(parser)


def _is_there(path: Path, text: str, args: argparse.Namespace) -> bool:
    """The user's own core file will do as it is, with its comments, if it says the same."""
    if not path.is_file():
        return False
    if isinstance(args.core, CoreFile) and path.suffix == ".toml" and path.samefile(args.core.path):
        return args.core.config == chosen_core(args)
    return path.read_bytes() == text.encode()


def run(args: argparse.Namespace) -> int:
    from meds_hw.export import export
    from meds_hw.export.names import default_top

    config = chosen_core(args)
    if args.output.exists() and not args.output.is_dir():
        raise ValueError(f"{args.output} is not a directory")
    top = default_top(config.scheme) if args.top is None else args.top
    texts = {args.output / name: text for name, text in export(config, args.bus, top).items()}
    args.output.mkdir(parents=True, exist_ok=True)
    with Files() as files:
        for path, text in texts.items():
            if not _is_there(path, text, args):
                files.create(str(path), "export", new=True, force=args.force).write(text.encode())
        files.commit()
    paths = [str(path) for path in texts]
    emit(args, "\n".join(paths), {"top": top, "bus": args.bus, "files": paths})
    return 0
