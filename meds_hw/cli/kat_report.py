"""What `meds-hw kat` found, as a table or as JSON."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

from meds_hw.cli.report import cell, cycles_note, emit, table
from meds_hw.host.kat import Outcome
from meds_hw.schemes.description import Scheme, SchemeSet

_FAILURES = {
    "keygen": "the keys differ from {}",
    "sign": "the signed message differs from {}",
    "verify": "the signature is not valid",
    "encapsulate": "the ciphertext or the shared secret differs from {}",
    "decapsulate": "decapsulation gives another shared secret",
}
_FAILURES_SHOWN = 20


def count_records(count: int) -> str:
    return f"{count} record{'s' * (count != 1)}"


@dataclass
class _Tally:
    records: int = 0
    cycles: int = 0
    failed: int = 0


class KatReport:
    """The results on one core, which `args` describe."""

    def __init__(self, args: Namespace, scheme: Scheme) -> None:
        self._args, self._scheme = args, scheme
        self._tallies: dict[tuple[SchemeSet, str], _Tally] = {}
        self.device = ""
        self.records = 0
        self.against_model = 0
        self.failures: list[str] = []

    def add(self, outcome: Outcome) -> None:
        record = outcome.record
        self.records += 1
        self.against_model += outcome.against_model
        reference = "the model's answer" if outcome.against_model else "the known answer"
        for operation, right in outcome.checks.items():
            tally = self._tallies.setdefault((record.params, operation), _Tally())
            tally.records += 1
            tally.cycles += outcome.cycles[operation]
            tally.failed += not right
            if not right:
                where = f" (line {record.line})" if record.line else ""
                name = f"{record.params.name} count = {record.count}{where}"
                self.failures.append(f"{name}: {_FAILURES[operation].format(reference)}")

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for (params, operation), tally in self._tallies.items():
            cycles = round(tally.cycles / tally.records)
            figures = params.scheme.figures.published_cycles.get(operation, {})
            published = figures.get(params) if self._args.port is None else None
            row = {"scheme": params.scheme.name, "set": params.name, "operation": operation}
            row |= {"result": "fail" if tally.failed else "pass"}
            row |= {"records": tally.records, "failed": tally.failed, "cycles": cycles}
            speedup = round(published / cycles, 2) if published and cycles else None
            rows.append(row | {"published_cycles": published, "speedup": speedup})
        return rows

    def text(self) -> str:
        rows = self.rows()
        lines = [
            [
                *(row["set"], row["operation"], "FAIL" if row["failed"] else "pass"),
                *(cell(row["cycles"]), cell(row["published_cycles"])),
                cell(row["speedup"], "{:.2f}x"),
            ]
            for row in rows
        ]
        header = ["set", "operation", "result", "cycles", "published", "speed-up"]
        text = [table(header, lines, left=range(3)), "", *self.failures[:_FAILURES_SHOWN]]
        if len(self.failures) > _FAILURES_SHOWN:
            text.append(f"... and {len(self.failures) - _FAILURES_SHOWN} more")
        verdict = "FAILED" if self.failures else "Passed"
        text.append(f"{verdict}: {count_records(self.records)} on {self.device}.")
        if self.against_model:
            count = count_records(self.against_model)
            text.append(f"Checked against the model, for want of a known answer: {count}.")
        if self._args.port is not None or any(row["published_cycles"] for row in rows):
            text.append(cycles_note(self._args, self._scheme))
        return "\n".join(text).rstrip()


def emit_reports(args: Namespace, reports: list[KatReport]) -> None:
    """Those of several schemes make one JSON object, with the keys of one."""
    failures = [failure for report in reports for failure in report.failures]
    records = sum(report.records for report in reports)
    texts = [report.text() for report in reports]
    if len(reports) > 1:
        verdict = "FAILED" if failures else "Passed"
        texts.append(f"{verdict} in all: {count_records(records)} of {len(reports)} schemes.")
    facts = {
        "device": "; ".join(dict.fromkeys(report.device for report in reports)),
        "passed": not failures,
        "records": records,
        "against_model": sum(report.against_model for report in reports),
        "results": [row for report in reports for row in report.rows()],
        "failures": failures,
    }
    emit(args, "\n\n".join(texts), facts)
