"""`meds-hw bench`: cycles, beside the targets, the floor and the published figures."""

from argparse import Namespace

from meds_hw.cli import options

DESCRIPTION = """\
Measure cycles from a command's first word to its response's last, key loading
included, with a 33-byte message. The seeds are fixed, so a run repeats exactly.

  keygen, sign, verify   the mean over the seeds
  check                  checking a secret key, which `sign` does not count
  precomputed            answering a message whose rounds were run ahead
  wipe                   clearing the whole core
  message                cycles for each 136-byte block of a long message

The floor is what the hash alone takes. All six sets take several minutes."""

EPILOG = """\
examples:
  meds-hw bench --set MEDS-13220 --profile
  meds-hw bench --core compact --json

exit status: 0 every target met, 1 a target missed, 2 any other error"""


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "bench",
        help="measure cycles against the targets and the published design",
        description=DESCRIPTION,
        epilog=EPILOG,
    )
    parser.add_argument(
        "--seeds", type=options.positive, default=10, metavar="N", help="how many (default: 10)"
    )
    parser.add_argument(
        "--profile", action="store_true", help="also show how busy each pipeline stage is"
    )
    options.add_pool(parser)


def run(args: Namespace) -> int:
    from meds_hw.cli.bench_run import run_benchmark

    return run_benchmark(args)
