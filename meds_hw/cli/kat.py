"""`meds-hw kat`: NIST's known-answer tests."""

from argparse import Namespace

from meds_hw.cli import options

DESCRIPTION = """\
Run NIST's known-answer tests: key generation and the scheme's other two
operations, all in the core.

  no file   derive NIST's records and compare with the reference's pinned digests
  a .rsp    compare with the answers in that file; its header or lengths give the set
  a .req    write the .rsp that NIST's generator would; this needs --set

A custom set, or a request that is not one of NIST's, has no known answer. It is
checked against the model, and the report says so.

The first run builds the simulator, and later ones reuse it."""

EPILOG = """\
examples:
  meds-hw kat                                  one record of each set
  meds-hw kat --scheme all                     and of every scheme
  meds-hw kat --set MEDS-13220 --count 100     all records of one set
  meds-hw kat PQCsignKAT_2416.rsp --count 5
  meds-hw kat PQCsignKAT_2416.req --set MEDS-13220 -o PQCsignKAT_2416.rsp

exit status: 0 all passed, 1 a test failed, 2 any other error"""


def add_parser(subparsers: options.Subparsers) -> None:
    parser = subparsers.add_parser(
        "kat", help="run NIST's known-answer tests", description=DESCRIPTION, epilog=EPILOG
    )
    parser.add_argument("file", metavar="FILE", nargs="?", help="a .rsp or .req file, or -")
    parser.add_argument(
        "--count",
        type=options.positive,
        metavar="N",
        help="run the first N records, which must exist (default: 1 of each set, or all in FILE)",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="write the core's answers as a .rsp file (default for a .req: standard output)",
    )
    options.add_force(parser)
    options.add_pool(parser)


def run(args: Namespace) -> int:
    from meds_hw.cli.kat_run import run_tests

    return run_tests(args)
