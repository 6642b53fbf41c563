"""The personalization suite."""
