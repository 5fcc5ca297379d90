"""What happens inside the model on an `Example`, so that tests can pick the rare ones."""

from meds_hw.model.codec import pieces
from meds_hw.model.hqc import codes
from meds_hw.model.hqc.hashes import hash_g, hash_h
from meds_hw.model.hqc.kem import noisy_code_word
from meds_hw.model.hqc.keys import expand, key_seeds
from meds_hw.model.hqc.vectors import from_bytes, key_vector, noise_vector, xof_stream
from meds_hw.schemes.hqc.sets import KEY_CANDIDATE_BYTES


def wrong_symbols(example):
    """Where the Reed–Muller decoder gives another byte than was sent."""
    params = example.params
    y = expand(params, example.secret_key).y
    received = codes.inner_code(params).decode(noisy_code_word(params, y, example.ciphertext))
    sent = codes.outer_code(params).encode(example.seed[: params.k])
    return [index for index in range(params.n1) if received[index] != sent[index]]


def key_candidates(example):
    """All that y and x read, the dropped ones too."""
    params, read = example.params, bytearray()
    stream = xof_stream(key_seeds(params, example.key_seed).seed_y)
    watched = (read.append(byte) or byte for byte in stream)
    for _ in range(2):
        key_vector(watched, params.n, params.w)
    return [from_bytes(each) for each in pieces(read, KEY_CANDIDATE_BYTES)]


def dropped_candidates(example):
    return len(key_candidates(example)) - 2 * example.params.w


def has_a_candidate_too_large(example):
    n = example.params.n
    return max(key_candidates(example)) >= 2**24 - 2**24 % n


def replaced_positions(example):
    """How many positions of the three noise vectors equal their index, as a replaced one does."""
    params, (_, theta) = example.params, hash_g(hash_h(example.public_key) + example.seed)
    stream = xof_stream(theta)
    vectors = [noise_vector(stream, params.n, params.w_r) for _ in range(3)]
    return sum(index == position for vector in vectors for index, position in enumerate(vector))
