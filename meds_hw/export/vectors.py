"""What the exported testbench sends and expects: NIST's first record, as the model answers it."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from meds_hw import model
from meds_hw.config import CoreConfig
from meds_hw.host.kat import Answer, KemAnswer, model_answer, nist_records, seeds_of
from meds_hw.host.kat.records import split_signed
from meds_hw.host.packets import encode_command
from meds_hw.layout import response_parts
from meds_hw.protocol import WORD_BYTES, Opcode, PacketField, Status
from meds_hw.schemes.description import SchemeSet

_Fields = Mapping[PacketField, bytes]


class Action(IntEnum):
    SEND = 0
    SEND_LAST = 1
    EXPECT = 2
    EXPECT_STATUS = 3


class Step(NamedTuple):
    action: Action
    word: int


class _Trial(NamedTuple):
    """`fields` has what the command takes and what it must give. A seed is raw."""

    opcode: Opcode
    fields: _Fields
    status: Status = Status.OK


def steps(config: CoreConfig, params: SchemeSet) -> dict[str, list[Step]]:
    """The commands that the core has, by title."""
    record = nist_records(params)[0]
    answer, (key_seed, seed) = model_answer(record), seeds_of(record)
    keys = {PacketField.PUBLIC_KEY: answer.public_key, PacketField.SECRET_KEY: answer.secret_key}
    trials = {"generate a key pair": _Trial(Opcode.KEYGEN, keys | {PacketField.SEED: key_seed})}
    given = keys | {PacketField.SEED: seed}
    if isinstance(answer, Answer):
        trials |= _signature_trials(params, given, answer)
    else:
        trials |= _kem_trials(params, given, answer)
    return {
        title: _script(params, trial)
        for title, trial in trials.items()
        if trial.opcode in config.commands
    }


def _signature_trials(params: SchemeSet, given: _Fields, answer: Answer) -> dict[str, _Trial]:
    signature, message = split_signed(params, answer.signed_message)
    signed = {**given, PacketField.SIGNATURE: signature, PacketField.MESSAGE: message}
    altered = signed | {PacketField.MESSAGE: message + b"!"}
    return {
        "sign": _Trial(Opcode.SIGN, signed),
        "verify": _Trial(Opcode.VERIFY, signed),
        "verify another message": _Trial(Opcode.VERIFY, altered, Status.INVALID),
    }


def _kem_trials(params: SchemeSet, given: _Fields, answer: KemAnswer) -> dict[str, _Trial]:
    def fields(ciphertext: bytes, secret: bytes) -> _Fields:
        return {**given, PacketField.CIPHERTEXT: ciphertext, PacketField.SHARED_SECRET: secret}

    _, secret_key, ciphertext, secret = answer
    altered = bytes([ciphertext[0] ^ 1]) + ciphertext[1:]
    rejected = fields(altered, model.decapsulate(params, secret_key, altered))
    return {
        "encapsulate": _Trial(Opcode.ENCAPSULATE, fields(ciphertext, secret)),
        "decapsulate": _Trial(Opcode.DECAPSULATE, fields(ciphertext, secret)),
        "decapsulate an altered ciphertext": _Trial(Opcode.DECAPSULATE, rejected),
    }


def _script(params: SchemeSet, trial: _Trial) -> list[Step]:
    opcode, fields, status = trial
    message = fields.get(PacketField.MESSAGE, b"")
    raw_seed = params.scheme.commands[opcode].accepts_raw_seed
    chunks = encode_command(opcode, params, fields, message, raw_seed=raw_seed)
    *body, last = _words(b"".join(chunks))
    answer = [part.of(fields[part.field]) for part in response_parts(opcode, params)]
    return [
        *(Step(Action.SEND, word) for word in body),
        Step(Action.SEND_LAST, last),
        *(Step(Action.EXPECT, word) for part in answer for word in _words(part)),
        Step(Action.EXPECT_STATUS, status),
    ]


def _words(data: bytes) -> list[int]:
    starts = range(0, len(data), WORD_BYTES)
    return [int.from_bytes(data[at : at + WORD_BYTES], "little") for at in starts]
