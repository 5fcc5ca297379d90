"""Every handshake and each stage's activity depend on the set and the number of attempts alone."""

import pytest

from meds_hw.protocol import Opcode
from meds_hw.schemes.mayo import MAYO_1, MAYO_2, SCHEME
from tests.mayo import events
from tests.mayo.cores import ODD, ROOMY, SECOND, SMALL, SQUARE
from tests.schemes.examples import Example
from tests.schemes.runs import count_traces, preset_device
from tests.schemes.subjects import name_of

WITH_SECRETS = [Opcode.KEYGEN, Opcode.LOAD_SECRET_KEY, Opcode.SIGN, Opcode.SIGN_RESIDENT]

every_opcode = pytest.mark.parametrize("opcode", WITH_SECRETS, ids=name_of)
every_preset = pytest.mark.parametrize(
    "preset", ["compact", pytest.param("fast", marks=pytest.mark.slow)]
)


def with_and_without_an_early_free_column(params):
    def having(early):
        def wanted(made):
            return len(made) == 1 and (made[0].solution.free_columns[0] < params.m) == early

        return events.examples_whose(params, wanted)

    return having(early=True) + having(early=False)


@every_opcode
@pytest.mark.parametrize("params", SMALL.sets + SECOND.sets, ids=name_of)
def test_different_secrets_have_one_trace(core, params, opcode):
    assert count_traces(core, events.examples_with(params, 1, how_many=6), opcode) == 1


@pytest.mark.parametrize("params", SMALL.sets, ids=name_of)
def test_so_have_sealed_keys(core, params):
    examples = [Example(params, number) for number in range(4)]
    assert count_traces(core, examples, Opcode.KEYGEN_SEALED) == 1


@pytest.mark.parametrize("params", [ODD, ROOMY], ids=name_of)
def test_the_places_of_free_columns_do_not_show(core, params):
    assert count_traces(core, with_and_without_an_early_free_column(params), Opcode.SIGN) == 1


@pytest.mark.parametrize("params", [SQUARE], ids=name_of)
def test_the_number_of_attempts_shows_but_not_why_one_failed(core, params):
    retried = events.examples_with(params, 2, how_many=12)
    assert count_traces(core, retried, Opcode.SIGN) == 1
    assert count_traces(core, retried[:1] + events.examples_with(params, 1), Opcode.SIGN) == 2


@every_opcode
@every_preset
def test_different_secrets_have_one_trace_on_a_standard_set(preset, opcode):
    core = preset_device(SCHEME, preset).transport
    assert count_traces(core, events.examples_with(MAYO_1, 1, how_many=2), opcode) == 1


@pytest.mark.slow
@every_preset
def test_so_have_its_rare_branches(preset):
    core = preset_device(SCHEME, preset).transport
    assert count_traces(core, events.examples_with(MAYO_1, 2, how_many=3), Opcode.SIGN) == 1
    assert count_traces(core, with_and_without_an_early_free_column(MAYO_2), Opcode.SIGN) == 1
