// The host's side of the core's ports.
#include "dut.h"

// Words on their way into the core.
struct Source {
  const uint64_t *words;
  uint64_t count, taken;
  uint64_t last;     // whether the final word ends a packet
  uint64_t offered;  // a word that was offered stays on offer
};

// Mirrored by `_Host` in simulator.py.
struct Host {
  Source command, entropy;
  uint64_t *response, received;  // room for a word per cycle of one call
  uint16_t *trace;               // likewise
  uint64_t random;
  double command_stall, response_stall;
  uint64_t quiet;  // cycles since a word passed
  uint64_t activity[256];
};

enum Event { SENT = 1, ANSWERED = 2, IDLE = 4 };

static bool chance(Host &host, double probability) {
  if (probability == 0) return false;
  host.random = host.random * 6364136223846793005u + 1442695040888963407u;  // Knuth's MMIX
  return (host.random >> 11) * 0x1p-53 < probability;
}

static bool offer(Host &host, Source &source) {
  if (!source.offered && source.taken < source.count)
    source.offered = !chance(host, host.command_stall);
  return source.offered;
}

static bool passed(Host &host, Source &source, bool ready) {
  if (!source.offered || !ready) return false;
  source.taken++;
  source.offered = host.quiet = 0;
  return true;
}

// Runs for `cycles`, or up to a cycle with one of the events in `until`. Returns its events.
EXPORT int run(Dut &dut, Host &host, int cycles, int until) {
  Source &command = host.command;
  host.received = 0;
  for (int cycle = 0; cycle < cycles; cycle++) {
    dut.command__valid = offer(host, command);
    dut.command__payload.word[0] = command.offered ? command.words[command.taken] : 0;
    dut.command__payload.word[1] =
        command.offered && command.last && command.taken + 1 == command.count;
    dut.response__ready = !chance(host, host.response_stall);
#ifdef HAS_entropy__valid
    dut.entropy__valid = offer(host, host.entropy);
    dut.entropy__payload = host.entropy.offered ? host.entropy.words[host.entropy.taken] : 0;
#endif
    dut.tick();

    int events = dut.idle ? IDLE : 0;
    host.quiet++;
#ifdef HAS_entropy__valid
    passed(host, host.entropy, dut.entropy__ready);
#endif
    if (passed(host, command, dut.command__ready) && command.taken == command.count) events |= SENT;
    if (dut.response__valid && dut.response__ready) {
      host.response[host.received++] = dut.response__payload.word[0];
      host.quiet = 0;
      if (dut.response__payload.word[1]) events |= ANSWERED;
    }
    host.activity[dut.activity & 0xff]++;
    host.trace[cycle] = dut.activity | dut.command__valid << 8 | dut.command__ready << 9 |
                        dut.response__valid << 10 | dut.response__ready << 11 | dut.idle << 12;
    if (events & until) return events;
  }
  return 0;
}
