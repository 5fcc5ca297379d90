"""One pass over the inner nodes, down from the root or up to it."""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from meds_hw.gateware.cross.tree.courses import TASK_LATENCY, ChunkCourse, Course, QuarterCourse
from meds_hw.gateware.cross.tree.layout import TreeSizes
from meds_hw.gateware.cross.tree.marks import Marks, visit_layout
from meds_hw.gateware.program.constants import Constants
from meds_hw.gateware.select import select
from meds_hw.gateware.storage.scrub import SCRUB, share_scrub


class TreeWalker(wiring.Component):
    """Offers on `o`, once `enable` is high, the nodes to hash on the way down, or up if `rising`.

    A node takes 6 cycles, or 2 if it is left out. With `sparse`, `enable` must follow each `visit`.
    """

    select: Signal
    sparse: Signal
    enable: Signal
    visit: Any
    o: Any
    done: Signal
    scrub: Any

    def __init__(self, sizes: TreeSizes, *, rising: bool) -> None:
        self._sizes, self._rising = sizes, rising
        super().__init__(
            {
                "select": In(range(len(sizes.sets))),
                "sparse": In(1),
                "enable": In(1),
                "visit": In(visit_layout(sizes)),
                "o": Out(stream.Signature(sizes.task)),
                "done": Out(1),
                "scrub": In(SCRUB),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        sizes, courses = self._sizes, self._courses(m)
        both = len(courses) > 1
        chosen = Constants(m, sizes.sets, self.select)(lambda params: int(both and params.trees))
        wanted = select(chosen, [course.wanted for course in courses])
        final = select(chosen, [course.final for course in courses])

        age = Signal(TASK_LATENCY, init=1)  # one-hot: the cycles since the course arrived
        skips = age[1] & ~wanted
        step = skips | self.o.valid & self.o.ready
        with m.If(step):
            m.d.sync += [age.eq(~final), self.o.valid.eq(0), self.done.eq(final)]
        with m.Elif(self.enable):
            m.d.sync += [age.eq(age << 1), self.o.valid.eq(self.o.valid | age[-1])]

        for course in courses:
            m.d.comb += [
                course.select.eq(self.select),
                course.sparse.eq(self.sparse),
                course.step.eq(step),
            ]
        m.d.comb += self.o.payload.eq(select(chosen, [Value.cast(each.task) for each in courses]))
        return m

    def _courses(self, m: Module) -> list[Course]:
        """That without trees and that with, if a set needs them."""
        sizes, courses = self._sizes, list[Course]()
        if sizes.without_trees:
            m.submodules.quarters = quarters = QuarterCourse(sizes, rising=self._rising)
            courses.append(quarters)
        if sizes.with_trees:
            m.submodules.chunks = chunks = ChunkCourse(sizes, rising=self._rising)
            courses.append(chunks)
            m.submodules.marks = marks = Marks(sizes)
            share_scrub(m, self.scrub, marks)
            m.d.comb += [
                marks.visit.eq(self.visit),
                marks.split.eq(chunks.split),
                chunks.hidden.eq(marks.hidden),
            ]
        return courses
