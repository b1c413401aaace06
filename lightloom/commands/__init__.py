"""The subcommands, and what they share. Each has `add_arguments`, `run` and its help as its doc."""
