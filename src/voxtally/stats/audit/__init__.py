"""Check a model by ear: draw moments, collect answers, and correct the share."""
