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
