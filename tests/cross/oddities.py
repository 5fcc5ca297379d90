"""Malformed and non-canonical input on the tiny sets, each with the one check that it fails.

An oddity changes an `Example`'s public key or signature, and returns False if that example offers
no place for it. Most sign anew, as only the key's owner can: the odd bytes are in place before
they are hashed, so the digests hold and the verdict rests on the check that is meant.
"""

import random
from collections.abc import Callable
from itertools import count, islice
from typing import NamedTuple

import numpy as np
import pytest

from meds_hw.model.codec import cut, pack, unpack
from meds_hw.model.cross import signing
from meds_hw.model.cross.challenges import response_digest, second_challenge
from meds_hw.model.cross.tree import published_nodes
from meds_hw.protocol import PacketField
from tests.cross.cores import SMALL
from tests.schemes.examples import Example, flipped


def parts_of(example):
    sizes = example.params.parts(PacketField.SIGNATURE)
    return dict(zip(sizes, cut(example.signature, *sizes.values()), strict=True))


def hidden_rounds(example):
    return second_challenge(example.params, parts_of(example)["response digest"])


def _same(value):
    return value


def sign_anew(example, index=0, *, v=_same, y=_same, d_cmt=_same, d_2=_same):
    """Pass the digests and round `index`'s v and y through these. Says if that round is opened."""
    params = example.params
    prepared = signing.prepare(params, example.secret_key, example.seed)
    prepared.packed_v[index] = v(prepared.packed_v[index])
    committed = signing.commit(params, prepared)
    committed = committed._replace(digest=d_cmt(committed.digest))
    first, packed_y = signing.answer_all(params, prepared, committed, example.message)
    packed_y[index] = y(packed_y[index])
    second = d_2(response_digest(params, packed_y, first))
    example.signature = signing.publish(params, prepared, committed, packed_y, second)
    return not hidden_rounds(example)[index]


def _plus_modulus(rng, modulus, entries):
    """Adds the modulus to one entry of a packed vector, if any has the room."""
    bits = modulus.bit_length()

    def edit(packed):
        values = unpack(packed, bits, entries)
        if len(places := np.flatnonzero(values + modulus < 1 << bits)):
            values[rng.choice(places)] += modulus
        return pack(values, bits)

    return edit


def _with_padding_bit(rng, used_bits):
    return lambda packed: flipped(packed, rng.randrange(used_bits, 8 * len(packed)))


def _in_syndrome(example, edit):
    public_key, start = example.public_key, example.params.digest_size
    example.public_key = public_key[:start] + edit(public_key[start:])
    return example.public_key != public_key


def _in_an_opened_round(example, rng, **edit):
    honest = example.signature
    opened = sign_anew(example, rng.randrange(example.params.t), **edit)
    return opened and example.signature != honest


def s_entry_plus_p(example, params, rng):
    return _in_syndrome(example, _plus_modulus(rng, params.p, params.n - params.k))


def y_entry_plus_p(example, params, rng):
    return _in_an_opened_round(example, rng, y=_plus_modulus(rng, params.p, params.n))


def v_entry_z(example, params, rng):
    return _in_an_opened_round(example, rng, v=_plus_modulus(rng, params.z, params.m))


def s_padding(example, params, rng):
    return _in_syndrome(example, _with_padding_bit(rng, (params.n - params.k) * params.p_bits))


def y_padding(example, params, rng):
    return _in_an_opened_round(example, rng, y=_with_padding_bit(rng, params.n * params.p_bits))


def v_padding(example, params, rng):
    return _in_an_opened_round(example, rng, v=_with_padding_bit(rng, params.m * params.z_bits))


def wrong_d_cmt(example, params, rng):
    sign_anew(example, d_cmt=lambda digest: flipped(digest, rng.randrange(8 * len(digest))))
    return True


def wrong_d_2(example, params, rng):
    sign_anew(example, d_2=lambda digest: flipped(digest, rng.randrange(8 * len(digest))))
    return True


def unused_slots(example):
    path, _ = published_nodes(example.params, hidden_rounds(example))
    return example.params.slots - len(path)


def _in_unused_slot(example, rng, name):
    parts, unused = parts_of(example), unused_slots(example)
    if unused:
        slot_bits = 8 * len(parts[name]) // example.params.slots
        parts[name] = flipped(parts[name], -1 - rng.randrange(unused * slot_bits))
        example.signature = b"".join(parts.values())
    return unused > 0


def unused_path_bit(example, params, rng):
    return _in_unused_slot(example, rng, "path")


def unused_proof_bit(example, params, rng):
    return _in_unused_slot(example, rng, "proof")


def every_slot_used(example, params, rng):
    return not unused_slots(example)


class Oddity(NamedTuple):
    edit: Callable
    fails: str | None
    """The field of the model's `Checks`, or None if the signature stays valid."""
    on: Callable = lambda params: True

    def examples(self, params, how_many):
        def tried():
            for number in count():
                example = Example(params, number)
                if self.edit(example, params, random.Random(number)):
                    yield example

        return islice(tried(), how_many)


ODDITIES = [
    Oddity(s_entry_plus_p, None),
    Oddity(y_entry_plus_p, None),
    Oddity(every_slot_used, None, on=lambda params: params.trees),
    Oddity(wrong_d_cmt, "commitment_digest"),
    Oddity(wrong_d_2, "response_digest"),
    Oddity(unused_path_bit, "unused_slots", on=lambda params: params.trees),
    Oddity(unused_proof_bit, "unused_slots", on=lambda params: params.trees),
    Oddity(v_entry_z, "exponents"),
    Oddity(s_padding, "padding"),
    Oddity(y_padding, "padding"),
    Oddity(v_padding, "padding", on=lambda params: params.problem == "RSDPG"),
    Oddity(v_padding, None, on=lambda params: params.problem == "RSDP"),
]

every_oddity = pytest.mark.parametrize(
    ("params", "oddity"),
    [
        pytest.param(params, oddity, id=f"{params.name}-{oddity.edit.__name__}")
        for params in SMALL.sets
        for oddity in ODDITIES
        if oddity.on(params)
    ],
)
