"""`meds-hw verify`: check a detached signature."""

from argparse import Namespace

from meds_hw.cli import options
from meds_hw.cli.connect import working_on
from meds_hw.cli.files import Files
from meds_hw.cli.keys import ChosenKey, chosen_key
from meds_hw.cli.report import emit, emit_result
from meds_hw.cli.source import SMALL_FILE_BYTES, Input
from meds_hw.host.keys import HEX_ADVICE, is_hex_text
from meds_hw.protocol import Feature, PacketField
from meds_hw.schemes.description import SchemeSet

EPILOG = """\
example:
  meds-hw verify --public-key alice.pub report.pdf report.sig

exit status: 0 valid, 1 invalid (a wrong length too), 2 any other error"""


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "verify",
        help="check a file's signature",
        description="Check a detached signature. `-` is standard input.\n\n"
        "In some schemes, anyone can alter a valid signature into another valid one, so\n"
        "never use its bytes to identify what was signed.",
        epilog=EPILOG,
    )
    parser.add_argument("message", metavar="MESSAGE", help="the file that was signed")
    parser.add_argument("signature", metavar="SIGNATURE", help="its signature, as raw bytes")
    options.add_key(parser, PacketField.PUBLIC_KEY)
    options.add_device(parser)


def _defect(params: SchemeSet, signature: bytes, message: Input) -> str | None:
    """Why these bytes cannot be a signature of this set, whatever the message."""
    size, needed = len(signature), params.signature_bytes
    if is_hex_text(signature):
        return HEX_ADVICE
    if size == needed:
        return None
    length = "is far too long" if size > SMALL_FILE_BYTES else f"has {size} bytes"
    defect = f"it {length}, and a {params.name} signature has {needed}"
    sets = params.scheme.known_sets
    if other := next((each for each in sets if each.signature_bytes == size), None):
        return f"{defect}; this is the length of a {other.name} signature"
    if message.size == needed:
        return f"{defect}; are MESSAGE and SIGNATURE swapped?"
    if size > needed:
        return f"{defect}; if the message is attached to it, use `meds-hw open`"
    return defect


def judge(
    args: Namespace,
    files: Files,
    key: ChosenKey,
    message: Input,
    signature: bytes,
) -> int:
    """Verify and report, and commit the outputs only if the signature is valid."""
    params, public_key = key
    if defect := _defect(params, signature, message):
        facts = {"operation": args.command, "set": params.name, "cycles": 0, "device": None}
        facts |= {"valid": False, "reason": defect}
        emit(args, f"INVALID signature: {defect}", facts)
        return 1

    with working_on(args, params, Feature.VERIFY, message.size) as device:
        if public_key is None:
            verdict = device.verify_resident(params, message, signature)
        else:
            verdict = device.verify(public_key, message, signature, params=params)
    if verdict:
        files.commit()
    text = "valid signature" if verdict else "INVALID signature"
    emit_result(args, device, verdict, text, {"valid": verdict.valid})
    return 0 if verdict else 1


def run(args: Namespace) -> int:
    with Files() as files:
        key = chosen_key(args, files, PacketField.PUBLIC_KEY, Feature.VERIFY)
        message = files.open(args.message, "message")
        signature = files.open(args.signature, "signature").read(SMALL_FILE_BYTES + 1)
        return judge(args, files, key, message, signature)
