"""`meds-hw load`: make a key resident on a board."""

from argparse import Namespace

from meds_hw.cli import options
from meds_hw.cli.connect import open_device, require_port
from meds_hw.cli.files import Files
from meds_hw.cli.keys import read_key
from meds_hw.cli.report import emit_result
from meds_hw.protocol import PacketField

EPILOG = """\
example:
  meds-hw load --port /dev/ttyUSB1 --secret-key alice.key
  meds-hw sign --port /dev/ttyUSB1 --resident MEDS-13220 report.pdf -o report.sig
  meds-hw wipe --port /dev/ttyUSB1"""


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "load",
        help="leave a key on a board, to use many times",
        description="Make a key resident, for --resident on the commands that take a key.\n"
        "It stays until a wipe, a reset or a command that brings or generates another\n"
        "key. No command reads it back, but anyone who can reach the port can use it.\n"
        "A damaged secret key is refused, if its scheme can tell.",
        epilog=EPILOG,
    )
    options.add_set_of_key(parser)
    key = parser.add_mutually_exclusive_group(required=True)
    key.add_argument("--secret-key", metavar="FILE", help="the key to sign or decapsulate with")
    key.add_argument("--public-key", metavar="FILE", help="the key to verify or encapsulate with")
    options.add_device(parser)


def run(args: Namespace) -> int:
    require_port(args, "a resident key")
    secret = args.secret_key is not None
    kind = PacketField.SECRET_KEY if secret else PacketField.PUBLIC_KEY
    with Files() as files:
        params, key = read_key(args, files, args.secret_key if secret else args.public_key, kind)
    text, facts = f"loaded the {kind.value}", dict[str, object](key=kind.value)
    with open_device(args) as device:
        if secret:
            result = device.load_secret_key(key, params=params)
            facts["check_cycles"] = result.check_cycles
            if result.check_cycles:
                apart = result.check_cycles != result.cycles
                check = f"the key in {result.check_cycles:,} cycles, then" if apart else "and"
                text = f"checked {check} {text}"
        else:
            result = device.load_public_key(key, params=params)
    emit_result(args, device, result, text, facts)
    return 0
