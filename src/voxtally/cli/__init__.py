"""The `voxtally` command: a module for each subcommand, each with a `command`."""
