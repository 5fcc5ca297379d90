"""The work of `meds-hw kat`, apart from its options because it is slow to import."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

from meds_hw.cli import core
from meds_hw.cli.claims import STANDARD
from meds_hw.cli.connect import expected_cycles, require_operations, require_set
from meds_hw.cli.files import Files, Output
from meds_hw.cli.kat_report import KatReport, count_records, emit_reports
from meds_hw.cli.pool import Job, Pool
from meds_hw.cli.source import Input
from meds_hw.host import kat


def run_tests(args: Namespace) -> int:
    run = _run_derived if args.file is None else _run_file
    reports = [run(options) for options in core.each_scheme(args)]
    emit_reports(args, reports)
    return 1 if any(report.failures for report in reports) else 0


def _run_derived(args: Namespace) -> KatReport:
    count = args.count or 1
    if count > kat.NIST_RECORDS:
        raise ValueError(f"NIST's tests have {kat.NIST_RECORDS} records for each set, not {count}")
    if args.output is not None and args.set is None and len(core.listed_sets(args)) != 1:
        raise ValueError("a .rsp file holds one parameter set, so -o needs --set")
    with Files() as files, Pool(args) as pool:
        output = None if args.output is None else _create(args, files, args.output)
        records = [record for params in pool.sets() for record in kat.nist_records(params)[:count]]
        require_operations(args, records[0].params.scheme.kind.operations)
        total = sum(_cycles(args, record) for record in records)
        return _run(args, files, pool, records, total, output)


def _run_file(args: Namespace) -> KatReport:
    with Files() as files:
        source, total = files.open(args.file, "KAT file"), None
        if source.file.seekable():
            # Reading is far quicker than simulating, so find a malformed record before the work.
            start = source.file.tell()
            total = sum(_cycles(args, record) for record in _read(args, source))
            source.file.seek(start)
        records = _read(args, source)
        first = next(records)

        output = None
        if args.output is not None or first.answer is None:
            output = _create(args, files, STANDARD if args.output is None else args.output)
        args = core.with_scheme(args, first.params.scheme)
        require_operations(args, first.params.scheme.kind.operations)
        with Pool(args) as pool:
            return _run(args, files, pool, chain([first], records), total, output)


def _create(args: Namespace, files: Files, path: str) -> Output:
    return files.create(path, ".rsp file", force=args.force, new=True, binary=False)


def _run(
    args: Namespace,
    files: Files,
    pool: Pool,
    records: Iterable[kat.Record],
    total_cycles: int | None,
    output: Output | None,
) -> KatReport:
    report = KatReport(args, core.chosen_scheme(args))
    jobs = (Job(partial(kat.run_record, record=each), _cycles(args, each)) for each in records)
    for outcome in pool.run(jobs, total_cycles):
        if output:
            header = "" if report.records else kat.format_header(outcome.record.params)
            output.write((header + outcome.record.format()).encode())
        report.add(outcome)
    if not report.failures:
        files.commit()
    report.device = pool.first.transport.description
    return report


def _cycles(args: Namespace, record: kat.Record) -> int:
    params = record.params
    args = core.with_scheme(args, params.scheme)
    operations = params.scheme.kind.operations
    return sum(expected_cycles(args, params, each, len(record.message)) for each in operations)


def _read(args: Namespace, source: Input) -> Iterator[kat.Record]:
    """The records that are wanted. They are of one scheme, and of sets that the core has."""
    found, scheme = 0, core.stated_scheme(args)
    sets = core.listed_sets(args) or (scheme.known_sets if scheme else ())
    records = kat.decode_records(source, core.chosen_set(args), sets=sets)
    try:
        for record in islice(records, args.count):
            params = record.params
            if params.scheme is not (scheme := scheme or params.scheme):
                raise ValueError(
                    f"{source.name}: the record from line {record.line} is of {params.name},"
                    f" and the core is for {scheme.title}"
                )
            require_set(core.with_scheme(args, scheme), params)
            found += 1
            yield record
    except kat.KatFileError as error:
        raise ValueError(f"{source.name}: {error}") from None
    if args.count and found < args.count:
        raise ValueError(
            f"{source.name} has only {count_records(found)}, but --count asks for {args.count};"
            " leave it out to run all that there are"
        )
