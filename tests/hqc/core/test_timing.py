"""Every handshake and each stage's activity depend on the set alone, in every cycle.

The shared tests compare accepted with rejected ciphertexts.
"""

import pytest

from meds_hw.protocol import Opcode
from meds_hw.schemes.hqc import SCHEME
from tests.hqc import vectors
from tests.hqc.cores import SMALL
from tests.schemes.examples import Example
from tests.schemes.runs import count_traces, preset_device
from tests.schemes.subjects import name_of

OPERATIONS = [opcode for opcode, command in SCHEME.commands.items() if command.features]


def example_of(case):
    example = Example(case.params, 0)
    example.key_seed, example.seed = case["key_seed"], case["seed"]
    return example


@pytest.mark.parametrize("opcode", OPERATIONS, ids=name_of)
@pytest.mark.parametrize("params", SMALL.sets, ids=name_of)
def test_different_secrets_have_one_trace(small, params, opcode):
    assert count_traces(small, [Example(params, number) for number in range(8)], opcode) == 1


@pytest.mark.parametrize(
    "opcode", [each for each in OPERATIONS if each is not Opcode.KEYGEN_SEALED], ids=name_of
)
@pytest.mark.parametrize(
    ("preset", "params"),
    [
        pytest.param(name, params, marks=[] if name == "compact" else [pytest.mark.slow])
        for name, preset in SCHEME.presets.items()
        for params in preset.sets
    ],
    ids=name_of,
)
def test_so_have_the_cases_of_every_rare_branch_on_a_standard_set(preset, params, opcode):
    examples = [example_of(case) for case in vectors.CASES if case.params == params]
    assert count_traces(preset_device(SCHEME, preset).transport, examples, opcode) == 1
