"""Train the frame network, which is what `default` is."""
