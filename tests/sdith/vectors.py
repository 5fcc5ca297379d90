"""Seeds for rare hidden leaves and long draws, message lengths, and altered inputs.

Every expected value in `data/` comes from the SDitH authors' reference implementation of version
1.1. `PQCsignKAT_432.rsp` is the first record of SDitH-L1-gf256.
"""

from pathlib import Path

from tests.schemes.cases import SignatureCase, load

DATA = Path(__file__).parent / "data"
KAT_FILE = DATA / "PQCsignKAT_432.rsp"

CASES = load(DATA / "cases.json", "cases", SignatureCase)
CHECKS = [(case, name) for case in CASES for name in case.checks]

SAMPLE = {
    "message of 0 bytes",
    "leaf 255 hidden in the first and the last repetition",
    "the value tape ends exactly with its first chunk, so a second is skipped;"
    " the draw of r ends exactly with its chunk",
    "a byte of y plus 251",
    "a byte of an aux plus 251",
    "first byte of an unused aux is not zero",
}
"""The names of the cases and checks that the default tier takes."""
