"""A store for what takes long to make, addressed by a digest of all that it is made from."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

CACHE_VARIABLE = "MEDS_HW_CACHE"
_SEAL = "seal"


class CacheError(RuntimeError):
    """The cache cannot be written."""


def cache_directory() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("meds-hw")).absolute()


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
    same entry, one makes it and the others wait.
    """
    entry = cache_directory() / f"{kind}-{digest(ingredients)[:32]}"
    if not _intact(entry):
        with locked(entry.name):
            if not _intact(entry):
                _remake(entry, make)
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
