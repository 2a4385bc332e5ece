"""Pictures, as Matplotlib figures. They use no global state of Matplotlib's, and no display."""
