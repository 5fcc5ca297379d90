import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meds_hw.outputs import OutputFolder
from meds_hw.outputs.folder import RECORD


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != RECORD}


def lend(folder, files):
    with folder.lending([*files, "unused"]):
        for name, text in files.items():
            (folder.path / name).write_text(text)


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["user", "write", "lend"]),
            st.sets(st.sampled_from("abc"), min_size=1),
            st.booleans(),
        ),
        max_size=6,
    )
)
def test_only_force_replaces_what_the_user_wrote(steps):
    with TemporaryDirectory() as scratch:
        path, expected, theirs = Path(scratch), {}, set()
        for step, (who, names, force) in enumerate(steps):
            files, folder = dict.fromkeys(names, str(step)), OutputFolder(path, force=force)
            write = OutputFolder.write if who == "write" else lend
            if who == "user":
                for name in names:
                    (path / name).write_text(str(step))
                expected, theirs = expected | files, theirs | names
            elif names & theirs and not force:
                with pytest.raises(ValueError, match=rf"/{min(names & theirs)}\b.*--force"):
                    write(folder, files)
            else:
                write(folder, files)
                expected, theirs = expected | files, theirs - names
            assert contents(path) == expected


@pytest.mark.parametrize("write", [OutputFolder.write, lend])
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_nothing_is_written_through_a_link(tmp_path, write, link):
    (tmp_path / "mine").write_text("mine")
    link(tmp_path / "mine", tmp_path / "top.v")
    with pytest.raises(ValueError, match="--force"):
        write(OutputFolder(tmp_path), {"top.v": "new"})
    write(OutputFolder(tmp_path, force=True), {"top.v": "new"})
    assert contents(tmp_path) == {"mine": "mine", "top.v": "new"}


def test_a_build_that_failed_or_was_killed_can_be_run_again(tmp_path):
    program = f"""
import os, pathlib, meds_hw.outputs
with meds_hw.outputs.OutputFolder(pathlib.Path({str(tmp_path)!r})).lending(["log"]):
    pathlib.Path({str(tmp_path)!r}, "log").write_text("half")
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert contents(tmp_path) == {"log": "half"}
    with suppress(RuntimeError), OutputFolder(tmp_path).lending(["log"]):
        (tmp_path / "log").write_text("failed")
        raise RuntimeError
    lend(OutputFolder(tmp_path), {"log": "whole"})
    assert contents(tmp_path) == {"log": "whole"}


def test_a_folder_without_a_record(tmp_path):
    for name in ("same", "known"):
        (tmp_path / name).write_text("old")
    (tmp_path / RECORD).write_text("[damaged")
    files = {"same": "old", "known": "new"}
    with pytest.raises(ValueError, match="known is yours"):
        OutputFolder(tmp_path).write(files)
    OutputFolder(tmp_path, force=True).write(files)
    OutputFolder(tmp_path).write({"same": "newer", "known": "newer"})
    assert contents(tmp_path) == {"same": "newer", "known": "newer"}


def test_a_file_keeps_its_permissions(tmp_path):
    folder = OutputFolder(tmp_path / "new" / "folder")
    (path,) = folder.write({"top.v": "one"})
    path.chmod(0o640)
    folder.write({"top.v": "two"})
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("two", 0o640)


def test_what_is_in_the_way_is_named(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "top.v").mkdir()
    with pytest.raises(ValueError, match="file is not a directory"):
        OutputFolder(tmp_path / "file").check([])
    with pytest.raises(OSError, match=r"cannot make the folder .*file/below"):
        OutputFolder(tmp_path / "file" / "below").check([])
    with pytest.raises(ValueError, match=r"top\.v is a directory"):
        OutputFolder(tmp_path, force=True).check(["top.v"])
