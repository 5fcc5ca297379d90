"""The registers of the AXI4-Lite and Wishbone wrappers, for gateware, the C header and the docs.

They are 32 bits wide, and carry the packets of `meds_hw.protocol` half a word at a time.
Run this module to print the tables of the integration guide.
"""

from dataclasses import dataclass
from enum import Enum

REGISTER_BYTES = 4
ADDRESS_BITS = 6
"""The width of a byte address."""

IDENTITY = int.from_bytes(b"MEDS", "big")

CONTROL_BITS = {
    "abort": "Drop the running command, its response and any precomputation, and clear `fault`.",
    "wipe": "The same, and clear the resident key and the cycle counter too.",
}
"""From bit 0 up."""

STATUS_BITS = {
    "command_ready": "A command word may be written.",
    "response_valid": "A response word may be read.",
    "response_last": "That word is the status word, which ends the response.",
    "idle": "No command has begun, and the core has cleared up after the last one.",
    "fault": "A write was refused, so the command was aborted. None is taken until `abort`.",
}
"""From bit 0 up."""


@dataclass(frozen=True)
class Description:
    offset: int
    access: str
    meaning: str


class Register(Description, Enum):
    IDENTITY = 0x00, "R", f"Always 0x{IDENTITY:08X}."
    CONTROL = 0x04, "W", "Does what its bits say, once for each write."
    STATUS = 0x08, "R", "What can be done now."
    INTERRUPT_ENABLE = 0x0C, "RW", "`irq` is high while a bit is set both here and in STATUS."
    COMMAND_LOW = 0x10, "W", "Bytes 0 to 3 of the next command word."
    COMMAND_HIGH = 0x14, "W", "Bytes 4 to 7. Writing sends the word."
    COMMAND_LAST = 0x18, "W", "Like COMMAND_HIGH, for the last word of a command."
    RESPONSE_LOW = 0x20, "R", "Bytes 0 to 3 of the response word, or zero if there is none."
    RESPONSE_HIGH = 0x24, "R", "Bytes 4 to 7. Reading moves on to the next word."
    CYCLES_LOW = 0x28, "R", "Cycles from the latest header until now, or until its status word."
    CYCLES_HIGH = 0x2C, "R", "Bits 32 to 47 of that count."


def mask(bits: dict[str, str], name: str) -> int:
    return 1 << list(bits).index(name)


def markdown() -> str:
    lines = ["| offset | register | access | meaning |", "|---|---|---|---|"]
    lines += [f"| 0x{r.offset:02X} | {r.name} | {r.access} | {r.meaning} |" for r in Register]
    for register, bits in ((Register.CONTROL, CONTROL_BITS), (Register.STATUS, STATUS_BITS)):
        lines += ["", f"| bit of {register.name} | name | meaning |", "|---|---|---|"]
        lines += [f"| {bit} | `{name}` | {bits[name]} |" for bit, name in enumerate(bits)]
    return "\n".join(lines)


if __name__ == "__main__":
    print(markdown())
