"""The web pages that go with a result. The viewer is built from the same parts."""
