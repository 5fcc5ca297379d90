"""The core's ports, and those between its two halves."""

from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.config import CoreConfig
from meds_hw.gateware.payloads import BEAT
from meds_hw.gateware.storage.scrub import SCRUB
from meds_hw.protocol import Feature

STAGES = ("xof", "rank", "lead", "invert", "product_t", "product_a", "product_b", "hash")
"""The pipeline stages, in the order of the bits of `activity`."""


def core_signature(config: CoreConfig) -> wiring.Signature:
    """
    command, response
        The packets of `meds_hw.protocol`. Any stall on either is harmless.
    abort
        High for a cycle or more: drop the running command and any precomputation. A response word
        on offer is withdrawn, no status follows, and the next word taken is a header. Words that
        pass in a cycle with `abort` high are dropped. A resident key stays, unless it is transient.
    wipe
        Like `abort`, and clears keys too. Reset does the same.
    idle
        The core waits for a header, and has finished clearing up after the last command.
    activity
        Which of `STAGES` are at work, for profiling.
    entropy
        With `Feature.ENTROPY` only: random words for sealed keys.
    """
    entropy = {"entropy": In(stream.Signature(64))} if Feature.ENTROPY in config.features else {}
    return wiring.Signature(
        {
            "command": In(stream.Signature(BEAT)),
            "response": Out(stream.Signature(BEAT)),
            "abort": In(1),
            "wipe": In(1),
            "idle": Out(1),
            "activity": Out(len(STAGES)),
            **entropy,
        }
    )


def control_signature(config: CoreConfig) -> wiring.Signature:
    """How the controller directs the engine.

    select, opcode, raw_seed, counter
        The command, and the counter for its δ. They settle well before `run` rises.
    finished, valid, malformed
        The command is done; a verification succeeded; the message's tail word is wrong.
    clear, scrub, keep_key, keep_precomputation
        Hold the engine in reset, and overwrite its memories except for what is kept.
    """
    return wiring.Signature(
        {
            "select": Out(range(len(config.sets))),
            "opcode": Out(8),
            "raw_seed": Out(1),
            "counter": Out(64),
            "run": Out(1),
            "finished": In(1),
            "valid": In(1),
            "malformed": In(1),
            "clear": Out(1),
            "scrub": Out(SCRUB),
            "keep_key": Out(1),
            "keep_precomputation": Out(1),
        }
    )
