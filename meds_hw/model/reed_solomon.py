"""Shortened Reed–Solomon codes. Symbol j of a word is the coefficient of z^j, and fills a byte."""

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import zip_longest
from operator import xor

from meds_hw.model.binary_field import BinaryField


@dataclass(frozen=True)
class ReedSolomon:
    """A word is 2t symbols of parity and then the message, and has the roots α, α², … α^2t."""

    field: BinaryField
    t: int

    @cached_property
    def generator(self) -> list[int]:
        """g(z), the product of z + α^i over the roots."""
        return reduce(self.field.convolve, ([root, 1] for root in self._roots))

    @property
    def _roots(self) -> list[int]:
        return [self.field.power(i) for i in range(1, 2 * self.t + 1)]

    def encode(self, message: bytes) -> bytes:
        """The parity is message(z)·z^2t mod g(z)."""
        parity = [0] * (2 * self.t)
        for symbol in reversed(message):
            feedback = symbol ^ parity[-1]
            taps = zip([0, *parity[:-1]], self.generator, strict=False)
            parity = [below ^ self.field.multiply(feedback, tap) for below, tap in taps]
        return bytes(parity) + message

    def decode(self, word: bytes) -> bytes:
        """The message, if at most t symbols are wrong. Otherwise it is any of that length."""
        field, syndromes = self.field, self.syndromes(word)
        locator = self.locator(syndromes)
        evaluator = field.convolve(locator, syndromes)[: 2 * self.t]
        derivative = [term * (degree % 2) for degree, term in enumerate(locator)][1:]

        def error(position: int) -> int:
            point = field.power(-position)
            if field.evaluate(locator, point):
                return 0
            slope = field.evaluate(derivative, point)
            return field.multiply(field.evaluate(evaluator, point), field.inverse(slope))

        return bytes(word[j] ^ error(j) for j in range(2 * self.t, len(word)))

    def syndromes(self, word: bytes) -> list[int]:
        return [self.field.evaluate(word, root) for root in self._roots]

    def locator(self, syndromes: list[int]) -> list[int]:
        """Λ(z), by Berlekamp and Massey. It has the root α^−j if symbol j is wrong."""
        field = self.field
        locator, correction, length = [1], [1], 0
        for step in range(len(syndromes)):
            discrepancy = reduce(xor, map(field.multiply, locator, syndromes[step::-1]))
            correction = [0, *correction]
            change = field.convolve([discrepancy], correction)
            if discrepancy and 2 * length <= step:
                correction = field.convolve([field.inverse(discrepancy)], locator)
                length = step + 1 - length
            locator = [a ^ b for a, b in zip_longest(locator, change, fillvalue=0)]
        return locator[: length + 1]
