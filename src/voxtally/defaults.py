"""Defaults that the library, the command and the server share. Lengths are in seconds."""

CLIP_CONFIDENCE = 0.8
SEGMENT_CONFIDENCE = 0.6  # Lower than a clip's: in a tally, errors on short turns cancel, and abstentions do not.
MIN_SEGMENT = 0.2
MIN_PAUSE = 0.3
LONGEST_MINIMUM = 30.0  # The most that the shortest segment or pause can be set to.
