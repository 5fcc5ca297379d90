"""The decoders through the whole core. A KAT would pass with one that mends only four errors.

A ciphertext is accepted only if it decodes to its own message, so the shared secret tells.
"""

import pytest

from meds_hw import model
from meds_hw.protocol import Opcode, PacketField
from tests.hqc.cores import NOISY_SETS
from tests.hqc.events import wrong_symbols
from tests.schemes.examples import first_examples
from tests.schemes.runs import count_traces
from tests.schemes.subjects import tiers

noisy_sets = pytest.mark.parametrize("params", NOISY_SETS, ids=lambda params: params.name)


def to_mend(params, counts, how_many):
    """Examples with one of these counts of wrong bytes, and one at least in the message."""

    def wanted(example):
        wrong = wrong_symbols(example)
        return len(wrong) in counts and max(wrong) >= 2 * params.t

    return first_examples(params, wanted, how_many)


def is_accepted(core, example):
    _, sent = model.encapsulate(example.params, example.public_key, example.seed)
    return example.run(core, Opcode.DECAPSULATE).fields == {PacketField.SHARED_SECRET: sent}


@tiers("how_many", 3, 30)
@noisy_sets
def test_exactly_t_wrong_bytes_are_mended(harsh, params, how_many):
    for example in to_mend(params, [params.t], how_many):
        assert is_accepted(harsh, example), example.number


@tiers("how_many", 3, 200)
@noisy_sets
def test_any_number_up_to_t_is_mended(harsh, params, how_many):
    for example in to_mend(params, range(1, params.t + 1), how_many):
        assert is_accepted(harsh, example), example.number


@noisy_sets
def test_a_word_beyond_mending_is_rejected_with_the_same_trace(harsh, params):
    (mended,) = to_mend(params, [params.t], 1)
    (lost,) = to_mend(params, [params.t + 2], 1)
    assert lost.agrees(harsh, Opcode.DECAPSULATE)
    assert not is_accepted(harsh, lost)
    assert count_traces(harsh, [mended, lost], Opcode.DECAPSULATE) == 1
