"""`meds-hw open`: check one of NIST's signed messages, and take the message out."""

from argparse import Namespace

from meds_hw.cli import options
from meds_hw.cli.connect import chosen_key
from meds_hw.cli.files import Files
from meds_hw.cli.verify import judge
from meds_hw.protocol import PacketField

EPILOG = """\
example:
  meds-hw open --public-key alice.pub src.signed -o - | tar x

exit status: 0 valid, 1 invalid, 2 any other error"""


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "open",
        help="check a signed message and extract the message",
        description="Check a signed message: a signature and then the message, as NIST's API and\n"
        "`meds-hw sign --attached` write it. No byte of the message is given out unless\n"
        "the signature is valid. `-` is standard input or output.",
        epilog=EPILOG,
    )
    parser.add_argument("signed", metavar="SIGNED", help="the signed message")
    parser.add_argument(
        "-o", "--output", metavar="MESSAGE", help="where to write the message (default: only check)"
    )
    options.add_key(parser, PacketField.PUBLIC_KEY)
    options.add_force(parser)
    options.add_device(parser)


def run(args: Namespace) -> int:
    with Files() as files:
        params, key = chosen_key(args, files, PacketField.PUBLIC_KEY)
        signed = files.open(args.signed, "signed message")
        signature = signed.read(params.signature_bytes)
        if args.output is not None:
            signed.copy = files.create(args.output, "message", force=args.force, binary=False)
        return judge(args, files, (params, key), signed, signature)
