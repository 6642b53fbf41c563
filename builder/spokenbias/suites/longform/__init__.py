"""The longform suite."""
