// A `Dut` on the C++ that Verilator writes.
#include <string.h>

#include "Vpins.h"
#include "dut.h"
#include "recording.h"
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
    dump(false);
#define X(name, bits, member) memcpy(name.word, &top.member, sizeof top.member);
    OUTPUTS(X)
#undef X
    top.clk = 1;
    top.eval();
    dump(true);
  }

  // Verilator tears a model down through the context that the thread used last.
  ~Model() { Verilated::threadContextp(&context); }

#if WAVEFORMS
  struct Text : VerilatedVcdFile {
    std::string buffer;
    bool open(const std::string &) override { return true; }
    void close() override {}
    ssize_t write(const char *text, ssize_t size) override {
      buffer.append(text, size);
      return size;
    }
  } text;
  VerilatedVcdC writer{&text};
  Recording *recording;

  void record(Recording *to) {
    recording = to;
    top.trace(&writer, 99);
    writer.open("text");
  }
  void dump(bool clock) {
    if (!recording->covers(cycles)) return;
    writer.dump(10 * cycles + 5 * clock);
    if (!clock) return;
    writer.flush();
    recording->add(cycles, text.buffer.data(), text.buffer.size());
    text.buffer.clear();
  }
#else
  void dump(bool) {}
#endif
};

#include "model.h"
