"""Where a byte lies in a share."""

from amaranth import Module, Mux, Signal, Value

from meds_hw.gateware.linalg.hypercube import ASIDE_WORDS
from meds_hw.gateware.program.constants import Constants
from meds_hw.protocol import WORD_BYTES


class SharePlace:
    """A `position` that moves on with `advance`, from a share's first byte to its last and around.

    It adds itself to the module that it is given. Its flags follow the position by a cycle.
    """

    def __init__(self, m: Module, constants: Constants, advance: Value, verifies: Value) -> None:
        last = constants(lambda params: params.share_bytes - 1)
        self.position = position = Signal(len(last))
        self.is_last = Signal()
        self.is_given = Signal()
        """The byte is the witness's or, if the job `verifies`, c's."""
        self.in_points = Signal()
        """The byte is one of a ‖ b."""
        self.point_byte = Signal(range(ASIDE_WORDS * WORD_BYTES))
        """Which one."""

        m.d.sync += self.is_last.eq(position == last)
        with m.If(advance):
            m.d.sync += position.eq(Mux(self.is_last, 0, position + 1))
            m.d.sync += self.point_byte.eq(Mux(self.in_points, self.point_byte + 1, 0))
        with m.If(position == 0):
            m.d.sync += self.is_given.eq(1)
        with m.If(position == constants(lambda params: params.witness_bytes)):
            m.d.sync += self.is_given.eq(0)
        with m.If(position == constants(lambda params: params.witness_bytes + params.gap)):
            m.d.sync += self.in_points.eq(1)
        with m.If(position == constants(lambda params: params.share_bytes - params.product_bytes)):
            m.d.sync += [self.in_points.eq(0), self.is_given.eq(verifies)]
