"""The dedupe stage: which images are kept, and their split."""
