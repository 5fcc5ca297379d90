"""One record through a core: key generation, signing and verification."""

from dataclasses import dataclass, replace

from meds_hw.host.device import Device
from meds_hw.host.kat.nist import record_digest, seeds_of
from meds_hw.host.kat.records import Answer, Record

OPERATIONS = ("keygen", "sign", "verify")


@dataclass(frozen=True)
class Outcome:
    record: Record
    """With the core's answer."""
    cycles: dict[str, int]
    checks: dict[str, bool]
    """By operation."""
    against_model: bool
    """Whether the record has no known answer, so that the core was compared with the model."""

    @property
    def passed(self) -> bool:
        return all(self.checks.values())


def model_answer(record: Record) -> Answer:
    from meds_hw import model  # NumPy is slow to import, and most runs do without it.

    key_seed, delta = seeds_of(record)
    public_key, secret_key = model.keygen(record.params, key_seed)
    signature = model.sign(record.params, secret_key, record.message, delta)
    return Answer(public_key, secret_key, signature + record.message)


def run_record(device: Device, record: Record) -> Outcome:
    """Compare with the record's own answer, or else its pinned digest, or else the model."""
    params, known, message = record.params, record.answer, record.message
    key_seed, delta = seeds_of(record)
    keys = device.keygen(params, insecure_seed=key_seed)
    key_pair = keys.public_key, keys.secret_key
    signed = device.sign(keys.secret_key, message, insecure_seed=delta)
    answer = Answer(*key_pair, signed.signature + message)

    public_key, _, signed_message = known or answer
    size = params.signature_bytes
    verdict = device.verify(public_key, signed_message[size:], signed_message[:size])

    digest = None if known else record_digest(record)
    # One digest covers keys and signature. If it differs, the model tells which is to blame.
    expected = known or (answer if answer.digest == digest else model_answer(record))
    keys_right = key_pair == (expected.public_key, expected.secret_key)
    signature_right = answer.signed_message == expected.signed_message
    if digest and keys_right:
        signature_right = answer.digest == digest

    return Outcome(
        replace(record, answer=answer),
        cycles=dict(zip(OPERATIONS, (keys.cycles, signed.cycles, verdict.cycles), strict=True)),
        checks=dict(zip(OPERATIONS, (keys_right, signature_right, verdict.valid), strict=True)),
        against_model=not (known or digest),
    )
