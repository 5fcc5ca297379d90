"""No timing depends on a secret that is kept. A trace has the handshakes and each stage's work."""

import random
from itertools import count, islice

import numpy as np
import pytest

from meds_hw.host.packets import encode_command
from meds_hw.model.linalg import is_singular
from meds_hw.model.meds.codes import pi, systematic_form
from meds_hw.model.meds.keys import equivalence
from meds_hw.model.meds.sampling import base_code, seed_tree
from meds_hw.model.sampling import u32, xof
from meds_hw.model.tree import ROOT
from meds_hw.params import MEDS_13220, TOY
from meds_hw.protocol import Opcode, PacketField
from meds_hw.schemes.meds import SCHEME
from tests.meds.cores import LEAST, SMALL, derived_delta
from tests.schemes.examples import Example, flipped
from tests.schemes.runs import open_core, preset_device, trace


@pytest.fixture
def core(params):
    """The small core for a tiny set, and `compact` for a real one."""
    core = preset_device(SCHEME, "compact").transport if params == MEDS_13220 else open_core(SMALL)
    core.pulse("wipe")
    core.wait_idle()  # as after a trace, so that all start in the same half of an instruction
    return core


def on_a_real_set_and(params):
    return pytest.mark.parametrize("params", [params, MEDS_13220], ids=lambda params: params.name)


def undiscarded(params, seed, *shape):
    """The seed's first elements, or None if a sample among them is dropped."""
    (data,) = xof(seed, 2 * int(np.prod(shape)))
    values = np.frombuffer(data, "<u2").astype(np.int64) % (1 << params.bits)
    return values.reshape(shape) if (values < params.q).all() else None


def first_draw(params, seed):
    matrix = undiscarded(params, seed, params.n, params.n)
    return None if matrix is None or is_singular(matrix, params.q) else matrix


def keygen_discards_nothing(example):
    """The core also samples for one attempt more than it needs."""
    params, n = example.params, example.params.n
    code_seed, chain = xof(example.key_seed, 32, 32)
    if undiscarded(params, code_seed, n, n - 1, n) is None:
        return False
    attempts = []
    for _ in range(params.s):
        corner_seed, t_seed, chain = xof(chain, 32, 32, 32)
        attempts.append((first_draw(params, t_seed), undiscarded(params, corner_seed, 2)))
    if any(draw is None for attempt in attempts for draw in attempt):
        return False
    base = base_code(params, code_seed)
    return all(equivalence(params, base, t, corner[0]) is not None for t, corner in attempts[:-1])


def round_seeds(example):
    """σ_A and σ_B of each round of the example's first precomputation."""
    root, salt = xof(derived_delta(example.secret_key, example.fresh, 1), 32, 32)
    tree = seed_tree(LEAST, salt, {ROOT: root})
    return [xof(salt + tree[LEAST.tree_height, i] + u32(i), 32, 32) for i in range(LEAST.t)]


def first_a(example):
    return undiscarded(LEAST, round_seeds(example)[0][0], LEAST.n, LEAST.n)


def rounds_discard_nothing(example):
    base = base_code(LEAST, example.secret_key[32:64])
    for seeds in round_seeds(example):
        a, b = (first_draw(LEAST, seed) for seed in seeds)
        if a is None or b is None or systematic_form(pi(a, b, base, LEAST.q), LEAST.q) is None:
            return False
    return True


def examples(params, test, how_many):
    return list(islice(filter(test, (Example(params, number) for number in count())), how_many))


@on_a_real_set_and(TOY)
def test_a_signature_s_trace_is_the_same_for_all_secret_matrices(core, params):
    example = Example(params, 0)
    seeds, size = example.secret_key[:64], params.secret_key_bytes - 64
    traces = set()
    for matrices in (example.secret_key[64:], bytes(size), random.Random(0).randbytes(size)):
        example.secret_key = seeds + matrices
        traces.add(trace(core, example.command(Opcode.SIGN, raw_seed=True)))
    assert len(traces) == 1


@on_a_real_set_and(LEAST)
def test_key_generation_s_trace_depends_only_on_what_is_discarded(core, params):
    clean = examples(params, keygen_discards_nothing, 8)
    traces = {trace(core, example.command(Opcode.KEYGEN)) for example in clean}
    assert len(traces) == 1
    others = examples(params, lambda example: not keygen_discards_nothing(example), 4)
    assert {trace(core, example.command(Opcode.KEYGEN)) for example in others} != traces


@on_a_real_set_and(LEAST)
def test_a_key_check_s_trace_depends_only_on_the_verdict_and_what_is_discarded(core, params):
    def check_trace(key):
        core.pulse("wipe")
        fields = {PacketField.SECRET_KEY: key}
        return trace(core, b"".join(encode_command(Opcode.LOAD_SECRET_KEY, params, fields)))

    sound, damaged = set(), set()
    for example in examples(params, keygen_discards_nothing, 4):
        key = example.secret_key
        sound.add(check_trace(key))
        wrong = [flipped(key, bit) for bit in (256, 511, 512, 600, -1)]
        damaged |= set(map(check_trace, [*wrong, key[:32].ljust(len(key), b"\xff")]))
    assert len(sound) == len(damaged) == 1
    assert sound != damaged


@pytest.mark.parametrize("params", [LEAST], ids=lambda params: params.name)
def test_the_rounds_trace_depends_only_on_what_is_discarded(core, params):
    """A real set has too many rounds for any seed to discard nothing."""

    def rounds_trace(example):
        core.pulse("wipe")
        example.prepare(core, Opcode.PRECOMPUTE)
        return trace(core, example.command(Opcode.PRECOMPUTE))

    def has_zero_pivot(example):
        return rounds_discard_nothing(example) and first_a(example)[0, 0] == 0

    def is_redrawn(example):
        return first_a(example) is not None and is_singular(first_a(example), params.q)

    clean = examples(params, rounds_discard_nothing, 5) + examples(params, has_zero_pivot, 1)
    traces = set(map(rounds_trace, clean))
    assert len(traces) == 1
    assert rounds_trace(*examples(params, is_redrawn, 1)) not in traces
