// What every model's library exports. A backend defines `Model`, a `Dut`, and includes this last.
#pragma once

// Returns null if the waveform file cannot be written.
EXPORT Dut *model_open(const char *vcd) {
  Model *model = new Model();
  model->clock = [](Dut *dut) { static_cast<Model *>(dut)->cycle(); };
#if WAVEFORMS
  if (!model->record(vcd)) {
    delete model;
    return nullptr;
  }
#endif
  return model;
}

EXPORT void model_close(Dut *dut) { delete static_cast<Model *>(dut); }

EXPORT void model_tick(Dut *dut, uint64_t cycles) {
  while (cycles--) dut->tick();
}
