"""The parts of the systemizer."""
