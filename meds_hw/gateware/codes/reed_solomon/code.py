"""What a Reed–Solomon code is, for its encoder and its decoder."""

from collections.abc import Sequence
from dataclasses import dataclass

from meds_hw.gateware.field.binary import GaloisField


@dataclass(frozen=True)
class ReedSolomonCode:
    """A code of `k` message symbols that mends `t` wrong symbols. α is the element `generator`.

    Symbol j of a word is the coefficient of z^j in a polynomial that is zero at α, α², … α^2t.
    A word has 2t parity symbols, and then the message.
    """

    field: GaloisField
    generator: int
    k: int
    t: int

    def __post_init__(self) -> None:
        if self.k < 1 or self.t < 1:
            raise ValueError(f"k and t must be at least 1, not {self.k} and {self.t}")
        if not 0 < self.generator < self.field.size:
            raise ValueError(f"the generator {self.generator:#x} is no unit of the field")
        for order in range(1, self.n):
            if self.power(order) == 1:
                raise ValueError(
                    f"a word of {self.n} symbols needs as many powers of the generator,"
                    f" and {self.generator:#x} has {order}"
                )

    @property
    def n(self) -> int:
        """The symbols of a word."""
        return self.k + 2 * self.t

    def power(self, exponent: int) -> int:
        """Of α."""
        return self.field.power(self.generator, exponent)

    @property
    def polynomial(self) -> list[int]:
        """(z + α)(z + α²) … (z + α^2t), which divides every word. The constant term is first."""
        product = [1]
        for root in map(self.power, range(1, 2 * self.t + 1)):
            pairs = zip([0, *product], [*product, 0], strict=True)
            product = [lower ^ self.field.multiply(root, same) for lower, same in pairs]
        return product


def common_field(codes: Sequence[ReedSolomonCode]) -> GaloisField:
    """The field of the codes that one block is built for."""
    if len({(code.field, code.generator) for code in codes}) != 1:
        raise ValueError("a block needs one code or more, all with the same field and generator")
    return codes[0].field
