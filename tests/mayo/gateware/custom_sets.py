"""Any set that a core can be built for."""

from hypothesis import reject
from hypothesis import strategies as st

from meds_hw.config import CoreConfig
from meds_hw.schemes.mayo import MayoSet
from meds_hw.schemes.mayo.limits import MAX_M, MAX_O, MAX_V, MAX_VECTORS
from meds_hw.schemes.mayo.sets import TAIL_ELEMENTS


def _even(least, most):
    return st.integers(-(-least // 2), most // 2).map(lambda half: 2 * half)


@st.composite
def custom_sets(draw, max_m=MAX_M):
    m = draw(_even(TAIL_ELEMENTS, max_m))
    k = draw(st.integers(max(2, -(-m // MAX_O)), MAX_VECTORS))
    o = draw(st.integers(max(2, -(-m // k)), MAX_O))
    n = draw(_even(2 * o, o + MAX_V))
    tail = draw(st.tuples(st.integers(1, 15), *[st.integers(0, 15)] * (TAIL_ELEMENTS - 1)))
    numbers = iter(draw(st.permutations(range(k * (k + 1) // 2))))
    labels = [[next(numbers) for _ in range(row + 1)] for row in range(k)]
    name = f"custom-{n}-{m}-{o}-{k}"
    params = MayoSet(name, n, m, o, k, 8, 8, tail, labels, linear=draw(st.booleans()))
    try:
        CoreConfig([params], parallelism=2)
    except ValueError as error:
        assert "(n − o)·o must be at most" in str(error)
        reject()
    return params
