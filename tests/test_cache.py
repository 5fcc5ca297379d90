import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from meds_hw.cache import CacheError, cached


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
