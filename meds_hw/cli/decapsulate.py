"""`meds-hw decapsulate`: the shared secret that a ciphertext carries."""

from argparse import Namespace

from meds_hw.cli import options
from meds_hw.cli.connect import working_on
from meds_hw.cli.core import custom_sets
from meds_hw.cli.files import Files
from meds_hw.cli.keys import chosen_key
from meds_hw.cli.report import emit_result
from meds_hw.host.keys import require_length
from meds_hw.protocol import Feature, PacketField

EPILOG = """\
example, with a KEM's set from `meds-hw list`:
  meds-hw decapsulate --set SET --secret-key bob.key --ciphertext to-bob --shared-secret bobs

exit status: 0 for any ciphertext of the right length, 2 for any error"""


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "decapsulate",
        help="get the shared secret from a ciphertext",
        description="Get a ciphertext's shared secret. One that was altered, or made for another\n"
        "key, gives an unrelated secret, and nothing tells the two cases apart.\n"
        "`-` is standard input or output.",
        epilog=EPILOG,
    )
    options.add_key(parser, PacketField.SECRET_KEY)
    parser.add_argument("--ciphertext", metavar="FILE", required=True, help="as raw bytes")
    options.add_shared_secret(parser)
    options.add_force(parser)
    options.add_device(parser)


def run(args: Namespace) -> int:
    with Files(custom_sets(args)) as files:
        params, key = chosen_key(args, files, PacketField.SECRET_KEY, Feature.DECAPSULATE)
        name, ciphertext = files.read_small(args.ciphertext, PacketField.CIPHERTEXT)
        try:
            require_length(ciphertext, PacketField.CIPHERTEXT, params, params.scheme.known_sets)
        except ValueError as error:
            raise ValueError(f"{name} is {error}") from None
        secret = files.create_secret(args.shared_secret, "shared secret", force=args.force)
        with working_on(args, params, Feature.DECAPSULATE) as device:
            if key is None:
                result = device.decapsulate_resident(params, ciphertext)
            else:
                result = device.decapsulate(key, ciphertext, params=params)
        secret.write(result.shared_secret)
        files.commit()

    text = f"wrote the shared secret to {secret.name}"
    emit_result(args, device, result, text, {"shared_secret": args.shared_secret})
    return 0
