"""What a `Device` returns."""

from dataclasses import dataclass, field

from meds_hw.params import ParameterSet
from meds_hw.protocol import Feature


@dataclass(frozen=True)
class Result:
    params: ParameterSet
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
class Signed(Result):
    signature: bytes = field(repr=False)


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
    sets: tuple[ParameterSet, ...]
    unknown_sets: tuple[int, ...]
    """The public key lengths of the core's sets that the `Device` was not told about."""

    @property
    def set_names(self) -> list[str]:
        unknown = [f"a custom set with a {size}-byte public key" for size in self.unknown_sets]
        return [params.name for params in self.sets] + unknown
