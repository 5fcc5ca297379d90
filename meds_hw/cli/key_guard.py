"""Telling that a file which is about to be replaced may be a key, or a shared secret."""

import os
import re
import stat
from collections.abc import Sequence
from pathlib import Path

from meds_hw.params import known_sets
from meds_hw.protocol import PacketField, SchemeKind
from meds_hw.schemes.description import Scheme, SchemeSet

_SHORT_BYTES = 256
"""Up to here, many an ordinary file has the length of some scheme's key."""
_TEXT = re.compile(rb"[\t\n\r -~]*")


def _looks_secret(path: str) -> bool:
    """Whether a short file is as secrets are written: raw bytes, for their owner alone."""
    if os.name == "posix" and os.stat(path).st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        return False
    return not (os.access(path, os.R_OK) and _TEXT.fullmatch(Path(path).read_bytes()))


def check_not_a_key(
    path: str, custom_sets: Sequence[SchemeSet], advice: str, at_work: Scheme | None = None
) -> None:
    """A short file is taken for a key of another scheme than that `at_work` only if secret."""
    size, sets = os.path.getsize(path), known_sets()
    if at_work and size <= _SHORT_BYTES and not _looks_secret(path):
        sets = at_work.known_sets
    for params in (*custom_sets, *sets):
        guarded = {params.public_key_bytes: "key", params.secret_key_bytes: "key"}
        if params.scheme.kind is SchemeKind.KEM:
            guarded.setdefault(params.size(PacketField.SHARED_SECRET), "shared secret")
        if size in guarded:
            raise ValueError(f"{path} has the length of a {params.name} {guarded[size]}; {advice}")
