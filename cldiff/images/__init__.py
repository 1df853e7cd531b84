"""Image files: reading, writing, colour and metadata."""
