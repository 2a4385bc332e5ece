"""Paths and URLs, and files that are written whole."""
