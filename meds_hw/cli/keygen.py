"""`meds-hw keygen`: a key pair from the core."""

from argparse import Namespace

from meds_hw.cli import options
from meds_hw.cli.connect import require_port, working_on
from meds_hw.cli.core import chosen_set
from meds_hw.cli.files import Files
from meds_hw.cli.report import emit_result
from meds_hw.protocol import Feature

EPILOG = """\
example:
  meds-hw keygen --set MEDS-13220 --public-key alice.pub --secret-key alice.key"""


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "keygen",
        help="generate a key pair",
        description="Generate a key pair in the core, from the operating system's randomness.\n"
        "The files are raw MEDS bytes. Only you can read the secret key's, and no file\n"
        "is overwritten without --force. `-` is standard output.",
        epilog=EPILOG,
    )
    parser.add_argument("--set", required=True, help=options.SET_NAMES)
    parser.add_argument("--public-key", metavar="FILE", required=True, help="where to write it")
    secret = parser.add_mutually_exclusive_group(required=True)
    secret.add_argument("--secret-key", metavar="FILE", help="where to write it")
    secret.add_argument(
        "--sealed",
        action="store_true",
        help="keep the secret key in the core for good; the core needs an entropy stream, which"
        " the supplied boards lack",
    )
    options.add_insecure_seed(parser, "the key seed")
    options.add_force(parser)
    options.add_device(parser)


def run(args: Namespace) -> int:
    params = chosen_set(args)
    assert params is not None
    if args.sealed:
        require_port(args, "--sealed")
        if args.insecure_seed:
            raise ValueError("a sealed key comes from the core's entropy, not from --insecure-seed")
    with Files() as files:
        public = files.create(args.public_key, "public key", force=args.force, new=True)
        secret = None
        if not args.sealed:
            path = args.secret_key
            secret = files.create(path, "secret key", force=args.force, new=True, secret=True)
        with working_on(args, params, Feature.KEYGEN) as device:
            if secret:
                keys = device.keygen(params, insecure_seed=args.insecure_seed)
                secret.write(keys.secret_key)
            else:
                keys = device.keygen_sealed(params)
        public.write(keys.public_key)
        files.commit()

    text = f"wrote the public key to {public.name} and "
    text += f"the secret key to {secret.name}" if secret else "sealed the secret key in the core"
    paths = {"public_key": args.public_key, "secret_key": args.secret_key}
    emit_result(args, device, keys, text, paths)
    return 0
