"""TinyKem in plain Python."""

from meds_hw.protocol import Feature, PacketField
from tests.tiny.mixing import Purpose, Sponge, split


def expand_seed(params, operation, fresh, secret_key, counter):
    """The raw key seed that the core makes of a short one."""
    return Sponge(params, Purpose.SEED, fresh).squeeze(params.seed_bytes(Feature.KEYGEN, raw=True))


def keygen(params, seed):
    sponge = Sponge(params, Purpose.SECRET_KEY, seed)
    secret, decoy = sponge.squeeze(params.key_bytes), sponge.squeeze(params.text_bytes)
    return b"".join(_public_parts(params, secret)), secret + decoy


def encapsulate(params, public_key, seed):
    public = split(params, PacketField.PUBLIC_KEY, public_key)
    text = Sponge(params, Purpose.NONCE, seed).squeeze(params.text_bytes)
    body, tag = Sponge(params, Purpose.PAD, *public).mask(text), _tag(params, public, text)
    return body + tag, _shared_secret(params, text, body, tag)


def decapsulate(params, secret_key, ciphertext):
    secret, decoy = split(params, PacketField.SECRET_KEY, secret_key)
    body, tag = split(params, PacketField.CIPHERTEXT, ciphertext)
    public = _public_parts(params, secret)
    text = Sponge(params, Purpose.PAD, *public).mask(body)
    return _shared_secret(params, text if tag == _tag(params, public, text) else decoy, body, tag)


def _public_parts(params, secret):
    sponge = Sponge(params, Purpose.PUBLIC_KEY, secret)
    return [sponge.squeeze(size) for size in params.parts(PacketField.PUBLIC_KEY).values()]


def _tag(params, public, text):
    size = params.parts(PacketField.CIPHERTEXT)["tag"]
    return Sponge(params, Purpose.TAG, *public, text).squeeze(size)


def _shared_secret(params, text, body, tag):
    size = params.size(PacketField.SHARED_SECRET)
    return Sponge(params, Purpose.SHARED_SECRET, text, body, tag).squeeze(size)
