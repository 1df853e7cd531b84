"""A module a format. Each reads a header at once, and pixels by window."""
