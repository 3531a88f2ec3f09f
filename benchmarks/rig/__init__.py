"""The parts of harness.py and independent_clock.py."""
