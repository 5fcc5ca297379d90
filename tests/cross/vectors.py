"""Seeds that reach the rare branches, and altered inputs with their verdicts.

Every expected value in `data/` comes from the CROSS authors' reference implementation (public
domain), version 2.2 at commit bfe09f0, built with SKIP_ASSERT. `PQCsignKAT_54_8960.rsp` is the
first record of CROSS-RSDPG-128-small.
"""

from pathlib import Path

from tests.schemes.cases import SignatureCase, edited, load

DATA = Path(__file__).parent / "data"
KAT_FILE = DATA / "PQCsignKAT_54_8960.rsp"

CASES = load(DATA / "cases.json", "cases", SignatureCase)


def check_case(case, maker):
    """Its keys, its signature and every verdict. `maker` has the operations of `meds_hw.model`."""
    public_key, signature = case.check_signing(maker)
    values = {"public_key": public_key, "message": case["message"], "signature": signature}
    for name, check in case.checks.items():
        assert maker.verify(case.params, *edited(check["edits"], **values)) == check["valid"], name
