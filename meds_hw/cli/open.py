"""`meds-hw open`: check one of NIST's signed messages, and take the message out."""

from argparse import Namespace

from meds_hw.cli import options
from meds_hw.cli.core import custom_sets
from meds_hw.cli.files import Files
from meds_hw.cli.keys import chosen_key
from meds_hw.cli.verify import judge
from meds_hw.protocol import Feature, PacketField

EPILOG = """\
example:
  meds-hw open --public-key alice.pub src.signed -o - | tar x

exit status: 0 valid, 1 invalid, 2 any other error"""


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "open",
        help="check a signed message and extract the message",
        description="Check a signed message, as NIST's API and `sign --attached` write it.\n"
        "No byte of the message is given out unless the signature is valid. `-` is\n"
        "standard input or output.",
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
    with Files(custom_sets(args)) as files:
        key = chosen_key(args, files, PacketField.PUBLIC_KEY, Feature.VERIFY)
        signed = files.open(args.signed, "signed message")
        output = None
        if args.output is not None:
            output = files.create(
                args.output, "message", force=args.force, binary=False, scheme=key.params.scheme
            )
        take = signed.take_end if key.params.scheme.message_first else signed.read
        signature = take(key.params.signature_bytes)
        signed.copy = output.write if output else None
        return judge(args, files, key, signed, signature)
