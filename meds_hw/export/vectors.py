"""What the exported testbench sends and expects: NIST's first record, as the model answers it."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from meds_hw import model
from meds_hw.config import CoreConfig
from meds_hw.host.kat import nist_records, seeds_of
from meds_hw.host.packets import encode_command, split_signature
from meds_hw.protocol import COMMANDS, WORD_BYTES, Opcode, PacketField, Status
from meds_hw.schemes.meds.sets import ParameterSet


class Kind(IntEnum):
    SEND = 0
    SEND_LAST = 1
    EXPECT = 2
    EXPECT_STATUS = 3


class Step(NamedTuple):
    kind: Kind
    word: int


def _words(data: bytes) -> list[int]:
    starts = range(0, len(data), WORD_BYTES)
    return [int.from_bytes(data[at : at + WORD_BYTES], "little") for at in starts]


def steps(config: CoreConfig, params: ParameterSet) -> dict[str, list[Step]]:
    """The commands that the core has, by title."""
    record = nist_records(params)[0]
    key_seed, delta = seeds_of(record)
    public_key, secret_key = model.keygen(params, key_seed)
    signature = model.sign(params, secret_key, record.message, delta)
    fields = {PacketField.PUBLIC_KEY: public_key, PacketField.SECRET_KEY: secret_key}
    fields |= split_signature(params, signature)

    def script(
        opcode: Opcode, extra: Mapping[PacketField, bytes], message: bytes, status: Status
    ) -> list[Step]:
        chunks = encode_command(
            opcode, params, {**fields, **extra}, message, raw_seed=opcode is Opcode.SIGN
        )
        *body, last = _words(b"".join(chunks))
        answer = [word for field in COMMANDS[opcode].gives for word in _words(fields[field])]
        return [
            *(Step(Kind.SEND, word) for word in body),
            Step(Kind.SEND_LAST, last),
            *(Step(Kind.EXPECT, word) for word in answer),
            Step(Kind.EXPECT_STATUS, status),
        ]

    cases = {
        "generate a key pair": (Opcode.KEYGEN, {PacketField.SEED: key_seed}, b"", Status.OK),
        "sign": (Opcode.SIGN, {PacketField.SEED: delta}, record.message, Status.OK),
        "verify": (Opcode.VERIFY, {}, record.message, Status.OK),
        "verify another message": (Opcode.VERIFY, {}, record.message + b"!", Status.INVALID),
    }
    return {
        title: script(*case)
        for title, case in cases.items()
        if COMMANDS[case[0]].features in config.features
    }
