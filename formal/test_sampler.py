"""The sampler passes exactly the candidates that are below q, in order."""

from formal.codec import codec_bench, each_field
from formal.instances import FIELD
from formal.planted import Bug
from formal.runner import induction, prove, refute
from formal.sequences import check_sequence
from formal.streams import fires
from meds_hw.gateware.codec.sampler import CANDIDATE, Sampler


def sampler_bench(field=FIELD):
    sampler = Sampler(field)
    b, dut, by_prime = codec_bench(sampler, field)
    i, o, q = sampler.i, sampler.o, by_prime(lambda q: q)
    mask = by_prime(lambda q: (1 << q.bit_length()) - 1)

    def sample(present, word):
        values = [word[at : at + CANDIDATE] & mask for at in range(0, len(word), CANDIDATE)]
        return [(present & (value < q), value) for value in values]

    held = [
        *((o.valid, element) for element in o.payload),
        (dut.has_single, dut.single),
        *zip(dut.accepted, dut.candidates, strict=True),
        *sample(dut.has_upper, dut.upper),
        *sample(dut.has_word, dut.word),
    ]
    entering = sample(fires(i), i.payload)
    leaving = [(fires(o), element) for element in o.payload]
    inside = check_sequence(b, "elements", entering, held, leaving, clear=sampler.clear)

    # Unless a word enters or a pair waits, every cycle lowers this number.
    work = dut.has_word * 4 + dut.has_upper * 2 + dut.accepted.any()
    resting = ~o.valid & ~fires(i)
    b.check("it works off what it holds", ~b.past(resting & (work != 0)) | (work < b.past(work)))
    b.check("one element at most is left", o.valid | (work != 0) | (inside <= 1) & i.ready)
    b.cover("a rejection", fires(i) & ~entering[1][0] & dut.has_single)
    return b


@each_field
def test_the_sampler_passes_exactly_the_words_below_q(field):
    prove(sampler_bench(field), induction(2))


def test_a_sampler_that_passes_q_itself_fails():
    bug = Bug(Sampler, "value < q", "value <= q")
    refute(sampler_bench, bug, "invents_nothing|keeps_order", induction(2))
