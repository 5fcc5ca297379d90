"""Seeds that reach the rare branches, and altered signatures with their verdicts.

Every expected value in `data/` was computed or confirmed by the MEDS authors' reference
implementation, version 1.1. The files hold seeds and digests; the model supplies the key and the
signature that the cases start from, and they are checked against their digests before use.

    @pytest.mark.parametrize("case", vectors.sample(vectors.SIGN, "plain"), ids=str)
    def test_sign(case):
        assert case.matches(sign(case.secret_key, case.message, case.delta))
"""

import json
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256, shake_256
from pathlib import Path

import pytest

from meds_hw import model
from meds_hw.host import kat
from meds_hw.params import MEDS_13220, MEDS_55604, MEDS_167717, ParameterSet

DATA = Path(__file__).parent / "data"
SETS = (MEDS_13220, MEDS_55604, MEDS_167717)


@dataclass(frozen=True)
class Case:
    params: ParameterSet
    fields: dict

    def __str__(self):
        return f"{self.params.name}-{self.name}"

    @property
    def name(self):
        return self.fields["name"]

    @property
    def message(self):
        return shake_256(self.fields["message_tag"].encode()).digest(self.fields["message_length"])


class KeygenCase(Case):
    """One case for each reason to retry."""

    @property
    def seed(self):
        return bytes.fromhex(self.fields["seed"])

    def matches(self, public_key, secret_key):
        digests = sha256(public_key).hexdigest(), sha256(secret_key).hexdigest()
        return digests == (self.fields["pk_sha256"], self.fields["sk_sha256"])


class SignCase(Case):
    """Redraws and restarts, messages that end around a block boundary, short and long paths."""

    @property
    def delta(self):
        return bytes.fromhex(self.fields["seed"])

    @property
    def public_key(self):
        return key_pair(self.params)[0]

    @property
    def secret_key(self):
        return key_pair(self.params)[1]

    def matches(self, signature):
        return sha256(signature).hexdigest() == self.fields["signature_sha256"]


class VerifyCase(Case):
    """The plain key and signature, with some bytes overwritten."""

    @property
    def public_key(self):
        return _patched(key_pair(self.params)[0], self.fields["pk_patches"])

    @property
    def signature(self):
        if "signature_file" in self.fields:
            return (DATA / self.fields["signature_file"]).read_bytes()
        return _patched(plain_signature(self.params), self.fields["signature_patches"])

    @property
    def valid(self):
        return self.fields["valid"]


def _patched(original, patches):
    data = bytearray(original)
    for offset, text in patches:
        data[offset : offset + len(text) // 2] = bytes.fromhex(text)
    return bytes(data)


def _load(section, kind):
    return [
        kind(params, fields)
        for params in SETS
        for fields in json.loads((DATA / f"cases-{params.name}.json").read_bytes())[section]
    ]


KEYGEN = _load("keygen", KeygenCase)
SIGN = _load("sign", SignCase)
VERIFY = _load("verify", VerifyCase)


def find(cases, name, params=MEDS_13220):
    return next(case for case in cases if (case.params, case.name) == (params, name))


def sample(cases, *names, sets=(MEDS_13220,)):
    """The cases as pytest parameters, all marked slow but the named ones of `sets`."""
    assert set(names) <= {case.name for case in cases}, "no such case"
    return [
        case
        if case.name in names and case.params in sets
        else pytest.param(case, marks=pytest.mark.slow)
        for case in cases
    ]


@cache
def key_pair(params):
    """The public and secret key that the sign and verify cases use."""
    case = find(KEYGEN, "plain", params)
    keys = model.keygen(params, case.seed)
    assert case.matches(*keys)
    return keys


@cache
def plain_signature(params):
    """The signature of the sign case called `plain`."""
    case = find(SIGN, "plain", params)
    signature = model.sign(params, case.secret_key, case.message, case.delta)
    assert case.matches(signature)
    return signature


def answered(record):
    """A KAT record with the model's answer."""
    return replace(record, answer=kat.model_answer(record))
