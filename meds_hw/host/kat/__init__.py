"""NIST's known-answer tests: their random generator, their files, and running them on a core."""

from meds_hw.host.kat.check import Outcome, run_record
from meds_hw.host.kat.lines import KatFileError
from meds_hw.host.kat.nist import NIST_RECORDS, file_digest, nist_records, seeds_of
from meds_hw.host.kat.records import Answer, Record, decode_records, format_header, read_records

__all__ = [
    "NIST_RECORDS",
    "Answer",
    "KatFileError",
    "Outcome",
    "Record",
    "decode_records",
    "file_digest",
    "format_header",
    "nist_records",
    "read_records",
    "run_record",
    "seeds_of",
]
