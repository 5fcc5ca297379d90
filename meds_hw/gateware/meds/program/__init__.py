"""The program that the engine runs: MEDS, step by step."""
