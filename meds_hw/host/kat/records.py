"""KAT records, and how NIST's generator writes them."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from meds_hw.protocol import SchemeKind
from meds_hw.schemes.description import SchemeSet

REQUEST_FIELDS = {
    SchemeKind.SIGNATURE: ("count", "seed", "mlen", "msg"),
    SchemeKind.KEM: ("count", "seed"),
}
ANSWER_FIELDS = {
    SchemeKind.SIGNATURE: ("pk", "sk", "smlen", "sm"),
    SchemeKind.KEM: ("pk", "sk", "ct", "ss"),
}
FIELDS = {kind: REQUEST_FIELDS[kind] + ANSWER_FIELDS[kind] for kind in SchemeKind}
"""The names of a record's lines, in order."""


class Answer(NamedTuple):
    """That of a signature scheme."""

    public_key: bytes
    secret_key: bytes
    signed_message: bytes

    @property
    def fields(self) -> dict[str, bytes]:
        return dict(zip(("pk", "sk", "sm"), self, strict=True))


class KemAnswer(NamedTuple):
    public_key: bytes
    secret_key: bytes
    ciphertext: bytes
    shared_secret: bytes

    @property
    def fields(self) -> dict[str, bytes]:
        return dict(zip(ANSWER_FIELDS[SchemeKind.KEM], self, strict=True))


def digest_of(answer: Answer | KemAnswer, names: str) -> str:
    """The SHA-256 of one field, or of several joined, which are named like `pk+sk`."""
    return sha256(b"".join(answer.fields[name] for name in names.split("+"))).hexdigest()


def join_signed(params: SchemeSet, signature: bytes, message: bytes) -> bytes:
    """NIST's signed message."""
    return message + signature if params.scheme.message_first else signature + message


def split_signed(params: SchemeSet, signed_message: bytes) -> tuple[bytes, bytes]:
    """The signature and the message."""
    size = params.signature_bytes
    if params.scheme.message_first:
        return signed_message[-size:], signed_message[:-size]
    return signed_message[:size], signed_message[size:]


@dataclass(frozen=True)
class Record:
    params: SchemeSet
    count: int
    seed: bytes
    message: bytes = b""
    """Empty for a KEM."""
    answer: Answer | KemAnswer | None = field(default=None, repr=False)
    """None in a request."""
    line: int | None = field(default=None, compare=False)
    """Where it starts, if it came from a file."""

    def format(self) -> str:
        """The record as NIST's generator writes it, which includes `00` for no bytes."""
        data = {"seed": self.seed, "msg": self.message or b"\0"}
        data |= self.answer.fields if self.answer else {}
        values = {name: value.hex().upper() for name, value in data.items()}
        values |= {"count": str(self.count), "mlen": str(len(self.message))}
        if "sm" in data:
            values["smlen"] = str(len(data["sm"]))
        lines = (f"{name} = {values.get(name, '')}" for name in FIELDS[self.params.scheme.kind])
        return "".join(f"{line.rstrip()}\n" for line in lines) + "\n"


def format_header(params: SchemeSet) -> str:
    return f"# {params.kat_title}\n\n"
