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
    checks: dict[str, bool | None]
    """By operation. None where a request is not one of NIST's, so that no answer is known."""

    @property
    def passed(self) -> bool:
        return False not in self.checks.values()


def run_record(device: Device, record: Record) -> Outcome:
    """Compare with the record's own answer if it has one, else with the pinned digest."""
    params, known, message = record.params, record.answer, record.message
    key_seed, delta = seeds_of(record)
    keys = device.keygen(params, insecure_seed=key_seed)
    key_pair = keys.public_key, keys.secret_key
    signed = device.sign((known or keys).secret_key, message, insecure_seed=delta)
    answer = Answer(*key_pair, signed.signature + message)

    public_key, _, signed_message = known or answer
    size = params.signature_bytes
    verdict = device.verify(public_key, signed_message[size:], signed_message[:size])

    keys_right = signature_right = None
    if known:
        keys_right = key_pair == (known.public_key, known.secret_key)
        signature_right = answer.signed_message == known.signed_message
    elif digest := record_digest(record):
        keys_right = signature_right = answer.digest == digest
        if not signature_right:
            # One digest covers both operations. The model tells whether the keys are to blame.
            from meds_hw import model

            keys_right = key_pair == model.keygen(params, key_seed)

    return Outcome(
        replace(record, answer=answer),
        cycles=dict(zip(OPERATIONS, (keys.cycles, signed.cycles, verdict.cycles), strict=True)),
        checks=dict(zip(OPERATIONS, (keys_right, signature_right, verdict.valid), strict=True)),
    )
