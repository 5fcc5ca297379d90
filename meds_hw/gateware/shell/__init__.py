"""What every core has around its scheme's engine: packets, key state and clearing."""
