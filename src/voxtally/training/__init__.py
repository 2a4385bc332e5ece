"""Fitting models. The only folder that imports PyTorch."""
