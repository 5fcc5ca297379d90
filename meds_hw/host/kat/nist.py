"""The records that NIST's generator draws, and the digests of their known answers.

`digests.json` holds, for each set, the SHA-256 of pk ‖ sk ‖ sm of every record and of the whole
.rsp file, as the MEDS authors' reference implementation (version 1.1) writes them.
"""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from meds_hw.host.kat import drbg
from meds_hw.host.kat.records import Record
from meds_hw.params import known_sets
from meds_hw.schemes.description import SchemeSet
from meds_hw.schemes.meds.sets import SEED_BYTES

NIST_RECORDS = 100


@cache
def _requests() -> list[tuple[bytes, bytes]]:
    """The seed and the message of each record. All sets have the same."""
    source = drbg.Drbg(bytes(range(drbg.SEED_BYTES)))
    return [
        (source.draw(drbg.SEED_BYTES), source.draw(33 * (count + 1)))
        for count in range(NIST_RECORDS)
    ]


@cache
def _digests() -> dict[str, Any]:
    return json.loads(files("meds_hw.schemes.meds").joinpath("digests.json").read_bytes())["sets"]


def nist_records(params: SchemeSet) -> list[Record]:
    """The requests of NIST's file for a set."""
    return [Record(params, count, *request) for count, request in enumerate(_requests())]


def seeds_of(record: Record) -> tuple[bytes, bytes]:
    """The key seed and δ."""
    source = drbg.Drbg(record.seed)
    return source.draw(SEED_BYTES), source.draw(SEED_BYTES)


def record_digest(record: Record) -> str | None:
    """The known `Answer.digest`, if this is one of NIST's records."""
    request = record.seed, record.message
    if record.params not in known_sets() or request not in _requests():
        return None
    return _digests()[record.params.name]["record_sha256"][_requests().index(request)]


def file_digest(params: SchemeSet) -> str:
    """The SHA-256 of the set's whole .rsp file."""
    return _digests()[params.name]["file_sha256"]
