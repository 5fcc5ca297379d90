"""The bus wrappers, between any lawful master and any core that keeps the stream rules."""

from types import SimpleNamespace

from amaranth import Cat, Const

from formal.bench import Bench
from formal.planted import Bug
from formal.runner import prove, refute
from formal.streams import check_order, check_streams, fires, stream_rules
from meds_hw.gateware.link.axi_lite import AxiLiteBridge
from meds_hw.gateware.link.axi_stream import AxiStreamBridge
from meds_hw.gateware.link.register_file import RegisterFile
from meds_hw.gateware.link.wishbone import WishboneBridge
from meds_hw.gateware.payloads import BEAT
from meds_hw.registers import Register

REGISTER_BITS = 32
REGISTER_BYTES = REGISTER_BITS // 8


def channel(valid, ready, *payload):
    """A bus's channel, in the shape of a stream."""
    return SimpleNamespace(valid=valid, ready=ready, payload=Cat(*payload))


def any_bit(b, width):
    """A function that gives the same, arbitrary bit of any word. So one bit stands for all."""
    position = b.constant(range(width), "position")
    return lambda word: Cat(word).bit_select(position, 1)


def stream_bench():
    b, bridge = Bench(), AxiStreamBridge()
    dut = b.add(bridge)
    s, m, core = bridge.s_axis, bridge.m_axis, bridge.core
    source = channel(s.tvalid, s.tready, s.tdata, s.tlast)
    sink = channel(m.tvalid, m.tready, m.tdata, m.tlast, m.tkeep)
    stop, closing = core.abort | core.wipe, dut.closing
    stream_rules(b, "s_axis", source, assumed=True)
    stream_rules(b, "m_axis", sink)
    check_streams(b, bridge, unless=stop)

    in_command = b.since(fires(source), fires(source) & s.tlast)
    cut = b.since(stop & in_command, fires(source) & s.tlast)
    b.check("words pass unless their command was cut", fires(core.command) == fires(source) & ~cut)
    b.check("words pass unchanged", Cat(core.command.payload) == source.payload)
    b.check("no word passes in an abort", ~(stop & (fires(source) | fires(core.response))))
    b.check("the rest of a cut command is taken", s.tready | ~cut | stop)

    response, bit = core.response, any_bit(b, BEAT.size)
    closing_beat = Cat(Const(0, len(m.tdata)), 1)  # No data, and `tlast`.
    closes = closing & (~m.tvalid | m.tready)
    entering = fires(response) & bit(response.payload) | closes & bit(closing_beat)
    leaving = bit(Cat(m.tdata, m.tlast))
    held = check_order(
        b, "responses", fires(response) | closes, entering, fires(sink), leaving, capacity=1
    )
    b.check("a word inside is on offer", held == m.tvalid)
    unfinished = b.since(fires(response), fires(response) & response.payload.last | closes)
    owed = b.since(stop & unfinished, closes)
    b.check("exactly the cut responses are closed", closing == owed)
    b.check("nothing comes between", ~(owed & fires(response)))
    b.check("no word is kept", m.tvalid | (m.tdata == 0))
    b.check("idle means empty", ~bridge.idle | ~(in_command | owed | m.tvalid))
    b.cover("a command is cut", cut & fires(source) & s.tlast)
    b.cover("a stalled response is closed", closes & b.past(stop & m.tvalid & ~m.tready))
    return b


