"""The parts that the timed benchmarks share."""
