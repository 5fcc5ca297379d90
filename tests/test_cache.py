import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from meds_hw.cache import CacheError, cached, locked


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDS_HW_CACHE", str(tmp_path / "a cache"))
    return tmp_path / "a cache"


class Maker:
    calls = 0

    def __call__(self, entry):
        self.calls += 1
        (entry / "product").write_text("whole")


def test_an_entry_is_made_once_for_its_ingredients():
    make = Maker()
    assert cached("kind", ["ab", "c"], make) == cached("kind", ["ab", "c"], make)
    assert make.calls == 1
    assert cached("kind", ["a", "bc"], make) != cached("kind", ["ab", "c"], make)


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: (entry / "product").write_text("whale"),
        lambda entry: (entry / "product").write_text(""),
        lambda entry: (entry / "product").unlink(),
        lambda entry: (entry / "seal").write_bytes(b"\xff"),
        lambda entry: (entry / "stray").mkdir(),
        lambda entry: (shutil.rmtree(entry), entry.touch()),
    ],
)
def test_a_damaged_entry_is_made_again(damage):
    make = Maker()
    damage(cached("kind", [], make))
    assert (cached("kind", [], make) / "product").read_text() == "whole"
    assert make.calls == 2


def test_an_interrupted_entry_is_not_kept(root):
    def interrupted(entry):
        (entry / "product").write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("kind", [], interrupted)
    assert not list(root.glob("kind-*"))


def test_concurrent_users_wait_for_one_maker():
    make, started = Maker(), threading.Barrier(4)

    def slowly(entry):
        (entry / "product").write_text("half")
        threading.Event().wait(0.2)
        make(entry)

    def use(_):
        started.wait()
        return (cached("kind", [], slowly) / "product").read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(use, range(4))) == ["whole"] * 4
    assert make.calls == 1


def test_an_unusable_cache_says_how_to_move_it(root):
    root.touch()
    with pytest.raises(CacheError, match="MEDS_HW_CACHE"):
        cached("kind", [], Maker())


def megabyte(name):
    return cached("kind", [name], lambda entry: (entry / "product").write_bytes(bytes(10**6)))


def aged(entry, hours):
    os.utime(entry, (time.time() - 3600 * hours,) * 2)
    return entry


@pytest.fixture
def limit(monkeypatch):
    return lambda megabytes: monkeypatch.setenv("MEDS_HW_CACHE_GB", f"{megabytes / 1000:f}")


def test_the_least_recently_used_entries_go_with_their_locks(root, limit):
    first, second, third = (aged(megabyte(str(hours)), hours) for hours in (9, 8, 7))
    limit(3.5)
    assert megabyte("9") == first
    kept = {first.name, third.name, megabyte("new").name}
    assert not second.exists()
    assert {path.name for path in root.glob("kind-*")} == kept
    assert {path.name for path in (root / "locks").iterdir()} == kept


def test_an_entry_in_use_or_in_the_making_stays_whatever_the_limit(limit):
    recent, old, held = (aged(megabyte(str(hours)), hours) for hours in (0.9, 2, 3))
    limit(0)
    with locked(held.name):
        new = megabyte("new")
    assert [entry.exists() for entry in (new, recent, held, old)] == [True, True, True, False]


def test_what_a_killed_process_left_goes_too(root, limit):
    unfinished, gone = megabyte("unfinished"), megabyte("gone")
    (unfinished / "seal").unlink()
    aged(unfinished, 2)
    shutil.rmtree(gone)
    limit(0)
    new = megabyte("new")
    assert {path.name for path in root.rglob("kind-*")} == {new.name}


def test_other_files_in_the_folder_are_left_alone(root, limit):
    others = [root / name / "mine" for name in ("notes", "yosys", "backup-" + "0" * 32)]
    for file in others:
        file.parent.mkdir(parents=True)
        file.write_text("precious")
        aged(file.parent, 99)
    limit(0)
    megabyte("new")
    assert all(file.exists() for file in others)


def test_users_never_lose_an_entry_to_an_eviction_that_runs_beside_them(limit):
    limit(0)

    def use(worker):
        for turn in range(40):
            entry = cached("kind", [str(worker)], Maker())
            cached("kind", [f"{worker} {turn}"], Maker())  # This evicts.
            assert (entry / "product").read_text() == "whole"
            aged(entry, 2)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(use, range(3)))


@pytest.mark.parametrize("text", ["4GB", "-1", "nan", "1,5"])
def test_a_limit_that_is_no_number_is_refused_before_any_work(monkeypatch, text):
    monkeypatch.setenv("MEDS_HW_CACHE_GB", text)
    with pytest.raises(CacheError, match="MEDS_HW_CACHE_GB is a number of gigabytes"):
        cached("kind", [], pytest.fail)
