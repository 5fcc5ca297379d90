"""Whether a routed design holds its clock. `signoff` decides, on what the other modules find."""
