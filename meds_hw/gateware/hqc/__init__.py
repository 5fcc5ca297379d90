"""The blocks, the engine and the program that only HQC needs."""
