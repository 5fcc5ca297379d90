"""The work of `meds-hw kat`, apart from its options because it is slow to import."""

import io
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from meds_hw.cli.connect import expected_cycles, require_set
from meds_hw.cli.files import STANDARD, Files, Input
from meds_hw.cli.pool import Job, Pool
from meds_hw.cli.report import cell, cycles_note, emit, table
from meds_hw.figures import PUBLISHED_CYCLES
from meds_hw.host import kat
from meds_hw.params import ParameterSet

_FAILURES = {
    "keygen": "the keys differ from the known answer",
    "sign": "the signed message differs from the known answer",
    "verify": "the signature is not valid",
}
_FAILURES_SHOWN = 20


@dataclass
class _Tally:
    records: int = 0
    cycles: int = 0
    failed: int = 0
    unchecked: int = 0


class _Results:
    def __init__(self) -> None:
        self.records = 0
        self.tallies: dict[tuple[ParameterSet, str], _Tally] = {}
        self.failures: list[str] = []

    def add(self, outcome: kat.Outcome) -> None:
        record = outcome.record
        self.records += 1
        for operation, right in outcome.checks.items():
            tally = self.tallies.setdefault((record.params, operation), _Tally())
            tally.records += 1
            tally.cycles += outcome.cycles[operation]
            tally.failed += right is False
            tally.unchecked += right is None
            if right is False:
                where = f" (line {record.line})" if record.line else ""
                name = f"{record.params.name} count = {record.count}{where}"
                self.failures.append(f"{name}: {_FAILURES[operation]}")

    def report(self, args: Namespace, device: str, aside: bool) -> None:
        rows, lines = [], []
        for (params, operation), tally in self.tallies.items():
            result = "FAIL" if tally.failed else "no known answer" if tally.unchecked else "pass"
            cycles = round(tally.cycles / tally.records)
            published = None if args.port else PUBLISHED_CYCLES.get(operation, {}).get(params)
            speedup = round(published / cycles, 2) if published and cycles else None
            row = {"set": params.name, "operation": operation, "result": result.lower()}
            row |= {"records": tally.records, "failed": tally.failed, "cycles": cycles}
            rows.append(row | {"published_cycles": published, "speedup": speedup})
            figures = cell(cycles), cell(published), cell(speedup, "{:.2f}x")
            lines.append([params.name, operation, result, *figures])

        header = ["set", "operation", "result", "cycles", "published", "speed-up"]
        text = [table(header, lines, left=range(3)), "", *self.failures[:_FAILURES_SHOWN]]
        if len(self.failures) > _FAILURES_SHOWN:
            text.append(f"... and {len(self.failures) - _FAILURES_SHOWN} more")
        count = f"{self.records} record{'s' * (self.records != 1)}"
        text.append(f"{'FAILED' if self.failures else 'Passed'}: {count} on {device}.")
        text.append(cycles_note(args))
        facts = {"device": device, "passed": not self.failures, "records": self.records}
        facts |= {"results": rows, "failures": self.failures}
        emit(args, "\n".join(text), facts, aside=aside)


def _cycles(args: Namespace, record: kat.Record) -> int:
    return 2 * expected_cycles(args, record.params, len(record.message))


def _read(args: Namespace, source: Input, text: io.TextIOWrapper) -> Iterator[kat.Record]:
    try:
        for record in islice(kat.read_records(text, args.set), args.count):
            require_set(args, record.params)
            yield record
    except kat.KatFileError as error:
        raise ValueError(f"{source.name}: {error}") from None


def _records_in_file(args: Namespace, files: Files) -> tuple[Iterable[kat.Record], int | None]:
    source = files.open(args.file, "KAT file")
    text = io.TextIOWrapper(source.file, encoding="utf-8", errors="replace")
    if not text.seekable():
        return _read(args, source, text), None
    # Reading is far quicker than simulating, so find a malformed record before the work starts.
    start = text.tell()
    total = sum(_cycles(args, record) for record in _read(args, source, text))
    text.seek(start)
    return _read(args, source, text), total


def _derived_records(args: Namespace, pool: Pool) -> tuple[Iterable[kat.Record], int | None]:
    count = args.count or 1
    if count > kat.NIST_RECORDS:
        raise ValueError(f"NIST's tests have {kat.NIST_RECORDS} records for each set, not {count}")
    if args.output is not None and args.set is None:
        raise ValueError("a .rsp file holds one parameter set, so -o needs --set")
    records = [record for params in pool.sets() for record in kat.nist_records(params)[:count]]
    return records, sum(_cycles(args, record) for record in records)


def run_tests(args: Namespace) -> int:
    results = _Results()
    with Files() as files, Pool(args) as pool:
        from_file = args.file is not None
        records, total = (
            _records_in_file(args, files) if from_file else _derived_records(args, pool)
        )
        records = iter(records)
        first = next(records)

        output = None
        if args.output is not None or (from_file and first.answer is None):
            path = STANDARD if args.output is None else args.output
            output = files.create(path, ".rsp file", force=args.force, new=True, binary=False)
            output.write(kat.format_header(first.params).encode())

        jobs = (
            Job(partial(kat.run_record, record=record), _cycles(args, record))
            for record in chain([first], records)
        )
        for outcome in pool.run(jobs, total):
            results.add(outcome)
            if output:
                output.write(outcome.record.format().encode())
        if not results.failures:
            files.commit()
        results.report(args, pool.first.transport.description, files.uses_stdout)
    return 1 if results.failures else 0
