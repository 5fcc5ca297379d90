"""An open FPGA accelerator for the MEDS post-quantum signature."""
