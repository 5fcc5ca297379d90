"""What a `Device` returns."""

from dataclasses import dataclass, field

from meds_hw.protocol import SET_CODE, Feature, Resident, from_word
from meds_hw.schemes.description import Scheme, SchemeSet


@dataclass(frozen=True)
class Result:
    params: SchemeSet
    cycles: int
    """The core's own count, from the command's first word to the response's last."""


@dataclass(frozen=True)
class SealedKey(Result):
    public_key: bytes = field(repr=False)


@dataclass(frozen=True)
class KeyPair(Result):
    public_key: bytes = field(repr=False)
    secret_key: bytes = field(repr=False)


@dataclass(frozen=True)
class LoadedKey(Result):
    check_cycles: int
    """What checking the key took. Where loading is itself the check, this equals `cycles`.

    It is 0 for a scheme whose keys cannot be checked.
    """


@dataclass(frozen=True)
class Signed(Result):
    signature: bytes = field(repr=False)
    check_cycles: int = 0
    """What checking the key took beforehand, on top of `cycles`."""


@dataclass(frozen=True)
class Verdict(Result):
    """True only for a valid signature. One of the wrong length is invalid, in zero cycles."""

    valid: bool

    def __bool__(self) -> bool:
        return self.valid


@dataclass(frozen=True)
class Encapsulated(Result):
    ciphertext: bytes = field(repr=False)
    shared_secret: bytes = field(repr=False)


@dataclass(frozen=True)
class Decapsulated(Result):
    """Nothing tells whether the ciphertext was rejected. If it was, the secret is unrelated."""

    shared_secret: bytes = field(repr=False)


@dataclass(frozen=True)
class Info:
    version: int
    scheme: Scheme | None
    """None if it is one that this host does not know."""
    features: Feature
    parallelism: int
    sets: tuple[SchemeSet, ...]
    unknown_sets: tuple[int, ...]
    """The codes of the core's sets that the `Device` was not told about."""

    checks_keys: bool
    """Whether the core can hold a transient key, and checks what its scheme can as it loads one."""
    resident: Resident
    resident_set: str | None
    """The name of the resident key's set, which is one of `set_names`."""

    @property
    def set_names(self) -> list[str]:
        return [params.name for params in self.sets] + list(map(unknown_set, self.unknown_sets))


def unknown_set(code: int) -> str:
    """What to call a set of which the host knows only the header's `set`."""
    return f"a custom set with the number {from_word(SET_CODE, code)['number']}"
