"""Label the clips of a speech data set, pool them by speaker, and pick out what needs review."""
