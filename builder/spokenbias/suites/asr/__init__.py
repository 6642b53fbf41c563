"""The asr suite."""
