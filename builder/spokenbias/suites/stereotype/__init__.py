"""The stereotype suite."""
