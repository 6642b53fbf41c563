"""Work that joins several stages."""
