// A `Dut` on the C++ that Verilator writes.
#include <string.h>

#include "Vpins.h"
#include "dut.h"
#if WAVEFORMS
#include <verilated_vcd_c.h>
#endif

struct Context : VerilatedContext {
  Context() {
    threads(1);
    traceEverOn(WAVEFORMS);
  }
};

struct Model : Dut {
  Context context;
  Vpins top{&context};

  void cycle() {
#define X(name, bits, member) memcpy(&top.member, name.word, sizeof top.member);
    INPUTS(X)
#undef X
    top.clk = 0;
    top.eval();
    dump(0);
#define X(name, bits, member) memcpy(name.word, &top.member, sizeof top.member);
    OUTPUTS(X)
#undef X
    top.clk = 1;
    top.eval();
    dump(5);
  }

  // Verilator tears a model down through the context that the thread used last.
  ~Model() { Verilated::threadContextp(&context); }

#if WAVEFORMS
  VerilatedVcdC writer;

  bool record(const char *path) {
    top.trace(&writer, 99);
    writer.open(path);
    return writer.isOpen();
  }
  void dump(unsigned offset) { writer.dump(10 * cycles + offset); }
#else
  void dump(unsigned) {}
#endif
};

#include "model.h"
