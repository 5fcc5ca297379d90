// An AXI4-Lite master for the simulator.
#include "dut.h"
static Dut *dut;
EXPORT void attach(Dut *to) { dut = to; dut->s_axi_bready = 1; dut->s_axi_rready = 1; }
EXPORT uint32_t bus_read(uint32_t offset) {
  dut->s_axi_araddr = offset;
  for (dut->s_axi_arvalid = 1; dut->s_axi_arvalid; dut->s_axi_arvalid = !dut->s_axi_arready)
    dut->tick();
  do dut->tick(); while (!dut->s_axi_rvalid);
  return dut->s_axi_rdata;
}
EXPORT void bus_write(uint32_t offset, uint32_t value) {
  dut->s_axi_awaddr = offset, dut->s_axi_wdata = value, dut->s_axi_wstrb = 15;
  dut->s_axi_awvalid = 1, dut->s_axi_wvalid = 1;
  do dut->tick(); while (!dut->s_axi_awready);
  dut->s_axi_awvalid = 0, dut->s_axi_wvalid = 0;
  do dut->tick(); while (!dut->s_axi_bvalid);
}
