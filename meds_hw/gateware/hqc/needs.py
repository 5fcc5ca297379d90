"""What each command has to do. A core has only the blocks that its commands need."""

from meds_hw.protocol import Command, Feature, PacketField


def expands(command: Command) -> bool:
    """It makes y, h and s from a key's seed."""
    return Feature.KEYGEN in command.features or PacketField.SECRET_KEY in command.takes


def keeps_expansion(command: Command) -> bool:
    """It expands a key to decapsulate with, now or later."""
    return expands(command) and Feature.DECAPSULATE in command.features


def gives_public_key(command: Command) -> bool:
    return PacketField.PUBLIC_KEY in command.gives


def takes_public_key(command: Command) -> bool:
    return PacketField.PUBLIC_KEY in command.takes


def encapsulates(command: Command) -> bool:
    return PacketField.CIPHERTEXT in command.gives


def decapsulates(command: Command) -> bool:
    return PacketField.CIPHERTEXT in command.takes


def encrypts(command: Command) -> bool:
    """It computes a ciphertext, to give it or to compare it."""
    return encapsulates(command) or decapsulates(command)
