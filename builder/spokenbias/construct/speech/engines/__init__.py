"""The speech engines, a file each."""
