"""The pairs stage: the inputs that go with the tiles."""
