"""What MAYO's engine can be built for."""

from meds_hw.protocol import WORD_BYTES
from meds_hw.schemes.mayo.sets import MayoConfig, MayoSet

MAX_M = 160
MAX_V = 160
MAX_O = 17
MAX_VECTORS = 12
MAX_SALT_BYTES = 40
MAX_DIGEST_BYTES = 64

WORD_ELEMENTS = 80
"""An m-vector up to this length is one word of a bank. A longer one is two."""
_MOST_LONG_ENTRIES = 2000
"""So many m-vectors of two words fit in the store, which keeps v·o of them for a secret key."""
_TWO_BLOCKS_FROM_BANKS = 8


def aes_blocks(config: MayoConfig) -> int:
    """Per clock. With many banks, the array takes the entries of P faster than one could give."""
    return 2 if config.parallelism >= _TWO_BLOCKS_FROM_BANKS else 1


def check_limits(config: MayoConfig) -> None:
    for params in config.sets:
        _check_set(params)


def _check_set(params: MayoSet) -> None:
    def whole_words(name: str, size: int, most: int) -> tuple[bool, str]:
        holds = size % WORD_BYTES == 0 and size <= most
        return holds, f"{name} must be a multiple of {WORD_BYTES}, and at most {most}"

    for holds, reason in [
        (params.n % 2 == 0, "n must be even"),
        (params.m <= MAX_M, f"m must be at most {MAX_M}"),
        (2 <= params.o <= MAX_O, f"o must be from 2 to {MAX_O}"),
        (2 <= params.k <= MAX_VECTORS, f"k must be from 2 to {MAX_VECTORS}"),
        (params.o <= params.v <= MAX_V, f"n − o must be from o to {MAX_V}"),
        (
            params.m <= WORD_ELEMENTS or params.v * params.o <= _MOST_LONG_ENTRIES,
            f"with m above {WORD_ELEMENTS}, (n − o)·o must be at most {_MOST_LONG_ENTRIES}",
        ),
        whole_words("salt_bytes", params.salt_bytes, MAX_SALT_BYTES),
        whole_words("digest_bytes", params.digest_bytes, MAX_DIGEST_BYTES),
    ]:
        if not holds:
            raise ValueError(f"the core cannot be built for {params.name}: {reason}")
