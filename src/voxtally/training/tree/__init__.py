"""Grow and tune the decision tree."""
