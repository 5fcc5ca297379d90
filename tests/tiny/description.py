"""What the descriptions of the tiny schemes have in common."""

from dataclasses import dataclass

from meds_hw.protocol import words
from meds_hw.schemes.description import SchemeSet
from tests.tiny.mixing import ROUNDS

MOST_BYTES = 1000
MOST_SETS = 8

PARALLELISMS = (1, 2)
PARALLELISM_MEANS = "rounds of mixing per clock"
STAGES = ("move", "mix")


@dataclass(frozen=True)
class TinySet(SchemeSet):
    """Sets that differ only in their `variant` have the same lengths, and unrelated results."""

    key_bytes: int
    """The length of the long part of each key."""
    text_bytes: int
    """The same for a signature or a ciphertext."""
    variant: int = 0

    def __post_init__(self):
        for name, least, most in [
            ("key_bytes", 1, MOST_BYTES),
            ("text_bytes", 1, MOST_BYTES),
            ("variant", 0, 15),
        ]:
            if not least <= (value := getattr(self, name)) <= most:
                raise ValueError(f"{self.name}: {name} must be {least} to {most}, not {value}")

    @property
    def number(self):
        return self.text_bytes << 14 | self.key_bytes << 4 | self.variant


def check_limits(config):
    if len(config.sets) > MOST_SETS:
        raise ValueError(f"a {config.scheme.title} core has at most {MOST_SETS} parameter sets")


def expected_cycles(config, params, operation, message_bytes):
    """A few passes over the long parts, one over the message, and the program's own steps."""
    moved = words(4 * (params.key_bytes + params.text_bytes) + message_bytes)
    return 200 + moved * (3 + ROUNDS // config.parallelism)


def longest_silence(config):
    return max(4 * expected_cycles(config, params, None, 0) for params in config.sets)
