"""`meds-hw sign`: a detached signature, or one of NIST's signed messages."""

from argparse import Namespace
from dataclasses import replace

from meds_hw.cli import options
from meds_hw.cli.connect import chosen_key, working_on
from meds_hw.cli.files import Files, Input
from meds_hw.cli.report import emit_result
from meds_hw.host import Device
from meds_hw.host.results import Signed
from meds_hw.protocol import Feature, PacketField
from meds_hw.schemes.meds.sets import ParameterSet

EPILOG = """\
examples:
  meds-hw sign --secret-key alice.key report.pdf -o report.sig
  tar c src | meds-hw sign --secret-key alice.key - --attached -o src.signed
  meds-hw sign --port /dev/ttyUSB1 --resident MEDS-13220 report.pdf -o report.sig"""


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "sign",
        help="sign a file",
        description="Sign a file of any length. The signature is raw MEDS bytes, and differs each\n"
        "time, because its seed δ is drawn afresh. A damaged secret key is refused.\n"
        "`-` is standard input or output.",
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
        help="write NIST's signed message, the signature and then the message, for `meds-hw open`",
    )
    parser.add_argument(
        "--precompute",
        action="store_true",
        help="run the rounds before reading the message, and count only the answer's cycles",
    )
    options.add_insecure_seed(parser, "δ")
    options.add_force(parser)
    options.add_device(parser)


def _sign(
    args: Namespace, device: Device, params: ParameterSet, key: bytes | None, message: Input
) -> Signed:
    if not args.precompute:
        if key is None:
            return device.sign_resident(params, message)
        return device.sign(key, message, insecure_seed=args.insecure_seed)

    # A key from a file goes when this host does, however that happens.
    check_cycles = 0 if key is None else device.load_secret_key(key, transient=True).check_cycles
    device.precompute(params)
    return replace(device.sign_precomputed(params, message), check_cycles=check_cycles)


def run(args: Namespace) -> int:
    if args.insecure_seed and (args.resident or args.precompute):
        raise ValueError(
            "--insecure-seed cannot go with --resident or --precompute:"
            " the core never lets a caller choose δ for a resident key"
        )
    with Files() as files:
        params, key = chosen_key(args, files, PacketField.SECRET_KEY)
        message = files.open(args.message, "message")
        what = "signed message" if args.attached else "signature"
        output = files.create(args.output, what, force=args.force)
        if args.attached:
            output.write(bytes(params.signature_bytes))
            message.copy = output
        with working_on(args, params, Feature.SIGN, message.size) as device:
            signed = _sign(args, device, params, key, message)
        output.write(signed.signature, at=0)
        files.commit()

    text = f"wrote the {what} to {output.name}"
    if signed.check_cycles:
        text = f"checked the key in {signed.check_cycles:,} cycles, then {text}"
    facts = {"check_cycles": signed.check_cycles, "output": args.output}
    emit_result(args, device, signed, text, facts)
    return 0
