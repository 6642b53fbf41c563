"""The records, a set's folder, its votes and the agreement rule."""
