"""The pictures of `--plot`. They are imported only when asked for, since matplotlib is slow."""
