"""Run trained models in NumPy, and read and write their files."""
