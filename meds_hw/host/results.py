"""What a `Device` returns."""

from dataclasses import dataclass, field

from meds_hw.protocol import Feature, Resident
from meds_hw.schemes.description import SchemeSet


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
    """What checking the key took. Where loading is itself the check, this equals `cycles`."""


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
class Info:
    version: int
    features: Feature
    parallelism: int
    sets: tuple[SchemeSet, ...]
    unknown_sets: tuple[int, ...]
    """The public key lengths of the core's sets that the `Device` was not told about."""

    checks_keys: bool
    """Whether the core checks a secret key as it loads it, and can hold a transient one."""
    resident: Resident
    resident_set: str | None
    """The name of the resident key's set, which is one of `set_names`."""

    @property
    def set_names(self) -> list[str]:
        return [params.name for params in self.sets] + list(map(unknown_set, self.unknown_sets))


def unknown_set(public_key_bytes: int) -> str:
    """What to call a set of which the host knows only this."""
    return f"a custom set with a {public_key_bytes}-byte public key"
