"""A store for what takes long to make, addressed by a digest of all that it is made from.

An entry is a directory, and its modification time says when it was last used. Each time that one
is made, the least recently used are evicted until the rest fit the limit.
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

CACHE_VARIABLE = "MEDS_HW_CACHE"
LIMIT_VARIABLE = "MEDS_HW_CACHE_GB"
DEFAULT_LIMIT_GB = 8

IN_USE_SECONDS = 3600
"""For so long after `cached` has given an entry, nothing evicts it, even past the limit."""
_STAMP_SECONDS = 60
"""How far an entry's time may lag behind its last use, so that most uses need no lock."""

_SEAL = "seal"
_ENTRY_NAME = re.compile(r"\w+-[0-9a-f]{32}")


class CacheError(RuntimeError):
    """The cache cannot be written, or its limit makes no sense."""


def cache_directory() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("meds-hw")).absolute()


def cache_limit() -> int:
    """In bytes."""
    text = os.environ.get(LIMIT_VARIABLE, "").strip() or str(DEFAULT_LIMIT_GB)
    if not re.fullmatch(r"[0-9]{0,9}\.?[0-9]{1,9}", text):
        raise CacheError(f"{LIMIT_VARIABLE} is a number of gigabytes, such as 2.5, not {text!r}")
    return round(float(text) * 10**9)


def digest(parts: Iterable[str | bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return total.hexdigest()


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Keep other processes and threads out while writing to the cache."""
    root = cache_directory()
    try:
        (root / "locks").mkdir(parents=True, exist_ok=True)
        with FileLock(root / "locks" / name):
            yield
    except OSError as error:
        raise CacheError(
            f"cannot write to the cache in {root}: {error}. Set {CACHE_VARIABLE} to move it."
        ) from error


def cached(kind: str, ingredients: Iterable[str | bytes], make: Callable[[Path], object]) -> Path:
    """A directory with the files that `make` puts there, which depend on `ingredients` alone.

    An entry is sealed with a digest of its files once it is complete. One that does not match its
    seal, because it was interrupted or damaged, is made again. Of several processes that want the
    same entry, one makes it and the others wait. Open its files within `IN_USE_SECONDS`.
    """
    entry, limit = cache_directory() / f"{kind}-{digest(ingredients)[:32]}", cache_limit()
    if _idle_seconds(entry) > _STAMP_SECONDS and entry.exists():
        # The lock waits for an eviction that has begun. A cache that is read-only has none.
        with suppress(CacheError), locked(entry.name):
            os.utime(entry)
    if not _intact(entry):
        with locked(entry.name):
            if not _intact(entry):
                _remake(entry, make)
        _evict(entry.parent, limit)
    return entry


def _remake(entry: Path, make: Callable[[Path], object]) -> None:
    if entry.is_dir():
        shutil.rmtree(entry)
    entry.unlink(missing_ok=True)
    entry.mkdir()
    try:
        make(entry)
        (entry / _SEAL).write_bytes(_seal(entry))
    except BaseException:
        shutil.rmtree(entry, ignore_errors=True)
        raise


def _seal(entry: Path) -> bytes:
    files = sorted(path for path in entry.iterdir() if path.name != _SEAL)
    contents = (part for path in files for part in (path.name, path.read_bytes()))
    return digest([entry.name, *contents]).encode()


def _intact(entry: Path) -> bool:
    try:
        return (entry / _SEAL).read_bytes() == _seal(entry)
    except OSError:
        return False


def _idle_seconds(path: Path) -> float:
    """Zero for what has gone."""
    try:
        return time.time() - path.stat().st_mtime
    except OSError:
        return 0


def _size(entry: Path) -> int:
    try:
        return sum(file.stat().st_size for file in entry.iterdir())
    except OSError:
        return 0


def _evict(root: Path, limit: int) -> None:
    """Remove the oldest entries that are past the limit, and locks that have no entry."""
    locks = {path.name for path in (root / "locks").iterdir() if _ENTRY_NAME.fullmatch(path.name)}
    # The folder may hold its owner's files too. Ours have a seal or, if unfinished, a lock.
    named = (path for path in root.iterdir() if _ENTRY_NAME.fullmatch(path.name))
    entries = [path for path in named if path.name in locks or os.path.exists(path / _SEAL)]

    total = 0
    for entry in sorted(entries, key=_idle_seconds):
        total += _size(entry)
        if total > limit:
            _remove_unless_in_use(entry)
    for name in locks - {entry.name for entry in entries}:
        _remove_unless_in_use(root / name)


def _remove_unless_in_use(entry: Path) -> None:
    """Its lock goes too. A lock that is held raises a `TimeoutError`, which is an `OSError`."""
    lock = entry.parent / "locks" / entry.name
    with suppress(OSError), FileLock(lock, blocking=False):
        if entry.exists():
            if _idle_seconds(entry) <= IN_USE_SECONDS + _STAMP_SECONDS:
                return
            shutil.rmtree(entry)
        lock.unlink()
