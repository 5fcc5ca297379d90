"""No timing depends on a secret that is kept. A trace has the handshakes and each stage's work."""

import random
from itertools import count, islice

import numpy as np

from meds_hw.host.packets import encode_command
from meds_hw.model.linalg import is_singular
from meds_hw.model.meds.codes import pi, systematic_form
from meds_hw.model.meds.keys import equivalence
from meds_hw.model.meds.sampling import base_code, seed_tree
from meds_hw.model.sampling import u32, xof
from meds_hw.model.tree import ROOT
from meds_hw.params import TOY
from meds_hw.protocol import Opcode, PacketField
from tests.meds.cores import LEAST, Example, derived_delta, flipped

N, Q = LEAST.n, LEAST.q


def trace(core, command):
    core.wait_idle()
    with core.recording() as cycles:
        core.exchange([command])
        core.wait_idle()
    return bytes(cycles)


def undiscarded(seed, *shape):
    """The seed's first elements, or None if a sample among them is dropped."""
    (data,) = xof(seed, 2 * int(np.prod(shape)))
    values = np.frombuffer(data, "<u2").astype(np.int64) % (1 << LEAST.bits)
    return values.reshape(shape) if (values < Q).all() else None


def first_draw(seed):
    matrix = undiscarded(seed, N, N)
    return None if matrix is None or is_singular(matrix, Q) else matrix


def keygen_discards_nothing(example):
    """The core also samples for one attempt more than it needs."""
    code_seed, chain = xof(example.key_seed, 32, 32)
    draws = []
    for _ in range(LEAST.s):
        corner_seed, t_seed, chain = xof(chain, 32, 32, 32)
        draws += [undiscarded(corner_seed, 2), first_draw(t_seed)]
    if any(draw is None for draw in [undiscarded(code_seed, N, N - 1, N), *draws]):
        return False
    return equivalence(LEAST, base_code(LEAST, code_seed), draws[1], draws[0][0]) is not None


def round_seeds(example):
    """σ_A and σ_B of each round of the example's first precomputation."""
    root, salt = xof(derived_delta(example.secret_key, example.delta, 1), 32, 32)
    tree = seed_tree(LEAST, salt, {ROOT: root})
    return [xof(salt + tree[LEAST.tree_height, i] + u32(i), 32, 32) for i in range(LEAST.t)]


def first_a(example):
    return undiscarded(round_seeds(example)[0][0], N, N)


def rounds_discard_nothing(example):
    base = base_code(LEAST, example.secret_key[32:64])
    for seeds in round_seeds(example):
        a, b = map(first_draw, seeds)
        if a is None or b is None or systematic_form(pi(a, b, base, Q), Q) is None:
            return False
    return True


def examples(test, how_many):
    return list(islice(filter(test, (Example(LEAST, seed) for seed in count())), how_many))


def test_a_signature_s_trace_is_the_same_for_all_secret_matrices(core):
    example = Example(TOY, 0)
    seeds, size = example.secret_key[:64], TOY.secret_key_bytes - 64
    traces = set()
    for matrices in (example.secret_key[64:], bytes(size), random.Random(0).randbytes(size)):
        example.secret_key = seeds + matrices
        traces.add(trace(core, example.command(Opcode.SIGN, raw_seed=True)))
    assert len(traces) == 1


def test_key_generation_s_trace_depends_only_on_what_is_discarded(core):
    clean = examples(keygen_discards_nothing, 8)
    traces = {trace(core, example.command(Opcode.KEYGEN)) for example in clean}
    assert len(traces) == 1
    others = examples(lambda example: not keygen_discards_nothing(example), 4)
    assert {trace(core, example.command(Opcode.KEYGEN)) for example in others} != traces


def test_a_key_check_s_trace_depends_only_on_the_verdict_and_what_is_discarded(device, core):
    def check_trace(key):
        device.wipe()
        fields = {PacketField.SECRET_KEY: key}
        return trace(core, b"".join(encode_command(Opcode.LOAD_SECRET_KEY, LEAST, fields)))

    sound, damaged = set(), set()
    for example in examples(keygen_discards_nothing, 4):
        key = example.secret_key
        sound.add(check_trace(key))
        wrong = [flipped(key, bit) for bit in (256, 511, 512, 600, -1)]
        damaged |= set(map(check_trace, [*wrong, key[:32].ljust(len(key), b"\xff")]))
    assert len(sound) == len(damaged) == 1
    assert sound != damaged


def test_the_rounds_trace_depends_only_on_what_is_discarded(device, core):
    def rounds_trace(example):
        device.wipe()
        device.load_secret_key(example.secret_key)
        return trace(core, example.command(Opcode.PRECOMPUTE))

    zero_pivot = examples(lambda e: rounds_discard_nothing(e) and first_a(e)[0, 0] == 0, 1)
    traces = set(map(rounds_trace, examples(rounds_discard_nothing, 5) + zero_pivot))
    assert len(traces) == 1
    (redrawn,) = examples(lambda e: first_a(e) is not None and is_singular(first_a(e), Q), 1)
    assert rounds_trace(redrawn) not in traces
