"""The suites, a folder each: how one is asked, read, scored and shown."""
