"""Anything playable, as 16 kHz mono blocks."""
