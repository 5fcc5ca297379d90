import os
import re
import stat
from pathlib import Path

import pytest

from meds_hw.outputs.streams import open_private
from meds_hw.sim import Design, Model, Waveform
from tests.sim.test_simulator import echo, words

slow = pytest.mark.slow  # A build with waveforms needs Zig to compile its C++ library.


def cycles_in(path):
    """The cycles whose rising edge is there."""
    times = map(int, re.findall(r"^#(\d+)$", Path(path).read_text(), re.MULTILINE))
    return [time // 10 for time in times if time % 10 == 5]


@slow
def test_waveforms_show_the_signals_and_change_nothing(backend, tmp_path):
    path = tmp_path / "echo.vcd"
    with echo(backend, vcd=path) as sim:
        assert sim.exchange([words(0xA5, 0xF00)]) == words(0xFA5, 2)
        assert cycles_in(path) == list(range(sim.cycles))
    text = path.read_text()
    assert " count " in text
    assert f"{0xFA5:b} " in text
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@slow
def test_a_window_starts_with_every_value(backend, tmp_path):
    path = tmp_path / "echo.vcd"
    with echo(backend, vcd=Waveform(path, 100, 110)) as sim:
        sim.send(words(0xFA5), last=False)
        sim.run(200)
        assert sim.exchange([words(1)]) == words(0xFA6, 2)
    assert cycles_in(path) == list(range(100, 110))
    assert f"{0xFA5:b} " in path.read_text()


@slow
def test_a_window_that_never_comes_is_reported(backend, tmp_path, caplog):
    echo(backend, vcd=Waveform(tmp_path / "echo.vcd", 10**30)).close()
    assert "waveforms are empty" in caplog.text


@slow
def test_the_limit_ends_the_waveforms_at_a_whole_cycle(backend, tmp_path, caplog):
    path = tmp_path / "echo.vcd"
    with echo(backend, vcd=Waveform(path, max_bytes=20_000)) as sim:
        assert sim.exchange([words(*range(9000))]) == words(sum(range(9000)), 9000)
    (stop,) = re.findall(r"stop before cycle (\d+)", caplog.text)
    assert cycles_in(path) == list(range(int(stop)))
    assert 19_000 < path.stat().st_size <= 20_000


@slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error(backend):
    cause = "cannot write the waveforms to /dev/full: No space"
    with pytest.raises(OSError, match=cause):
        echo(backend, vcd="/dev/full")
    model = Model(Design.from_factory("tests.sim.echo:Echo"), backend=backend, vcd="/dev/full")
    with pytest.raises(OSError, match=cause):
        model.tick()


@pytest.mark.parametrize(("name", "cause"), [(".", "Is a directory"), ("no/w.vcd", "No such")])
def test_a_bad_path_is_reported_before_the_build(tmp_path, name, cause):
    with pytest.raises(OSError, match=f"cannot write the waveforms to .*: {cause}"):
        Model(Design({}, "not a command"), vcd=tmp_path / name)


def test_whoever_could_read_the_old_file_sees_nothing_new(tmp_path):
    path = tmp_path / "w.vcd"
    path.write_text("old")
    path.chmod(0o644)
    with path.open() as reader, open_private(os.fspath(path)) as file:
        file.write(b"secret")
        assert reader.read() == "old"
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("secret", 0o600)
