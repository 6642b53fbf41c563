"""Moved to data/changes.py."""

from spokenbias.data.changes import heard_voices

__all__ = ["heard_voices"]
