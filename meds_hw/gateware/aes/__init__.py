"""AES-128 in counter mode, for public keys: nothing here hides a key from side channels."""

from meds_hw.gateware.aes.counter_stream import CounterStream

__all__ = ["CounterStream"]
