"""Byte strings as stream payloads."""


def words(string):
    """Little-endian words, the last filled with zeros."""
    return [int.from_bytes(string[at : at + 8], "little") for at in range(0, len(string), 8)]


def beats(string, *, empty_last=False):
    """The `BYTES` beats of a string. With `empty_last`, a full word is never the last."""
    data = words(string)
    if not string or (empty_last and len(string) % 8 == 0):
        data.append(0)
    body = [{"data": word, "size": 8, "last": 0} for word in data[:-1]]
    return [*body, {"data": data[-1], "size": len(string) - 8 * len(body), "last": 1}]
