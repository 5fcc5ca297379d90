"""`meds-hw sign`: a detached signature, or one of NIST's signed messages."""

from argparse import Namespace
from dataclasses import replace

from meds_hw.cli import options
from meds_hw.cli.connect import working_on
from meds_hw.cli.core import custom_sets
from meds_hw.cli.files import Files
from meds_hw.cli.keys import chosen_key, insecure_seed
from meds_hw.cli.report import emit_result
from meds_hw.cli.source import Input
from meds_hw.host import Device
from meds_hw.host.results import Signed
from meds_hw.protocol import Feature, PacketField
from meds_hw.schemes.description import SchemeSet

EPILOG = """\
examples:
  meds-hw sign --secret-key alice.key report.pdf -o report.sig
  tar c src | meds-hw sign --secret-key alice.key - --attached -o src.signed
  meds-hw sign --port /dev/ttyUSB1 --resident MEDS-13220 report.pdf -o report.sig"""


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "sign",
        help="sign a file",
        description="Sign a file of any length. The signature is raw bytes, and differs each\n"
        "time, because its seed is drawn afresh. A damaged secret key is refused, if\n"
        "its scheme can tell. `-` is standard input or output.",
        epilog=EPILOG,
    )
    parser.add_argument("message", metavar="MESSAGE", help="the file to sign")
    parser.add_argument(
        "-o", "--output", metavar="SIGNATURE", required=True, help="where to write the signature"
    )
    options.add_key(parser, PacketField.SECRET_KEY)
    parser.add_argument(
        "--attached",
        action="store_true",
        help="write NIST's signed message, which holds the message too, for `meds-hw open`",
    )
    parser.add_argument(
        "--precompute",
        action="store_true",
        help="if the scheme can: work ahead of the message, and count only the answer's cycles",
    )
    options.add_insecure_seed(parser)
    options.add_force(parser)
    options.add_device(parser)


def _sign(
    args: Namespace,
    device: Device,
    params: SchemeSet,
    key: bytes | None,
    seed: bytes | None,
    message: Input,
) -> Signed:
    if not args.precompute:
        if key is None:
            return device.sign_resident(params, message)
        return device.sign(key, message, params=params, insecure_seed=seed)

    check_cycles = 0
    if key is not None:  # It is transient, so it goes when this host does, however that happens.
        check_cycles = device.load_secret_key(key, params=params, transient=True).check_cycles
    device.precompute(params)
    return replace(device.sign_precomputed(params, message), check_cycles=check_cycles)


def run(args: Namespace) -> int:
    if args.insecure_seed is not None and (args.resident or args.precompute):
        raise ValueError(
            "--insecure-seed cannot go with --resident or --precompute:"
            " the core never lets a caller choose the raw seed for a resident key"
        )
    with Files(custom_sets(args)) as files:
        params, key = chosen_key(args, files, PacketField.SECRET_KEY, Feature.SIGN)
        if args.precompute and not params.scheme.precomputes:
            raise ValueError(f"{params.scheme.title} has no precomputed signing; drop --precompute")
        seed = insecure_seed(args, params, Feature.SIGN)
        message = files.open(args.message, "message")
        what = "signed message" if args.attached else "signature"
        output = files.create(args.output, what, force=args.force, scheme=params.scheme)
        signature_first = args.attached and not params.scheme.message_first
        if signature_first:
            output.write(bytes(params.signature_bytes))
        if args.attached:
            message.copy = output.write
        with working_on(args, params, Feature.SIGN, message.size) as device:
            signed = _sign(args, device, params, key, seed, message)
        output.write(signed.signature, at=0 if signature_first else None)
        files.commit()

    text = f"wrote the {what} to {output.name}"
    if signed.check_cycles:
        text = f"checked the key in {signed.check_cycles:,} cycles, then {text}"
    facts = {"check_cycles": signed.check_cycles, "output": args.output}
    emit_result(args, device, signed, text, facts)
    return 0
