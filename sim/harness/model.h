// What every model's library exports. A backend defines `Model`, a `Dut`, and includes this last.
#pragma once

// `recording` must outlive the model. Only a build with waveforms uses it.
EXPORT Dut *model_open(Recording *recording) {
  Model *model = new Model();
  model->clock = [](Dut *dut) { static_cast<Model *>(dut)->cycle(); };
#if WAVEFORMS
  model->record(recording);
#endif
  return model;
}

EXPORT void model_close(Dut *dut) { delete static_cast<Model *>(dut); }

EXPORT void model_tick(Dut *dut, uint64_t cycles) {
  while (cycles--) dut->tick();
}
