"""Each scheme's `compact` core as a board runs it, reached through its UART."""

from meds_hw.config import presets
from meds_hw.host import Device, kat
from meds_hw.host.link import LinkTransport
from meds_hw.sim.board import SimulatedBoard
from tests.parrot import SimulatedLine, faults
from tests.schemes.subjects import every_scheme, is_tiny


@every_scheme()
def test_a_whole_kat_record_under_faults_both_ways(scheme, subject):
    rate = 2e-2 if is_tiny(scheme) else 5e-4  # A tiny record has only some hundreds of bytes.
    with SimulatedBoard(presets(scheme)["compact"]) as board:
        line = SimulatedLine(board, to_board=faults(3, rate), to_host=faults(4, rate))
        record = kat.nist_records(subject.standard)[0]
        assert kat.run_record(Device(LinkTransport(line)), record).passed
    assert min(line.to_board.count, line.to_host.count) >= 10
