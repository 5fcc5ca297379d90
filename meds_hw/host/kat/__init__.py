"""NIST's known-answer tests: their random generator, their files, and running them on a core."""

from meds_hw.host.kat.check import Outcome, model_answer, run_record
from meds_hw.host.kat.lines import KatFileError
from meds_hw.host.kat.nist import NIST_RECORDS, file_digest, nist_records, pinned_digests, seeds_of
from meds_hw.host.kat.reader import decode_records, read_records
from meds_hw.host.kat.records import Answer, KemAnswer, Record, digest_of, format_header

__all__ = [
    "NIST_RECORDS",
    "Answer",
    "KatFileError",
    "KemAnswer",
    "Outcome",
    "Record",
    "decode_records",
    "digest_of",
    "file_digest",
    "format_header",
    "model_answer",
    "nist_records",
    "pinned_digests",
    "read_records",
    "run_record",
    "seeds_of",
]
