"""Metrics, and the stages that score one method."""
