"""The qa suite."""
