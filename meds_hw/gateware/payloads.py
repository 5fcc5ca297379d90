"""Stream payloads that several blocks share."""

from amaranth.lib import data

BEAT = data.StructLayout({"data": 64, "last": 1})
"""One word of a packet."""

BYTES = data.StructLayout({"data": 64, "size": range(9), "last": 1})
"""One word of a byte string. Only the `last` may hold fewer than 8 bytes; the rest are zero."""
