"""From frame probabilities to verdicts and timelines."""
