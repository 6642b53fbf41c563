"""The occupations suite."""
