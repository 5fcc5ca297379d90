"""`meds-hw bench`: cycles, beside the targets, the floor and the published figures."""

from argparse import Namespace

from meds_hw.cli import options

DESCRIPTION = """\
Measure cycles from a command's first word to its response's last, with a
33-byte message. The seeds are fixed, so a run repeats exactly. A core gets the
rows that apply to it:

  keygen, sign, verify,      the whole command, key loading included
  encapsulate, decapsulate
  ..., short seed            the same, with a seed that the core expands
  key check, load ... key    making a key resident
  ..., resident              an operation with that key
  retry; ..., mean           if signing can fail: one more attempt, and the
                             mean with retries. Other rows are one attempt.
  precompute, precomputed    a signature's work before and after its message
  wipe                       clearing the whole core
  message block              what each block of a long message adds

A second table has the clearing after each command, and the rate back to back.
Only presets have targets. All sets of a large scheme take several minutes."""

EPILOG = """\
examples:
  meds-hw bench --core compact --profile
  meds-hw bench --core mine.toml --seeds 3 --json
  meds-hw bench --scheme all

exit status: 0 no target missed, 1 a target missed, 2 any other error"""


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
