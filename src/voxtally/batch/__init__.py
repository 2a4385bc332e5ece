"""Many files at once: workers, resuming and clusters."""
