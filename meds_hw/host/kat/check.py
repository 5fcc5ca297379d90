"""One record through a core: all three of its scheme's operations."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from meds_hw.host.device import Device
from meds_hw.host.kat.nist import pinned_digests, seeds_of
from meds_hw.host.kat.records import Answer, KemAnswer, Record, digest_of, join_signed, split_signed
from meds_hw.protocol import SchemeKind

_MADE_BY = {"pk": "keygen", "sk": "keygen", "sm": "sign", "ct": "encapsulate", "ss": "encapsulate"}


@dataclass(frozen=True)
class Outcome:
    record: Record
    """With the core's answer."""
    cycles: dict[str, int]
    checks: dict[str, bool]
    """By operation: keygen, and then sign and verify, or encapsulate and decapsulate."""
    against_model: bool
    """Whether the record has no known answer, so that the core was compared with the model."""

    @property
    def passed(self) -> bool:
        return all(self.checks.values())


class _Run(NamedTuple):
    answer: Answer | KemAnswer
    cycles: dict[str, int]
    checks: dict[str, bool]
    """That of the last operation, which starts from the record's own answer if it has one."""


def run_record(device: Device, record: Record) -> Outcome:
    """Compare with the record's own answer, or else its pinned digests, or else the model."""
    signs = record.params.scheme.kind is SchemeKind.SIGNATURE
    run = _run_signature(device, record) if signs else _run_kem(device, record)
    digests = {} if record.answer else pinned_digests(record)
    if digests:
        wrong = _unlike_digests(run.answer, record, digests)
    else:
        wrong = _unlike(run.answer, record.answer or model_answer(record))

    failed = {_MADE_BY[name] for name in wrong}
    checks = {operation: operation not in failed for operation in run.cycles} | run.checks
    against_model = not (record.answer or digests)
    return Outcome(replace(record, answer=run.answer), run.cycles, checks, against_model)


def model_answer(record: Record) -> Answer | KemAnswer:
    from meds_hw import model  # NumPy is slow to import, and most runs do without it.

    params, (key_seed, seed) = record.params, seeds_of(record)
    public_key, secret_key = model.keygen(params, key_seed)
    if params.scheme.kind is SchemeKind.KEM:
        return KemAnswer(public_key, secret_key, *model.encapsulate(params, public_key, seed))
    signature = model.sign(params, secret_key, record.message, seed)
    return Answer(public_key, secret_key, join_signed(params, signature, record.message))


def _run_signature(device: Device, record: Record) -> _Run:
    params, (key_seed, seed) = record.params, seeds_of(record)
    keys = device.keygen(params, insecure_seed=key_seed)
    signed = device.sign(keys.secret_key, record.message, params=params, insecure_seed=seed)
    signed_message = join_signed(params, signed.signature, record.message)
    answer = Answer(keys.public_key, keys.secret_key, signed_message)

    given = (record.answer or answer).fields
    signature, message = split_signed(params, given["sm"])
    verdict = device.verify(given["pk"], message, signature, params=params)
    cycles = {"keygen": keys.cycles, "sign": signed.cycles, "verify": verdict.cycles}
    return _Run(answer, cycles, {"verify": verdict.valid})


def _run_kem(device: Device, record: Record) -> _Run:
    params, (key_seed, seed) = record.params, seeds_of(record)
    keys = device.keygen(params, insecure_seed=key_seed)
    sent = device.encapsulate(keys.public_key, params=params, insecure_seed=seed)
    answer = KemAnswer(keys.public_key, keys.secret_key, sent.ciphertext, sent.shared_secret)

    given = (record.answer or answer).fields
    received = device.decapsulate(given["sk"], given["ct"], params=params)
    cycles = {"keygen": keys.cycles, "encapsulate": sent.cycles, "decapsulate": received.cycles}
    return _Run(answer, cycles, {"decapsulate": received.shared_secret == given["ss"]})


def _unlike(answer: Answer | KemAnswer, expected: Answer | KemAnswer) -> list[str]:
    """The names of the fields that differ."""
    return [name for name, value in answer.fields.items() if value != expected.fields[name]]


def _unlike_digests(
    answer: Answer | KemAnswer, record: Record, digests: dict[str, str]
) -> list[str]:
    """The names of the fields that are wrong. The model tells which, if a digest covers several."""
    covered = {name for names in digests for name in names.split("+")}
    if covered != answer.fields.keys():
        expected = ", ".join(answer.fields)
        raise ValueError(f"the pinned digests of {record.params.name} must cover {expected}")
    wrong = []
    for names, digest in digests.items():
        if digest_of(answer, names) != digest:
            suspects = names.split("+")
            differing = _unlike(answer, model_answer(record)) if len(suspects) > 1 else []
            wrong += [name for name in suspects if name in differing] or suspects[-1:]
    return wrong
