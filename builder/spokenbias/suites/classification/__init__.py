"""The classification suite."""
