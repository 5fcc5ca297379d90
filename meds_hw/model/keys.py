"""Making and checking keys, and expanding short seeds, for a set of any scheme."""

import hmac

from meds_hw.model.statement import statement
from meds_hw.params import require_operation
from meds_hw.protocol import Feature
from meds_hw.schemes.description import SchemeSet


def keygen(params: SchemeSet, seed: bytes) -> tuple[bytes, bytes]:
    """The public and the secret key of a raw seed."""
    return statement(params, Feature.KEYGEN, seed=seed).keygen(params, seed)


def key_is_sound(params: SchemeSet, secret_key: bytes) -> bool:
    """Whether LOAD_SECRET_KEY accepts the key. Without `Scheme.checks_keys` it accepts any."""
    scheme, model = params.scheme, statement(params, Feature.KEYGEN, secret_key=secret_key)
    if scheme.judges_keys:
        return model.key_is_sound(params, secret_key)
    seed = secret_key[: params.seed_bytes(Feature.KEYGEN, raw=True)]
    return not scheme.checks_keys or hmac.compare_digest(keygen(params, seed)[1], secret_key)


def expand_seed(
    params: SchemeSet, operation: Feature, seed: bytes, secret_key: bytes = b"", counter: int = 1
) -> bytes:
    """The raw seed that a core makes of the one that an operation takes by default.

    Only signing uses `secret_key` and `counter`, which is 1 for the first seed after a wipe.
    A scheme's model states its rule as `expand_seed`, with these five arguments, and is asked only
    about the operations in `Scheme.short_seeds`. The others take their raw seed as it is.
    """
    require_operation(params, operation)
    if len(seed) != (size := params.seed_bytes(operation, raw=False)):
        raise ValueError(f"the seed must be {size} bytes long, not {len(seed)}")
    if operation not in params.scheme.short_seeds:
        return seed
    key = {"secret_key": secret_key} if operation is Feature.SIGN else {}
    model = statement(params, operation, **key)
    return model.expand_seed(params, operation, seed, secret_key, counter)
