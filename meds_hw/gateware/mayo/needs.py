"""What each command has to do. A core has only the blocks that its commands need."""

from meds_hw.protocol import Command, Feature, PacketField


def expands(command: Command) -> bool:
    """It makes the public seed and the oil vectors from a secret key."""
    return makes_key(command) or PacketField.SECRET_KEY in command.takes


def makes_key(command: Command) -> bool:
    return PacketField.PUBLIC_KEY in command.gives


def prepares_key(command: Command) -> bool:
    """It computes U = P1·O, to sign with now or later."""
    return expands(command) and Feature.SIGN in command.features


def takes_public_key(command: Command) -> bool:
    return PacketField.PUBLIC_KEY in command.takes


def signs(command: Command) -> bool:
    return PacketField.SIGNATURE in command.gives


def verifies(command: Command) -> bool:
    return command.gives_verdict


def evaluates(command: Command) -> bool:
    """It computes F for k vectors: a signature's, or the vinegar."""
    return signs(command) or verifies(command)


def gives_vectors(command: Command) -> bool:
    return makes_key(command) or signs(command)
