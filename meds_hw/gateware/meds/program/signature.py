"""The steps of signing and verifying."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat

from meds_hw.gateware.delay import delayed
from meds_hw.gateware.meds.mover import Sink, Source
from meds_hw.gateware.meds.program.machine import MedsProgram
from meds_hw.gateware.meds.rounds import SLOTS, slot_of
from meds_hw.gateware.meds.seed_map import (
    CHAIN,
    DELTA,
    DIGEST,
    FIRST,
    KEY_SEED,
    LEAVES,
    PATH,
    ROOT,
    SALT,
    SECOND,
    SEED,
)
from meds_hw.gateware.meds.tree import TreeStep, Walk
from meds_hw.gateware.meds.xof import XofOutput
from meds_hw.gateware.program.sequencer import Label
from meds_hw.protocol import Feature, words


class SignatureSteps:
    def __init__(self, p: MedsProgram) -> None:
        self.p, self.path = p, p.path
        self.digest_words = p.constant(lambda params: words(params.digest_bytes))
        self.path_words = p.constant(lambda params: words(params.path_bytes))
        self.step = step = p.path.tree.step.payload
        self.is_step = {kind: step.kind == kind for kind in TreeStep}
        self.node = p.in_seeds(SALT, Cat(step.side, step.level))
        self.children = [
            p.in_seeds(SALT + (2 + side) * SEED, Cat(0, step.level)) for side in (0, 1)
        ]
        self.in_path = delayed(p.m, PATH + step.offset)
        self.address = step.address

    def plant_tree(self) -> None:
        """Take or derive δ, and from it the root and the salt."""
        p = self.p
        p.move(Source.COMMAND, DELTA)
        with p.unless(p.control.raw_seed):
            p.start_xof()
            p.move(KEY_SEED, Sink.XOF)
            p.move(DELTA, Sink.XOF)
            p.move(Source.COUNTER, Sink.XOF, 1, last=True)
            p.move(Source.XOF, DELTA)
        p.expand(DELTA)
        p.move(Source.XOF, ROOT, p.tree_seed)
        p.move(Source.XOF, SALT)
        p.issue(self.path.tree.start, Walk.GROW)

    def take_signature(self) -> None:
        """All of it but the responses, which each round takes as it needs them."""
        p = self.p
        p.move(Source.COMMAND, DIGEST, self.digest_words)
        p.move(Source.COMMAND, SALT)
        p.move(Source.COMMAND, PATH, self.path_words)
        self._parse_challenge()
        p.issue(self.path.tree.start, Walk.RECOVER)

    def commit(self) -> None:
        """Fill the scheduler's slots until all t commitments have gone to the hash."""
        p, rounds = self.p, self.path.rounds
        verifies = Feature.VERIFY in self.path.config.features
        recovery = {TreeStep.RECOVER: self._recover} if verifies else {}
        order = rounds.draw.payload
        slot = slot_of(order.round)
        leaf = p.in_seeds(LEAVES, slot)

        p.do(rounds.run.eq(1))
        with p.loop() as finished:
            drawn = Label()
            p.jump(finished, when=rounds.done)
            with p.when(rounds.draw.valid):
                with p.unless(order.again):
                    with p.loop() as found:
                        self._follow_tree(found, recovery)
                    if verifies:
                        with p.when(self.step.challenge):
                            p.unpack(slot, left=1)
                            p.unpack(slot, right=1)
                            p.jump(drawn)
                    p.move(self.node, leaf, p.tree_seed)
                self._derive_seeds(leaf, order.round, order.attempt)
                self._sample(FIRST, slot, order.attempt.a_redraws, left=1)
                self._sample(SECOND, slot, order.attempt.b_redraws, right=1, left=order.probe)
                p.here(drawn)
                p.pulse(rounds.draw.ready)
        p.wait(self.path.transform.idle, p.outlet.idle)

    def hash_message(self) -> None:
        self.p.move(Source.MESSAGE, Sink.PACKER, last=True)

    def compare_digest(self) -> None:
        self.p.move(DIGEST, Sink.COMPARE, self.digest_words)

    def respond(self) -> None:
        """Give the signature. A round's attempt is known, so its matrices need no second check."""
        p, tree = self.p, self.path.tree
        attempt = self.path.attempts.read.data
        secret = self.step.challenge + (SLOTS - 1)

        p.move(Source.DIGEST, DIGEST, self.digest_words)
        self._parse_challenge()
        p.do(p.answering.eq(1))
        with p.when(tree.step.valid):  # The end of the walk that grew the tree, if in this command.
            p.pulse(self.path.take_step)
        p.issue(tree.start, Walk.REVEAL)
        with p.loop() as finished:
            with p.loop() as found:
                self._follow_tree(found, {TreeStep.RELEASE: self._release})
            p.jump(finished, when=self.is_step[TreeStep.END])
            self._derive_seeds(self.node, self.step.leaf, attempt)
            self._sample(FIRST, 0, attempt.a_redraws, left=1)
            p.multiply(0, secret)
            self._sample(SECOND, 0, attempt.b_redraws, right=1)
            p.multiply(secret, 0)
            p.pulse(self.path.take_step)
        p.end_field()
        p.move(PATH, Sink.PACKER, self.path_words)
        p.move(DIGEST, Sink.PACKER, self.digest_words)
        p.move(SALT, Sink.PACKER)

    def _parse_challenge(self) -> None:
        p, start = self.p, self.path.challenge.start
        p.expand(DIGEST, XofOutput.CHALLENGE, self.digest_words)
        p.issue(start)
        p.wait(start.ready)

    def _follow_tree(self, found: Label, others: dict[TreeStep, Callable[[], None]]) -> None:
        """Carry out the tree's next step, or jump to `found` and leave it if a leaf or the end."""
        p, step = self.p, self.path.tree.step
        done = Label()
        p.wait(step.valid)
        for kind, action in {TreeStep.EXPAND: self._expand, **others}.items():
            with p.when(self.is_step[kind]):
                action()
                p.jump(done)
        p.jump(found)
        p.here(done)
        p.pulse(self.path.take_step)

    def _expand(self) -> None:
        self.p.expand_salted(self.node, self.address)
        for child in self.children:
            self.p.move(Source.XOF, child, self.p.tree_seed)

    def _release(self) -> None:
        self.p.move(self.node, self.in_path, self.p.tree_seed)

    def _recover(self) -> None:
        self.p.move(self.in_path, self.node, self.p.tree_seed)

    def _derive_seeds(self, leaf: Any, round_: Any, attempt: Any) -> None:
        """σ_A and σ_B of a round, after its restarts."""
        p = self.p
        p.move(leaf, CHAIN, p.tree_seed)
        with p.repeat(attempt.restarts):
            p.expand_salted(CHAIN, round_)
            p.move(Source.XOF, FIRST, p.constant(lambda s: 2 * SEED + words(s.tree_seed_bytes)))

    def _sample(self, seed: int, slot: Any, redraws: Any, **stores: Any) -> None:
        self.p.expand(seed, XofOutput.ELEMENTS)
        with self.p.repeat(redraws):
            self.p.write("sampler", slot, **stores)
