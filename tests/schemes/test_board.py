"""Each scheme's `compact` core as a board runs it, reached through its UART."""

from meds_hw.config import presets
from meds_hw.host import Device, kat
from meds_hw.host.link import LinkTransport
from meds_hw.layout import response_parts
from meds_hw.protocol import Key
from meds_hw.sim.board import SimulatedBoard
from tests.parrot import SimulatedLine, faults
from tests.schemes.subjects import every_scheme


@every_scheme()
def test_a_whole_kat_record_under_faults_both_ways(scheme, subject):
    answers = [op for op, command in scheme.commands.items() if command.key is Key.DISPLACES]
    size = sum(part.size for op in answers for part in response_parts(op, subject.standard))
    rate = min(2e-2, 20 / size)  # about 20 faults in the answers, unless they are tiny
    with SimulatedBoard(presets(scheme)["compact"]) as board:
        line = SimulatedLine(board, to_board=faults(3, rate), to_host=faults(4, rate))
        record = kat.nist_records(subject.standard)[0]
        assert kat.run_record(Device(LinkTransport(line)), record).passed
    assert min(line.to_board.count, line.to_host.count) >= 10
