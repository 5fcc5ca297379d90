"""The samplers' rare branches through the whole core."""

import pytest

from meds_hw.protocol import Opcode
from meds_hw.schemes.hqc.conventions import SPARE_CANDIDATES
from tests.hqc import events
from tests.hqc.cores import CROWDED, HEAVY_KEY, HEAVY_NOISE
from tests.schemes.examples import Example, first_examples
from tests.schemes.runs import count_traces

OPERATIONS = Opcode.KEYGEN, Opcode.ENCAPSULATE, Opcode.DECAPSULATE


@pytest.mark.parametrize(
    ("params", "event"),
    [(HEAVY_KEY, events.dropped_candidates), (HEAVY_NOISE, events.replaced_positions)],
)
def test_most_examples_of_a_heavy_set_take_the_rare_branch(params, event):
    assert sum(event(Example(params, number)) > 0 for number in range(40)) > 20


def test_a_candidate_that_is_too_large_is_dropped(small):
    for example in first_examples(HEAVY_KEY, events.has_a_candidate_too_large, 3):
        assert all(example.agrees(small, opcode) for opcode in OPERATIONS)


def dropping(count):
    return first_examples(CROWDED, lambda each: events.dropped_candidates(each) == count)[0]


@pytest.mark.parametrize("beyond", [-1, 0, 1, 2, 3, 15])
def test_results_stay_right_when_the_spare_candidates_run_out(harsh, beyond):
    example = dropping(SPARE_CANDIDATES + beyond)
    for stall in 0, 0.5:
        harsh.stall(beyond, stall, stall)
        assert all(example.agrees(harsh, opcode) for opcode in OPERATIONS)


@pytest.mark.parametrize("opcode", OPERATIONS, ids=lambda opcode: opcode.name)
def test_nothing_shows_until_they_do(harsh, opcode):
    counts = SPARE_CANDIDATES - 12, SPARE_CANDIDATES - 1, SPARE_CANDIDATES
    assert count_traces(harsh, map(dropping, counts), opcode) == 1


def test_the_traces_do_tell_a_key_that_needs_many_more(harsh):
    counts = SPARE_CANDIDATES, SPARE_CANDIDATES + 15
    assert count_traces(harsh, map(dropping, counts), Opcode.KEYGEN) == 2
