"""The work of `meds-hw kat`, apart from its options because it is slow to import."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from meds_hw.cli.claims import STANDARD
from meds_hw.cli.connect import expected_cycles, require_set
from meds_hw.cli.core import chosen_set
from meds_hw.cli.files import Files, Input
from meds_hw.cli.pool import Job, Pool
from meds_hw.cli.report import cell, cycles_note, emit, table
from meds_hw.host import kat
from meds_hw.protocol import Feature
from meds_hw.schemes.meds.sets import ParameterSet

_FAILURES = {
    "keygen": "the keys differ from {}",
    "sign": "the signed message differs from {}",
    "verify": "the signature is not valid",
}
_FAILURES_SHOWN = 20


@dataclass
class _Tally:
    records: int = 0
    cycles: int = 0
    failed: int = 0


class _Results:
    def __init__(self) -> None:
        self.records = 0
        self.against_model = 0
        self.tallies: dict[tuple[ParameterSet, str], _Tally] = {}
        self.failures: list[str] = []

    def add(self, outcome: kat.Outcome) -> None:
        record = outcome.record
        self.records += 1
        self.against_model += outcome.against_model
        reference = "the model's answer" if outcome.against_model else "the known answer"
        for operation, right in outcome.checks.items():
            tally = self.tallies.setdefault((record.params, operation), _Tally())
            tally.records += 1
            tally.cycles += outcome.cycles[operation]
            tally.failed += not right
            if not right:
                where = f" (line {record.line})" if record.line else ""
                name = f"{record.params.name} count = {record.count}{where}"
                self.failures.append(f"{name}: {_FAILURES[operation].format(reference)}")

    def report(self, args: Namespace, device: str) -> None:
        rows, lines = [], []
        for (params, operation), tally in self.tallies.items():
            result = "FAIL" if tally.failed else "pass"
            cycles = round(tally.cycles / tally.records)
            quoted = params.scheme.figures.published_cycles
            published = None if args.port else quoted.get(operation, {}).get(params)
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
        verdict = "FAILED" if self.failures else "Passed"
        text.append(f"{verdict}: {_records(self.records)} on {device}.")
        if self.against_model:
            count = _records(self.against_model)
            text.append(f"Checked against the model, for want of a known answer: {count}.")
        text += filter(None, [cycles_note(args, next(iter(self.tallies))[0].scheme)])
        facts = {"device": device, "passed": not self.failures, "records": self.records}
        facts |= {"against_model": self.against_model, "results": rows, "failures": self.failures}
        emit(args, "\n".join(text), facts)


def _records(count: int) -> str:
    return f"{count} record{'s' * (count != 1)}"


def _cycles(args: Namespace, record: kat.Record) -> int:
    return 2 * expected_cycles(args, record.params, Feature.SIGN, len(record.message))


def _read(args: Namespace, source: Input) -> Iterator[kat.Record]:
    found = 0
    try:
        for record in islice(kat.decode_records(source, chosen_set(args)), args.count):
            require_set(args, record.params)
            found += 1
            yield record
    except kat.KatFileError as error:
        raise ValueError(f"{source.name}: {error}") from None
    if args.count and found < args.count:
        raise ValueError(
            f"{source.name} has only {_records(found)}, but --count asks for {args.count};"
            " leave it out to run all that there are"
        )


def _records_in_file(args: Namespace, files: Files) -> tuple[Iterable[kat.Record], int | None]:
    source = files.open(args.file, "KAT file")
    if not source.file.seekable():
        return _read(args, source), None
    # Reading is far quicker than simulating, so find a malformed record before the work starts.
    start = source.file.tell()
    total = sum(_cycles(args, record) for record in _read(args, source))
    source.file.seek(start)
    return _read(args, source), total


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
        results.report(args, pool.first.transport.description)
    return 1 if results.failures else 0
