"""A folder that a command fills, and that may hold the user's own files too."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from meds_hw.outputs.draft import Draft, blaming, publish_together

RECORD = ".meds-hw.json"
_UNFINISHED = "unfinished"


class OutputFolder:
    """Replaces the files that it wrote itself, and refuses to replace any other.

    A hidden record in the folder holds the digest of each file written there. So building again
    needs no option, while a file that the user made or has edited since, or a link, raises
    `ValueError` before anything is changed. The message advises `--force`, which is `force` here.

        folder = OutputFolder(directory, force=args.force)
        folder.check(["top.v", "top.bit"])         # Optional: fail before the slow work.
        folder.write({"top.v": text})              # Contents that are at hand.
        with folder.lending(["top.bit", "log"]):   # Files that a tool, or any code, writes.
            run_tool("nextpnr", command, directory)
    """

    def __init__(self, path: Path, *, force: bool = False) -> None:
        self.path, self._force = path, force

    def check(self, names: Iterable[str]) -> None:
        """Make the folder, and raise unless it can take files of these names."""
        if self.path.exists() and not self.path.is_dir():
            raise ValueError(f"{self.path} is not a directory")
        record, paths = self._record(), [self.path / name for name in names]
        for path in paths:
            if path.is_dir() and not path.is_symlink():
                raise ValueError(f"{path} is a directory")
        if not self._force and (theirs := [str(p) for p in paths if not self._is_free(p, record)]):
            files = f"{theirs[0]} is" if len(theirs) == 1 else f"{', '.join(theirs)} are"
            raise ValueError(
                f"{files} yours or edited since meds-hw wrote there;"
                " choose another folder with -o, or add --force to overwrite"
            )
        with blaming(f"make the folder {self.path}"):
            self.path.mkdir(parents=True, exist_ok=True)
        self._draft(RECORD).close()

    def write(self, files: Mapping[str, str | bytes]) -> list[Path]:
        """Write all these files or none, text as UTF-8, and return their paths.

        A file that already has its contents is left alone, whoever wrote it.
        """
        contents = {
            n: data.encode() if isinstance(data, str) else data for n, data in files.items()
        }
        digests = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
        changed = [name for name in contents if _digest(self.path / name) != digests[name]]
        self.check(changed)
        self._publish({name: contents[name] for name in changed}, digests)
        return [self.path / name for name in files]

    @contextmanager
    def lending(self, names: Collection[str]) -> Iterator[None]:
        """Remove the old files of these names, and own whatever the block leaves under them.

        That holds if the block fails, or the process is killed. Names that stay unused do no harm.
        """
        self.check(names)
        self._publish({}, dict.fromkeys(names, _UNFINISHED))
        try:
            for name in names:
                with blaming(f"replace {self.path / name}"):
                    (self.path / name).unlink(missing_ok=True)
            yield
        finally:
            self._publish({}, {name: _digest(self.path / name) for name in names})

    def _is_free(self, path: Path, record: Mapping[str, str]) -> bool:
        if path.is_symlink() or not path.is_file():
            return not (path.is_symlink() or path.exists())
        return record.get(path.name, "") in (_UNFINISHED, _digest(path))

    def _record(self) -> dict[str, str]:
        """One that is missing or damaged lists nothing."""
        try:
            return dict(json.loads((self.path / RECORD).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def _draft(self, name: str) -> Draft:
        return Draft(self.path / name, f"write to {self.path / ('' if name == RECORD else name)}")

    def _publish(self, contents: Mapping[str, bytes], digests: Mapping[str, str | None]) -> None:
        record = {name: digest for name, digest in {**self._record(), **digests}.items() if digest}
        listing = json.dumps(record, indent=1, sort_keys=True) + "\n"
        with ExitStack() as stack:
            drafts = []
            for name, data in {**contents, RECORD: listing.encode()}.items():
                drafts.append(draft := stack.enter_context(closing(self._draft(name))))
                with blaming(draft.action):
                    draft.file.write(data)
                draft.store()
            publish_together(drafts)


def _digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with blaming(f"read {path}"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
