"""A set's hash and XOF, and how elements are drawn from a stream."""

import hashlib
from collections.abc import Callable
from functools import partial

from meds_hw.model.binary_linalg import Elements
from meds_hw.model.sdith.fields import elements_of
from meds_hw.schemes.sdith.conventions import INDEX_BYTES, PRIME_ORDER, HashPrefix, chunk_bytes
from meds_hw.schemes.sdith.sets import SdithSet

_NOT_IN_PRIME_FIELD = bytes(range(PRIME_ORDER, 256))


def digest(params: SdithSet, prefix: HashPrefix, *parts: bytes) -> bytes:
    return getattr(hashlib, params.hashes.hash_name)(b"".join([bytes([prefix]), *parts])).digest()


def xof(params: SdithSet, data: bytes, size: int) -> bytes:
    return getattr(hashlib, params.hashes.xof_name)(data).digest(size)


def index_bytes(index: int) -> bytes:
    return index.to_bytes(INDEX_BYTES, "little")


class ElementStream:
    """Reads on from `position` in the bytes of which `prefix` gives the first so many."""

    def __init__(self, q: int, prefix: Callable[[int], bytes]) -> None:
        self.position = 0
        self._q, self._prefix, self._known = q, prefix, b""

    @classmethod
    def of(cls, params: SdithSet, seed: bytes) -> "ElementStream":
        return cls(params.q, partial(xof, params, seed))

    def read(self, size: int) -> bytes:
        start, self.position = self.position, self.position + size
        if self.position > len(self._known):
            self._known = self._prefix(2 * self.position)
        return self._known[start : self.position]

    def draw(self, count: int) -> Elements:
        """In GF(251) larger bytes are dropped, and the stream then skips to its next chunk.

        If the last element is a chunk's last byte, the whole of the next chunk is skipped.
        """
        if self._q != PRIME_ORDER:
            return elements_of(self.read(count))
        start, kept, chunk = self.position, b"", chunk_bytes(count)
        while missing := count - len(kept):
            kept += self.read(missing).translate(None, _NOT_IN_PRIME_FIELD)
        self.position = start + ((self.position - start) // chunk + 1) * chunk
        return elements_of(kept)
