"""What each command has to do."""

from meds_hw.protocol import Command, Feature, PacketField


def draws_key(command: Command) -> bool:
    """Its secret key comes from the entropy stream."""
    return Feature.ENTROPY in command.features


def has_new_secret_key(command: Command) -> bool:
    return Feature.KEYGEN in command.features or PacketField.SECRET_KEY in command.takes


def takes_public_key(command: Command) -> bool:
    return PacketField.PUBLIC_KEY in command.takes


def has_new_key(command: Command) -> bool:
    return has_new_secret_key(command) or takes_public_key(command)


def gives_public_key(command: Command) -> bool:
    return PacketField.PUBLIC_KEY in command.gives


def gives_secret_key(command: Command) -> bool:
    return PacketField.SECRET_KEY in command.gives


def commits(command: Command) -> bool:
    """It runs the rounds of a new signature, as far as that needs no message."""
    return command.derives_seed


def publishes(command: Command) -> bool:
    return PacketField.SIGNATURE in command.gives


def verifies(command: Command) -> bool:
    return PacketField.SIGNATURE in command.takes


def is_challenged(command: Command) -> bool:
    """It has a message, and so both challenges."""
    return publishes(command) or verifies(command)


def fills_memories(command: Command) -> bool:
    """It writes seeds, digests and rounds."""
    return commits(command) or verifies(command)
