"""Numbers that describe sound: the network's front end, pitch, and the papers' features."""
