// A `Dut` on the C++ that Yosys writes.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "design.cpp"
#include "dut.h"
#include "state.h"  // generated: REGISTERS(X) and MEMORIES(X) call X(member of the model)
#if WAVEFORMS
#include <cxxrtl/cxxrtl_vcd.h>
#else
// All that the model needs of the C++ library, which Zig would otherwise first have to compile.
void *operator new(size_t size) { return malloc(size); }
void *operator new[](size_t size) { return malloc(size); }
void operator delete(void *block) noexcept { free(block); }
void operator delete[](void *block) noexcept { free(block); }
void operator delete(void *block, size_t) noexcept { free(block); }
void operator delete[](void *block, size_t) noexcept { free(block); }
extern "C" void __cxa_pure_virtual() { abort(); }
void std::__libcpp_verbose_abort(const char *, ...) noexcept { abort(); }
#endif

template <size_t Bits>
static void drive(value<Bits> &port, const Pin<Bits> &pin) {
  memcpy(port.data, pin.word, sizeof port.data);
}
template <size_t Bits>
static void sample(Pin<Bits> &pin, const value<Bits> &port) {
  memcpy(pin.word, port.data, sizeof port.data);
}
template <size_t Bits>
static void sample(Pin<Bits> &pin, const wire<Bits> &port) {
  sample(pin, port.curr);
}

struct Model : Dut {
  cxxrtl_design::p_top top;
  bool settles_at_once = top.eval();

  // One evaluation gives both the outputs before the edge and the state after it. Only logic
  // that looks like a loop at the level of whole words has to settle first.
  void cycle() {
#define X(name, bits, member) drive(top.member, name);
    INPUTS(X)
#undef X
    if (WAVEFORMS || !settles_at_once) {
      top.p_clk.set(false);
      do top.eval();
      while (top.commit());
      dump(0);
    }
    top.prev_p_clk.set(false);
    top.p_clk.set(true);
    top.eval();
#define X(name, bits, member) sample(name, top.member);
    OUTPUTS(X)
#undef X
    top.commit();
    if (WAVEFORMS) {
      do top.eval();
      while (top.commit());
      dump(5);
    }
  }

#if WAVEFORMS
  cxxrtl::debug_items items;
  cxxrtl::vcd_writer writer;
  FILE *file = nullptr;

  bool record(const char *path) {
    top.debug_info(&items, nullptr, "top ");
    writer.timescale(1, "ns");
    writer.add_without_memories(items);
    return (file = fopen(path, "w"));
  }
  void dump(unsigned offset) {
    writer.sample(10 * cycles + offset);
    fwrite(writer.buffer.data(), 1, writer.buffer.size(), file);
    writer.buffer.clear();
  }
  ~Model() {
    if (file) fclose(file);
  }
#else
  void dump(unsigned) {}
#endif
};

#include "model.h"

// Shows `visit` every register and memory.
EXPORT void model_state(Dut *dut, void (*visit)(const char *, const void *, size_t)) {
  auto &top = static_cast<Model *>(dut)->top;
#define X(member) visit(#member, &top.member.curr, sizeof top.member.curr);
  REGISTERS(X)
#undef X
#define X(member) visit(#member, &top.member[0], top.member.depth * sizeof top.member[0]);
  MEMORIES(X)
#undef X
}