def check_registers(b, dut, bridge, writes, written, reads):
    """The register file sees each access of the bus once, and passes command words on whole.

    `writes` and `reads` say that the bus makes one, and `written` is its index, data and lanes.
    """
    file, core = dut.registers, bridge.core
    stop, command, fault = core.abort | core.wipe, core.command, file.fault
    check_streams(b, bridge, unless=stop)
    b.check("each write once", file.write.en == writes)
    b.check(
        "as written",
        ~writes | (Cat(file.write.index, file.write.data, file.write.lanes) == written),
    )
    b.check("each read once", file.read.en == reads)

    def to(port, *registers):
        return port.en & port.index.matches(
            *(register.offset // REGISTER_BYTES for register in registers)
        )

    sends = to(file.write, Register.COMMAND_HIGH, Register.COMMAND_LAST)
    sent = Cat(file.write.data, to(file.write, Register.COMMAND_LAST))
    high_half = Cat(command.payload)[REGISTER_BITS:]
    arrived = command.valid & b.past(~command.valid) & (high_half == b.past(sent))
    b.check("a word is sent or aborts", ~b.past(sends) | arrived | core.abort & fault)
    b.check("no word is invented", ~command.valid | b.past(command.valid | sends))
    b.check("no word is repeated", ~(command.valid & b.past(fires(command))))
    b.check("none follows a fault", ~(fault & b.past(fault) & command.valid))
    b.check("no word is kept", ~b.past(stop | fires(command)) | (Cat(command.payload) == 0))
    moves_on = to(file.read, Register.RESPONSE_HIGH) & ~stop
    b.check("only its read takes a word", core.response.ready == moves_on)
    b.cover("a fault", fault & b.past(sends))
    b.cover("an interrupt", bridge.irq)


def lite_bench():
    b, bridge = Bench(), AxiLiteBridge()
    dut, bus = b.add(bridge), bridge.s_axi
    aw = channel(bus.awvalid, bus.awready, bus.awaddr)
    w = channel(bus.wvalid, bus.wready, bus.wdata, bus.wstrb)
    ar = channel(bus.arvalid, bus.arready, bus.araddr)
    back = channel(bus.bvalid, bus.bready, bus.bresp)
    r = channel(bus.rvalid, bus.rready, bus.rdata, bus.rresp)
    for name, port in {"aw": aw, "w": w, "ar": ar, "b": back, "r": r}.items():
        stream_rules(b, name, port, assumed=name not in ("b", "r"))
        b.cover(f"{name} waits and passes", fires(port) & b.past(port.valid & ~port.ready))

    b.check("address and data pair up", fires(aw) == fires(w))
    for name, request, response in (("write", aw, back), ("read", ar, r)):
        waiting = b.since(fires(request), fires(response))
        b.check(f"one response follows each {name}", response.valid == waiting)
        b.check(f"one {name} at a time", ~(fires(request) & waiting))
    b.check_within("a write is taken", aw.valid & w.valid & ~back.valid & ~aw.ready, 1)
    b.check("a read is taken", ar.ready | r.valid)
    b.check("read data", ~b.past(fires(ar)) | (bus.rdata == b.past(dut.registers.read.data)))
    b.check("read data is not kept", r.valid | (bus.rdata == 0))
    written = Cat(bus.awaddr[2:], bus.wdata, bus.wstrb)
    check_registers(b, dut, bridge, fires(aw), written, fires(ar))
    return b


def wishbone_bench():
    """The master may withdraw an access at any time."""
    b, bridge = Bench(), WishboneBridge()
    dut, bus = b.add(bridge), bridge.wb
    request = bus.cyc & bus.stb
    waiting = b.past(request & ~bus.ack)
    begins = request & ~waiting
    b.check("ack answers a request in its second cycle", bus.ack == request & waiting)
    fresh = b.past(begins & ~bus.we)
    b.check("read data", ~fresh | (bus.dat_r == b.past(dut.registers.read.data)))
    b.check("read data is not kept", fresh | (bus.dat_r == 0))
    b.cover("back to back", bus.ack & b.past(bus.ack, 2))
    b.cover("withdrawn", waiting & ~request)
    written = Cat(bus.adr, bus.dat_w, bus.sel)
    check_registers(b, dut, bridge, begins & bus.we, written, begins & ~bus.we)
    return b


def test_axi_stream():
    prove(stream_bench())


def test_axi_lite():
    prove(lite_bench())


def test_wishbone():
    prove(wishbone_bench())


def test_an_abort_that_withdraws_a_response_word_fails():
    bug = Bug(AxiStreamBridge, "with m.Elif(vacant):", "with m.Elif(vacant | stop):")
    refute(stream_bench, bug, "m_axis|inside")


def test_a_write_response_that_does_not_wait_fails():
    bug = Bug(AxiLiteBridge, "write.en | bus.bvalid & ~bus.bready", "write.en")
    refute(lite_bench, bug, "b_valid_holds|one_response")


def test_a_word_that_survives_a_wipe_fails():
    bug = Bug(RegisterFile, "m.If(stop | command.valid", "m.If(core.abort | command.valid")
    refute(wishbone_bench, bug, "no_word_is_kept")
