"""A person's review of a set."""
