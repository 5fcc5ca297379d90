"""The shell, the host and the command line around an engine that judges its keys."""

from dataclasses import replace
from pathlib import Path

import pytest

from meds_hw import model
from meds_hw.host import Device
from meds_hw.host.errors import BadKeyError
from meds_hw.protocol import WORD_BYTES, Opcode, Status
from meds_hw.schemes import SCHEMES_VARIABLE
from tests.cli.conftest import folder, meds_hw  # noqa: F401
from tests.schemes import test_key_check as shared
from tests.schemes.examples import Example, flipped
from tests.schemes.runs import NOTHING, holds, open_core, refusal
from tests.schemes.test_operations import stress
from tests.tiny import judging
from tests.tiny.judging import SCHEME, SETS, SMALL, SUBJECT

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def known(monkeypatch):
    monkeypatch.setenv(SCHEMES_VARIABLE, judging.__name__, prepend=",")


@pytest.fixture
def core(known):
    with open_core(SMALL) as core:
        yield core


@pytest.fixture
def example():
    return Example(SETS[0], 0)


def test_every_byte_of_a_key_is_checked(core, example):
    shared.test_every_byte_of_a_key_is_checked(Device(core), example)


def test_the_check_under_stalls(core):
    shared.test_the_check_under_stalls(Device(core), core, SETS[1])


def test_the_trace_does_not_tell_where_a_key_is_damaged(core, example):
    shared.test_the_trace_does_not_tell_where_a_key_is_damaged(core, example)


def test_a_damaged_key_leaves_nothing():
    shared.test_a_damaged_key_leaves_nothing(SUBJECT, SETS[0])


def test_sign_checks_a_key_once_and_counts_that_apart(core, example):
    shared.test_sign_checks_a_key_once_and_counts_that_apart(Device(core), core, example)


def test_the_other_commands_are_as_before(core):
    stress(core, SETS, seed=1, count=40)


def test_a_bare_sign_takes_a_damaged_key(core, example):
    example.secret_key = flipped(example.secret_key, -1)
    assert example.agrees(core, Opcode.SIGN, raw_seed=True)


def test_a_wrong_length_is_not_taken_for_damage(core, example):
    example.secret_key = flipped(example.secret_key, -1)
    command = example.command(Opcode.LOAD_SECRET_KEY)
    for misfit in (command[:-WORD_BYTES], command + bytes(WORD_BYTES)):
        assert refusal(core, misfit) is Status.BAD_LENGTH


def test_the_model_stands_in_for_a_core_without_the_check(core, example, monkeypatch):
    device, params, key = Device(core), example.params, example.secret_key
    info = replace(device.info(), checks_keys=False)
    monkeypatch.setattr(device, "info", lambda: info)
    with pytest.warns(match="the Python model checks"), pytest.raises(BadKeyError):
        device.sign(flipped(key, -1), b"", params=params)
    with pytest.warns(match="the Python model checks"):
        signed = device.sign(key, b"", params=params)
    assert signed.check_cycles == 0
    assert model.verify(params, example.public_key, b"", signed.signature)
    assert holds(device) == NOTHING


def test_a_key_of_the_other_set_is_refused_with_that_hint(meds_hw, example):
    Path("key").write_bytes(example.secret_key)
    run = meds_hw("sign --set TinyJudge-B --secret-key key msg -o out")
    assert run.status == 2 and not Path("out").exists()
    assert "is damaged" in run.err and "if it is a key of TinyJudge-A, name that set" in run.err
    assert meds_hw("sign --set TinyJudge-A --secret-key key msg -o out").status == 0


def test_a_scheme_that_judges_keys_must_check_them():
    with pytest.raises(ValueError, match="judges_keys needs checks_keys"):
        replace(SCHEME, checks_keys=False)
