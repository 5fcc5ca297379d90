"""GF(2^m). Bit i of an element is the coefficient of x^i, so + is XOR."""

from collections.abc import Sequence


class BinaryField:
    """GF(2)[x] modulo `modulus`, in which `generator` is the primitive element α."""

    def __init__(self, modulus: int, generator: int) -> None:
        self.order = (1 << modulus.bit_length() - 1) - 1
        """That of α: the number of elements but zero."""
        self._powers = [1]
        while len(self._powers) < self.order:
            self._powers.append(_product(self._powers[-1], generator, modulus))
        self._logarithms = {power: exponent for exponent, power in enumerate(self._powers)}
        if self._logarithms.keys() != set(range(1, self.order + 1)):
            raise ValueError(f"{generator:#x} generates no field modulo {modulus:#x}")

    def power(self, exponent: int) -> int:
        """α to any power, negative ones too."""
        return self._powers[exponent % self.order]

    def multiply(self, a: int, b: int) -> int:
        return self.power(self._logarithms[a] + self._logarithms[b]) if a and b else 0

    def inverse(self, a: int) -> int:
        """Zero for zero."""
        return self.power(-self._logarithms[a]) if a else 0

    def evaluate(self, polynomial: Sequence[int], point: int) -> int:
        """Polynomials have their constant term first."""
        value = 0
        for coefficient in reversed(polynomial):
            value = self.multiply(value, point) ^ coefficient
        return value

    def convolve(self, a: Sequence[int], b: Sequence[int]) -> list[int]:
        """The product of two polynomials."""
        product = [0] * (len(a) + len(b) - 1)
        for i, left in enumerate(a):
            for j, right in enumerate(b):
                product[i + j] ^= self.multiply(left, right)
        return product


def _product(a: int, b: int, modulus: int) -> int:
    product = 0
    for bit in reversed(range(b.bit_length())):
        product = min(product << 1, product << 1 ^ modulus) ^ a * (b >> bit & 1)
    return product
