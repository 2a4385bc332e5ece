"""Score predictions against references, whatever made the predictions."""
