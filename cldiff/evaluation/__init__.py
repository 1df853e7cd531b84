"""Scores, and the report that compares them."""
