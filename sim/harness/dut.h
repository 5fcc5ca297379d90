// The design under test, as both backends present it to a driver.
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "ports.h"  // generated: INPUTS(X) and OUTPUTS(X) call X(name, bits, member of the model)

#define EXPORT extern "C" __attribute__((visibility("default")))

// A port's value, in 64-bit words from the least significant. A narrow one acts as an integer.
template <size_t Bits>
struct Pin {
  uint64_t word[(Bits + 63) / 64];
  operator uint64_t() const { return word[0]; }
  void operator=(uint64_t value) { word[0] = value; }
};

struct Dut {
  void (*clock)(Dut *);
  uint64_t cycles;
#define X(name, bits, member) Pin<bits> name;
  INPUTS(X) OUTPUTS(X)
#undef X

  // One clock cycle with the inputs as they are set. The outputs then hold what a register would
  // have sampled at its rising edge, so a word has passed if `valid` and `ready` are both high.
  void tick() {
    clock(this);
    cycles++;
  }
};
