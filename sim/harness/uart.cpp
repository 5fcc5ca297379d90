// The host's UART, on a board's `rx` and `tx` pins. Its bit time need not be a whole cycle count.
#include "dut.h"

// Mirrored by `_Uart` in board.py.
struct Uart {
  double bit_cycles;
  double send_time, receive_time;  // cycles until the next edge to send, and the next sample
  uint64_t sending;                // the bit on the line and those to come, or 0 between bytes
  uint64_t receiving, samples;     // the bits so far and their number, plus one once it has begun
  uint64_t taken, received;        // the bytes of one call
};

static bool send(Uart &uart, const uint8_t *bytes, uint64_t count) {
  if (uart.sending && (uart.send_time -= 1) <= 0) {
    uart.sending >>= 1;
    if (uart.sending) uart.send_time += uart.bit_cycles;
  }
  if (!uart.sending && uart.taken < count) {
    uart.sending = 1 << 9 | bytes[uart.taken++] << 1;
    uart.send_time += uart.bit_cycles;
  }
  return !uart.sending || uart.sending & 1;
}

static void receive(Uart &uart, bool line, uint8_t *bytes) {
  if (!uart.samples) {
    if (line) return;
    uart.samples = 1;
    uart.receiving = 0;
    uart.receive_time = uart.bit_cycles / 2;
  }
  if ((uart.receive_time -= 1) >= 0) return;
  uart.receive_time += uart.bit_cycles;
  uart.receiving |= line << (uart.samples - 1);
  if (uart.samples++ < 10) return;
  uart.samples = 0;
  if (line) bytes[uart.received++] = uart.receiving >> 1;
}

// Runs for `cycles`, sending as many of `input` as fit. `output` has room for a byte per cycle.
EXPORT void run(Dut &dut, Uart &uart, const uint8_t *input, int count, uint8_t *output, int cycles) {
  uart.taken = uart.received = 0;
  for (int cycle = 0; cycle < cycles; cycle++) {
    dut.rx = send(uart, input, count);
    dut.tick();
    receive(uart, dut.tx, output);
  }
}
