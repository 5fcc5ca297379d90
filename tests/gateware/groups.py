"""Vectors as streams of groups of eight entries."""


def grouped(vector, surplus=lambda: 0, **fields):
    """The payloads that carry `vector`. Each lane past its end holds what `surplus` gives."""
    entries = [int(entry) for entry in vector] + [surplus() for _ in range(-len(vector) % 8)]
    return [
        {"entries": entries[at : at + 8], "last": int(at + 8 == len(entries)), **fields}
        for at in range(0, len(entries), 8)
    ]


def plain(payloads):
    """Received groups, in the form that `grouped` gives."""
    return [{"entries": list(payload.entries), "last": payload.last} for payload in payloads]
