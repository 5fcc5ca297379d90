"""The compiled simulator and the simulated board."""
