"""`meds-hw encapsulate`: a new shared secret, and the ciphertext that carries it."""

from argparse import Namespace

from meds_hw.cli import options
from meds_hw.cli.connect import working_on
from meds_hw.cli.core import custom_sets
from meds_hw.cli.files import Files
from meds_hw.cli.keys import chosen_key, insecure_seed
from meds_hw.cli.report import emit_result
from meds_hw.protocol import Feature, PacketField

EPILOG = """\
example, with a KEM's set from `meds-hw list`:
  meds-hw encapsulate --set SET --public-key bob.pub --ciphertext to-bob --shared-secret ours"""


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "encapsulate",
        help="make a shared secret for a public key",
        description="Make a new shared secret, and the ciphertext from which the secret key's\n"
        "owner gets the same one. Both are raw bytes. `-` is standard input or output.",
        epilog=EPILOG,
    )
    options.add_key(parser, PacketField.PUBLIC_KEY)
    parser.add_argument("--ciphertext", metavar="FILE", required=True, help="where to write it")
    options.add_shared_secret(parser)
    options.add_insecure_seed(parser, "the shared secret")
    options.add_force(parser)
    options.add_device(parser)


def run(args: Namespace) -> int:
    with Files(custom_sets(args)) as files:
        params, key = chosen_key(args, files, PacketField.PUBLIC_KEY, Feature.ENCAPSULATE)
        seed = insecure_seed(args, params, Feature.ENCAPSULATE)
        ciphertext = files.create(
            args.ciphertext, "ciphertext", force=args.force, scheme=params.scheme
        )
        secret = files.create_secret(args.shared_secret, "shared secret", force=args.force)
        with working_on(args, params, Feature.ENCAPSULATE) as device:
            if key is None:
                result = device.encapsulate_resident(params, insecure_seed=seed)
            else:
                result = device.encapsulate(key, params=params, insecure_seed=seed)
        ciphertext.write(result.ciphertext)
        secret.write(result.shared_secret)
        files.commit()

    text = f"wrote the ciphertext to {ciphertext.name} and the shared secret to {secret.name}"
    paths = {"ciphertext": args.ciphertext, "shared_secret": args.shared_secret}
    emit_result(args, device, result, text, paths)
    return 0
