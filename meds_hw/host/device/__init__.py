"""The host's interface to a core, the same for the simulator and for a board."""

from meds_hw.host.device.kem import KemCommands
from meds_hw.host.device.signature import SignatureCommands


class Device(SignatureCommands, KemCommands):
    """A core of any scheme, behind a transport.

    It knows `sets`, which by default are all that have a name, and those of a simulated core.
    Where a method takes a set, it takes a `SchemeSet` or its name. With a key, `params` may be left
    out if the key's length fits one set alone, or one of the core's sets alone.

    Every call draws its seed afresh from the operating system. `insecure_seed` replaces it, for
    tests only, and is the raw seed wherever the command can take one. Whoever knows it gets the
    secret key or the shared secret, and so may whoever sees it sign two messages.

    The core holds one resident key at a time, which any method that makes or takes a key displaces.
    """
