"""A file that appears whole or not at all."""

import errno
import os
import secrets
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

PRIVATE, _ORDINARY = 0o600, 0o666


@contextmanager
def blaming(action: str) -> Iterator[None]:
    """Word any `OSError` as "cannot `action`: the cause"."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"cannot {action}: {error.strerror or error}") from error


def nameless_file_for(target: Path) -> IO[bytes]:
    """A temporary file on the disk of `target`. Getting it shows that `target` can be replaced."""
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only")
    return TemporaryFile(dir=target.parent, prefix=".meds-hw-")


class Draft:
    """The future contents of `target`. Write to `file`, then `store`, `publish` and `close`.

    Until `store`, the data is in a file without a name, so nothing is left behind however the
    process ends. A file that is replaced passes on its owner and permissions. A `secret` one is for
    its owner alone. `action` words the errors, as in `blaming`.
    """

    def __init__(
        self, target: Path, action: str, *, secret: bool = False, overwrite: bool = True
    ) -> None:
        self.target, self.action = target, action
        self._secret, self._overwrite = secret, overwrite
        self._stored = target.with_name(f".meds-hw-{secrets.token_hex(8)}")
        self._created = False
        with blaming(action):
            self.file = nameless_file_for(target)

    def store(self) -> None:
        """Do all that can run out of space."""
        with blaming(self.action):
            replaces = self.target.is_file()
            mode = PRIVATE if self._secret or replaces else _ORDINARY
            with open(self._stored, "xb", opener=partial(os.open, mode=mode)) as stored:
                self.file.seek(0)
                shutil.copyfileobj(self.file, stored)
                stored.flush()
                os.fsync(stored.fileno())
            self.file.close()
            if replaces and not self._secret:
                _copy_permissions(self.target, self._stored)

    def publish(self) -> None:
        with blaming(self.action):
            if not self._overwrite:
                # Claim the name, in case a file has taken it since the caller looked.
                self.target.touch(PRIVATE, exist_ok=False)
                self._created = True
            self._stored.replace(self.target)

    def retract(self) -> None:
        """Undo `publish`, if it replaced nothing."""
        if self._created:
            self.target.unlink(missing_ok=True)

    def close(self) -> None:
        with suppress(OSError):
            self.file.close()
        self._stored.unlink(missing_ok=True)


def publish_together(drafts: Sequence[Draft]) -> None:
    """Publish drafts that are stored. If one fails, the new files among the others go again."""
    try:
        for draft in drafts:
            draft.publish()
    except BaseException:
        for draft in drafts:
            draft.retract()
        raise


def _copy_permissions(old: Path, new: Path) -> None:
    status = old.stat()
    if hasattr(os, "chown"):
        for owner in (-1, status.st_uid):
            with suppress(OSError):
                os.chown(new, owner, status.st_gid)
    if new.stat().st_gid != status.st_gid:
        return  # The same permissions would be for other people, so the file stays private.
    with suppress(PermissionError):  # Not every file system keeps permissions.
        shutil.copystat(old, new)  # This carries access control lists too.
        new.chmod(stat.S_IMODE(status.st_mode) & 0o777)
    os.utime(new)
