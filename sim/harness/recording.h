// Where a model's waveforms go, and which cycles of them. Both backends write through this.
#pragma once
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

// Mirrored by `_State` in waveform.py.
struct Recording {
  int64_t descriptor;
  uint64_t first, end;  // the cycles to record
  uint64_t room;        // the bytes that may still be written
  int64_t error;        // the errno that ended the recording, or `FULL`
  static constexpr int64_t FULL = -1;

  bool covers(uint64_t cycle) const { return first <= cycle && cycle < end; }

  // Appends one cycle's text, or ends the recording before that cycle.
  void add(uint64_t cycle, const char *text, size_t size) {
    if (size > room) error = FULL;
    while (size && !error) {
      ptrdiff_t written = write(descriptor, text, size);
      if (written >= 0)
        text += written, size -= written, room -= written;
      else if (errno != EINTR)
        error = errno;
    }
    if (error) end = cycle;
  }
};
